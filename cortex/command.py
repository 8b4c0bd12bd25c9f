"""`python -m cortex`: run the paper's benchmark on a directory with one subdirectory per class."""

import argparse
import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from rich.console import Console
from rich.progress import Progress

from cortex import class_directories, evaluation, results
from cortex.errors import CortexError
from cortex.settings import PRESETS, Settings

COMPONENT_SETTINGS = {
    "tuning": "tuning",
    "inhibition": "inhibition",
    "v2": "v2",
    "har": "har",
    "rotation": "rotation_invariant",
}
MAX_PRINTED_CONFUSIONS = 5


class RaisingArgumentParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise CortexError(f"{message}. See --help.")


def _make_int_parser(minimum: int) -> Callable[[str], int]:
    def parse_int(text: str) -> int:
        if int(text) < minimum:
            raise argparse.ArgumentTypeError(f"must be at least {minimum}")
        return int(text)

    return parse_int


def _build_parser() -> RaisingArgumentParser:
    parser = RaisingArgumentParser(
        prog="python -m cortex",
        description="Measure mean per-class accuracy over seeded splits of an image directory.",
    )
    add_argument, parse_positive_int, parse_non_negative_int = (
        parser.add_argument,
        _make_int_parser(1),
        _make_int_parser(0),
    )
    add_argument("folder", type=Path, help="contains one subdirectory of images per class")
    add_argument(
        "--train",
        type=parse_positive_int,
        default=30,
        metavar="N",
        help="images per class (default 30)",
    )
    add_argument(
        "--test",
        type=parse_positive_int,
        metavar="N",
        help="at most this many per class (default: the rest)",
    )
    add_argument("--splits", type=parse_positive_int, default=10, metavar="N", help="default 10")
    add_argument(
        "--seed",
        type=parse_non_negative_int,
        default=0,
        metavar="N",
        help="of the first split (default 0)",
    )
    add_argument(
        "--reserve",
        type=parse_non_negative_int,
        default=0,
        metavar="N",
        help="images per class never tested",
    )
    add_argument("--validate", action="store_true", help="split the reserved images alone")
    add_argument(
        "--anchors",
        type=parse_non_negative_int,
        default=0,
        metavar="N",
        help="learn the features once, from N images per class that every split trains on: quicker",
    )
    add_argument("--background", metavar="NAME", help="a subdirectory of negative images for HAR")
    add_argument(
        "--skip", action="append", default=[], metavar="NAME", help="a subdirectory to exclude"
    )
    add_argument("--preset", choices=PRESETS, default="default")
    add_argument(
        "--with",
        dest="on",
        action="append",
        default=[],
        choices=COMPONENT_SETTINGS,
        help="enable it",
    )
    add_argument(
        "--without",
        dest="off",
        action="append",
        default=[],
        choices=COMPONENT_SETTINGS,
        help="disable it",
    )
    add_argument("--map-field", choices=("ridge", "artmap"), help="overrides the preset's readout")
    add_argument("--out", type=Path, metavar="DIR", help="output directory for the results")
    add_argument("--json", action="store_true", help="print the results as JSON")
    return parser


def _resolve_settings(options: argparse.Namespace) -> Settings:
    preset = PRESETS[options.preset]
    overrides: dict[str, Any] = {
        COMPONENT_SETTINGS[component]: component in options.on
        for component in options.on + options.off
    }
    if preset.windows and overrides.keys() - {"tuning", "inhibition"}:
        raise CortexError("v2, har and rotation are parts of the paper's V2. Add --preset paper.")
    return replace(preset, map_field=options.map_field or preset.map_field, **overrides)


def _run_benchmark(options: argparse.Namespace) -> dict[str, Any]:
    settings = _resolve_settings(options)
    protocol = evaluation.SplitProtocol(
        options.train, options.test, options.reserve, options.validate, options.anchors
    )
    dataset = class_directories.read_dataset(options.folder, options.background, options.skip)
    _, test_set = evaluation.split_dataset(dataset.classes, protocol, options.seed)
    if options.out:
        if (options.out / "results.json").exists():
            raise CortexError(f"{options.out} already holds results. Give another --out.")
        options.out.mkdir(parents=True, exist_ok=True)
    from cortex import device

    result = {
        "backend": device.get_device().name,
        "settings": asdict(settings),
        "protocol": asdict(protocol),
        "seed": options.seed,
        "classes": list(dataset.classes),
        "repeats": dataset.duplicate_count,
    }
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    console.print(
        f"{len(dataset.classes)} classes and {len(test_set):,} test images a split, on "
        f"{result['backend']}. Repeated files left out: {dataset.duplicate_count}."
    )
    confusion_matrices: list[np.ndarray] = []
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress_bar:
        task = progress_bar.add_task("Splits", total=options.splits)

        def report_progress(fraction: float) -> None:
            progress_bar.update(task, completed=len(confusion_matrices) + fraction)

        seeds = range(options.seed, options.seed + options.splits)
        for matrix in evaluation.iter_confusion_matrices(
            dataset, protocol, settings, seeds, report_progress
        ):
            confusion_matrices.append(matrix)
            result |= evaluation.summarise_splits(confusion_matrices)
            console.print(f"Split {len(confusion_matrices)}: {result['accuracies'][-1]:.1%}")
            if options.out:
                results.write_results(result, options.out)
    return result


def _format_report(result: dict[str, Any]) -> str:
    deviation_text = (
        "" if result["deviation"] is None else f" ± {result['deviation']:.1%} (SD over splits)"
    )
    lines = [f"Mean per-class accuracy: {result['mean']:.1%}{deviation_text}"]
    class_names, counts = result["classes"], np.array(result["confusions"])
    confusion_rates = counts / counts.sum(axis=1, keepdims=True) * (1 - np.eye(len(class_names)))
    for index in np.argsort(-confusion_rates, axis=None, kind="stable")[:MAX_PRINTED_CONFUSIONS]:
        row, column = divmod(index, len(class_names))
        if confusion_rates[row, column]:
            rate = confusion_rates[row, column]
            lines.append(f"  {class_names[row]} classified as {class_names[column]}: {rate:.1%}")
    return "\n".join(lines)


def main(arguments: Sequence[str] | None = None) -> None:
    try:
        options = _build_parser().parse_args(arguments)
        result = _run_benchmark(options)
    except CortexError as error:
        raise SystemExit(str(error)) from error
    except OSError as error:
        raise SystemExit(f"Cannot use {error.filename}: {error.strerror}. Check it.") from error
    except KeyboardInterrupt:
        raise SystemExit(130) from None
    print(json.dumps(result) if options.json else _format_report(result))
