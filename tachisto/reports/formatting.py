"""Format numbers, intervals and design cells for display."""

MISSING_VALUE = "–"


def format_percent(value: float | None) -> str:
    return MISSING_VALUE if value is None else f"{value:.1%}"


def format_probability(value: float) -> str:
    """Format a probability as a whole percentage, or as "over 99%" above 0.99."""
    return "over 99%" if value > 0.99 else f"{value:.0%}"


def format_percentage_points(value: float | None) -> str:
    """Format a difference between two proportions in percentage points."""
    return format_decimal(None if value is None else 100 * value, 1)


def format_decimal(value: float | None, decimal_places: int = 2) -> str:
    return MISSING_VALUE if value is None else f"{value:z.{decimal_places}f}".replace("-", "−")


def format_p_value(p: float | None) -> str:
    return "< 0.0001" if p is not None and p < 0.0001 else format_decimal(p, 4)


def format_interval(low: str, high: str) -> str:
    return "" if MISSING_VALUE in (low, high) else f"{low} to {high}"


def format_size(size: float | None) -> str:
    return MISSING_VALUE if size is None else f"{size:g}"


def format_cell(size: float | None, condition: str) -> str:
    return condition if size is None else f"{condition}, size {size:g}"
