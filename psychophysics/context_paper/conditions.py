"""The spelling of the condition names in the paper's experiments, as figures interpret it."""

import re

# As in `context-blur-8`, `full-50-masked` and `async-25-100`.
LEVELLED_NAME = re.compile(r"(?P<stem>\D+?)-(?P<level>[0-9]+(?:\.[0-9]+)?)(?:-(?P<rest>.+))?")
AXIS_TITLES = {
    "co": "Context–object ratio",
    "context-blur": "Blur of the context, σ in px",
    "object-blur": "Blur of the object, σ in px",
    "jigsaw": "Tiles a side",
    "full": "Exposure, ms",
    "minimal": "Exposure, ms",
    "async": "Context exposure, ms",
}
DEGRADING_STEMS = ("context-blur", "object-blur", "jigsaw")
"""The stems for which a higher level is further from `full`."""


def describe_suffix(stem: str, suffix: str | None, has_masked_variant: bool) -> str:
    """Return the legend text for `suffix`, the group `rest` of `LEVELLED_NAME`."""
    if stem == "async":
        return f"object {suffix} ms"
    return suffix or ("unmasked" if has_masked_variant else "plain")


def is_full_context(condition: str) -> bool:
    """Return whether `condition` is `full` or a variant of it, such as `full-50`."""
    return condition.startswith("full")
