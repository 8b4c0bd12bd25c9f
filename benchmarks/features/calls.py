"""Time each documented library call, and write the seconds to the file given as first argument."""

import json
import sys
import time
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path

from cortex import CortexClassifier
from psychophysics.scoring import judge

WORDS = ("banana", "Bananas", "bananna", "a plantain", "no idea")


def measure_seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return round(time.perf_counter() - start, 2)


def main() -> None:
    output_path, directory, count = Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3])
    images = sorted(directory.glob("*/*"), key=lambda image: image.name)[: count // 2]
    labels, model = [image.parent.name for image in images], CortexClassifier()
    answers = [f"{word} {n}" for n, word in enumerate(islice(cycle(WORDS), 10 * count))]
    calls: dict[str, Callable[[], object]] = {
        "judge": lambda: [judge(answer, ["banana"]) for answer in answers],
        "cortex fit": lambda: model.fit(images, labels),
        "cortex predict": lambda: model.predict(images),
        "cortex save": lambda: model.save(output_path.with_suffix(".safetensors")),
        "cortex load": lambda: model.load(output_path.with_suffix(".safetensors")),
    }
    output_path.write_text(
        json.dumps({name: measure_seconds(call) for name, call in calls.items()})
    )


if __name__ == "__main__":
    main()
