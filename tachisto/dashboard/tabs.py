"""The tabs of a study's pages, and the kinds of study that have each tab."""

from typing import NamedTuple

from psychophysics.models import Study

BUILT_KINDS = ("timed", "labelling")
ALL_KINDS = (*BUILT_KINDS, "imported")


class StudyTab(NamedTuple):
    label: str
    url_name: str
    kinds: tuple[str, ...]


STUDY_TABS = (
    StudyTab("Results", "study-results", ("timed", "imported")),
    StudyTab("Stimuli", "study-gallery", BUILT_KINDS),
    StudyTab("Design", "study-design", BUILT_KINDS),
    StudyTab("Recruiting", "study-recruiting", BUILT_KINDS),
    StudyTab("Live", "study-live", BUILT_KINDS),
    StudyTab("Answer keys", "study-keys", ALL_KINDS),
    StudyTab("Review", "study-review", BUILT_KINDS),
    StudyTab("Models", "study-models", ("timed",)),
    StudyTab("Rehearsal", "study-rehearsal", ("timed",)),
    StudyTab("Export", "study-export", ALL_KINDS),
    StudyTab("Sharing", "study-sharing", ALL_KINDS),
)


def list_tabs(study: Study) -> list[StudyTab]:
    return [tab for tab in STUDY_TABS if study.kind in tab.kinds]
