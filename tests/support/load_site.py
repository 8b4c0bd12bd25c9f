"""Set up an open study in an installation, and read its stored answers."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tachisto.demo.scenes import draw_dataset
from tests.support.installation import LocalInstallation

SLUG = "load"


@contextmanager
def create_temp_directory() -> Iterator[Path]:
    with TemporaryDirectory(prefix="tachisto-load-") as directory:
        yield Path(directory)


def import_scenes(installation: LocalInstallation, name: str, photos: int, seed: int) -> None:
    file = draw_dataset(installation.home.parent / name, photos, seed)
    installation.run("import_coco", file, "--images", file.parent / "images", "--name", name)


def open_study(installation: LocalInstallation, quota: int, trials: int) -> None:
    """Open A1 on drawn scenes for `quota` participants, each with `trials` main trials only."""
    import_scenes(installation, "scenes", trials, seed=1)
    design = installation.home.parent / "load.toml"
    lists = f"trials = {trials}\nper_category = {trials}\npractice = 0\ncatch = 0"
    design.write_text(f'extends = "A1"\n[lists]\n{lists}\n')
    installation.run(
        "create_study", design, "--dataset", "scenes", "--name", SLUG, "--targets", trials
    )
    installation.run("open_study", SLUG, "--participants", quota)


def list_stored_answers(installation: LocalInstallation) -> list[str]:
    texts = "Answer.objects.values_list('text', flat=True)"
    answers: list[str] = json.loads(
        installation.run_python(f"import json; print(json.dumps(list({texts})))")
    )
    return answers


def get_answer_count_range(installation: LocalInstallation) -> tuple[int, int]:
    """Return the minimum and maximum number of answers per stimulus."""
    counts = "Stimulus.objects.annotate(n=Count('answers')).values_list('n', flat=True)"
    code = f"from django.db.models import Count; counts = {counts}; print(min(counts), max(counts))"
    min_count, max_count = map(int, installation.run_python(code).split())
    return min_count, max_count
