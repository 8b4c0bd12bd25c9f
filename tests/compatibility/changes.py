"""Every deliberate difference from the pinned release. Each needs an entry in CHANGELOG.md.

The expected values are never recorded again with newer code.
"""

# By study, the paths in its report whose values differ. The keys themselves must remain.
CHANGED_REPORT_KEYS = {
    # The p beside an interval now comes from the same estimate. See MOVED_CONTRAST_KEYS.
    "*": ("contrasts.*.p", "contrasts.*.p_holm"),
    # CATNet is correct on every trial of these two. Its interval is now Wilson's over the targets.
    "choice": ("observers.1.low",),
    "timed": (
        "observers.1.low",
        # The interval of κ was too narrow where an observer is always correct, or always
        # incorrect, in a cell. κ itself is unchanged. The same holds for "lab" and "mixed".
        "agreement.2.kappa_low",
        "agreement.2.kappa_high",
        # A note names the labelling studies whose labels count. The same holds for "mixed".
        "notes",
    ),
    "lab": ("agreement.1.kappa_low", "agreement.1.kappa_high"),
    "mixed": ("agreement.1.kappa_low", "agreement.1.kappa_high", "notes"),
}
# The keys of a contrast whose former values are now given under other keys.
MOVED_CONTRAST_KEYS = {"p": "rank_sum_p", "p_holm": "rank_sum_p_holm"}
# By report, the options that now select what used to be the only behaviour.
ADDED_REPORT_OPTIONS = {
    # Online and imported people are separate groups unless they are pooled.
    "mixed": "--pool-groups",
}
