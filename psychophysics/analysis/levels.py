"""Sort conditions whose names differ only in numbers, such as `blur-4` and `blur-16`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

# A hyphen after a letter or a digit is a separator, as in `blur-4`, and not a sign.
NUMBER_PATTERN = re.compile(
    r"(?:(?<![^\W_])[-+−])?"
    r"(?:(?:[0-9]+(?:[.,][0-9]+)?|(?<![^\W_])\.[0-9]+)(?:e[-+]?[0-9]+)?"
    r"|(?<![^\W_])inf(?:inity)?(?![^\W_]))",
    re.IGNORECASE | re.ASCII,
)


def sort_levels(conditions: Sequence[str]) -> list[str]:
    """Sort each series numerically, within the indices that it occupies in `conditions`.

    A series is the names that are equal but for their numbers. Other names keep their indices.
    """
    series = _group_series(conditions)
    sorted_series = {
        pattern: iter(sorted(names, key=_parse_numbers)) for pattern, names in series.items()
    }
    return [next(sorted_series[_get_pattern(name)]) for name in conditions]


def order_conditions(
    design_conditions: Iterable[str], observed_conditions: Sequence[str]
) -> list[str]:
    """Sort `observed_conditions`: `design_conditions` first, then each other series numerically."""
    leading_conditions = [name for name in design_conditions if name in observed_conditions]
    series = _group_series(name for name in observed_conditions if name not in leading_conditions)
    return leading_conditions + [name for names in series.values() for name in sort_levels(names)]


def _group_series(conditions: Iterable[str]) -> dict[tuple[str, ...], list[str]]:
    series = defaultdict(list)
    for name in conditions:
        series[_get_pattern(name)].append(name)
    return series


def _get_pattern(name: str) -> tuple[str, ...]:
    return tuple(NUMBER_PATTERN.split(name.lower()))


def _parse_numbers(name: str) -> list[float]:
    return [
        float(number_text.replace(",", ".").replace("−", "-"))
        for number_text in NUMBER_PATTERN.findall(name)
    ]
