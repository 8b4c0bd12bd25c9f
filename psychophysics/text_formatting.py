"""Format lists and counts for messages and methods text."""

from collections.abc import Iterable

MAX_LISTED_NAMES = 20


def format_names(names: Iterable[str], max_count: int = MAX_LISTED_NAMES) -> str:
    """Join the first `max_count` of `names` with commas, and count the remainder."""
    names = list(names)
    text = ", ".join(names[:max_count])
    omitted_count = len(names) - max_count
    return f"{text} and {omitted_count:,} more" if omitted_count > 0 else text


def join_phrases(phrases: Iterable[str], conjunction: str = "and") -> str:
    """Join all `phrases` for a sentence, as in `a, b and c`."""
    *leading_phrases, last_phrase = list(phrases) or [""]
    return (
        f"{', '.join(leading_phrases)} {conjunction} {last_phrase}"
        if leading_phrases
        else last_phrase
    )


def format_count(count: int, singular: str, plural: str = "") -> str:
    """Return `1 photo` or `1,200 photos`. `plural` defaults to `singular` with an `s`."""
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"
