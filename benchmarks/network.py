"""A1 on a slow connection: the player's size, its start-up time and the waits between trials.

The photos come from TACHISTO_TEST_DATA where it is set, and are drawn otherwise.
"""

import gzip
from itertools import pairwise
from typing import Any

from benchmarks.timing import player
from tests.support.installation import ROOT

BYTES_PER_S = 2_000_000 / 8
NETWORK_CONDITIONS = {
    "latency": 150,
    "downloadThroughput": BYTES_PER_S,
    "uploadThroughput": BYTES_PER_S,
}
ANSWER_MS = 2000
SORT_LARGEST_FRAME_FIRST_SCRIPT = """
from psychophysics.files import read_stored_file as read
trial_list = TrialList.objects.get(number=0)
ids = trial_list.stimulus_ids
size = {pk: len(read(Stimulus.objects.get(pk=pk).frames[-1]["file"])) for pk in ids}
ids.sort(key=lambda pk: size[pk] < max(size.values()))
trial_list.save()
"""


def run() -> dict[str, Any]:
    study = player.serve_study({"extends": "A1"}, player.PHOTO_COUNT, real_photos=True)
    with study as installation, player.open_chromium() as page:
        installation.run_python(SORT_LARGEST_FRAME_FIRST_SCRIPT)
        devtools = page.context.new_cdp_session(page)
        devtools.send("Network.enable")
        devtools.send("Network.emulateNetworkConditions", {"offline": False, **NETWORK_CONDITIONS})
        player.start_study(page, installation, ANSWER_MS)
        trials, time_origin_ms = (
            player.wait_for_completion(page),
            page.evaluate("performance.timeOrigin"),
        )
        frames = [
            installation.home / "files" / answer["file"]
            for answer in player.read_last_answers(installation)
        ]
        frame_kb = [frame.stat().st_size // 1000 for frame in frames]
    waits_ms = [
        next_trial["start"] - previous_trial["answered"]
        for previous_trial, next_trial in pairwise(trials)
    ]
    files = [path.read_bytes() for path in (ROOT / "static/player").rglob("*.*")]
    return {
        "trials": len(trials),
        "first_trial_s": round((trials[0]["start"] - time_origin_ms) / 1000, 2),
        "longest_wait_ms": max(waits_ms),
        "first_and_largest_frame_kb": frame_kb[0],
        "mean_frame_kb": sum(frame_kb) // len(frames),
        "script_and_styles_kb": round(sum(map(len, files)) / 1000, 1),
        "compressed_kb": round(sum(len(gzip.compress(file)) for file in files) / 1000, 1),
    }
