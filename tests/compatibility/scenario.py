"""Commands that the pinned release ran to record the expected outputs. The tests repeat them."""

STUDIES = ("timed", "labels", "lab", "mixed", "choice")
BUILT_IN_DESIGNS = ("A1", "A2", "B1", "B2", "B3", "B4", "B5", "C1", "C2", "C3", "labelling")
# The built-in designs that are built again. The others take long to draw, or add no sampling rule.
REBUILT_DESIGNS = ("A1", "A2", "B4", "B5", "C3")
REPORTS = {
    "timed": "timed",
    "timed-strict": "timed --strict",
    "timed-excluded": "timed --include-excluded",
    "lab": "lab",
    "mixed": "mixed",
    "choice": "choice",
}
EXPORT_COMMANDS = [f"export {slug} --out exports/{slug} --no-frames" for slug in STUDIES]


def list_build_commands(design):
    """Return the commands that build `design` on the small canvas and export it."""
    return [
        f"create_study designs/{design}.toml --dataset scenes --name new-{design} "
        "--targets 6 --seed 7",
        f"open_study new-{design} --participants 40",
        f"export new-{design} --out exports/new-{design} --no-frames",
    ]
