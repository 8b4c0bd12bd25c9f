"""Published human accuracy, used as a reference and as a rehearsal's default accuracy model."""

SOURCE = (
    "Zhang, Tseng and Kreiman (2020), Putting Visual Object Recognition in Context, experiment B5, "
    "people online; trials released by the Kreiman Lab"
)
SIZES = (1, 2, 4, 8)
HUMAN_ACCURACY_B5 = {
    "full": (0.560, 0.668, 0.789, 0.887),
    "congruent": (0.188, 0.486, 0.660, 0.707),
    "minimal": (0.101, 0.389, 0.620, 0.774),
    "incongruent": (0.059, 0.223, 0.388, 0.590),
}
TABLE_1_SOURCE = "Zhang, Tseng and Kreiman (2020), Table 1"
TABLE_1_EXPERIMENTS = ("A1", "A2", "B1", "B2", "B3", "B4", "B5")
TABLE_1 = {
    ("Accuracy", "People"): (0.58, 0.58, 0.47, 0.49, 0.39, 0.48, 0.43),
    ("Accuracy", "CATNet"): (0.48, 0.48, 0.42, 0.39, 0.34, 0.41, 0.44),
    ("Accuracy", "DeepLab"): (0.52, 0.45, 0.37, 0.42, 0.31, 0.38, 0.39),
    ("Accuracy", "YOLO3"): (0.26, 0.25, 0.13, 0.14, 0.13, 0.13, 0.19),
    ("r", "CATNet"): (0.89, 0.89, 0.95, 0.87, 0.89, 0.92, 0.93),
    ("r", "DeepLab"): (0.90, 0.83, 0.86, 0.88, 0.90, 0.81, 0.91),
    ("r", "YOLO3"): (0.75, 0.78, 0.74, 0.78, 0.75, 0.66, 0.87),
}


def get_published_row(condition: str) -> tuple[float, ...] | None:
    """Return accuracy by size for the condition's prefix: `full-50-masked` uses that of `full`."""
    return HUMAN_ACCURACY_B5.get(condition.partition("-")[0])


def get_published_accuracy(size: float | None, condition: str) -> float:
    """Return the published accuracy at the size nearest to `size`, or the mean if it is None.

    An unpublished `condition` uses the mean of the `minimal` and `full` rows.
    """
    midpoint_row = [
        (full_accuracy + minimal_accuracy) / 2
        for full_accuracy, minimal_accuracy in zip(
            HUMAN_ACCURACY_B5["full"], HUMAN_ACCURACY_B5["minimal"], strict=True
        )
    ]
    row = get_published_row(condition) or midpoint_row
    if size is None:
        return sum(row) / len(row)
    return min(zip(SIZES, row, strict=True), key=lambda entry: abs(entry[0] - size))[1]
