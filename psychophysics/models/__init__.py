from psychophysics.models.datasets import Annotation, Dataset, Photo
from psychophysics.models.imported import ImportedSession, ImportedTrial
from psychophysics.models.jobs import Job, Step
from psychophysics.models.participants import (
    Answer,
    BrowserSession,
    Participant,
    RepeatAnswer,
    Withdrawal,
)
from psychophysics.models.recruiting import Consent, Recruiting
from psychophysics.models.scoring import Decision, LabelSource, Synonym
from psychophysics.models.studies import PendingTarget, Stimulus, Study, Target, TrialList
from psychophysics.models.submissions import Submission

__all__ = [
    "Annotation",
    "Answer",
    "BrowserSession",
    "Consent",
    "Dataset",
    "Decision",
    "ImportedSession",
    "ImportedTrial",
    "Job",
    "LabelSource",
    "Participant",
    "PendingTarget",
    "Photo",
    "Recruiting",
    "RepeatAnswer",
    "Step",
    "Stimulus",
    "Study",
    "Submission",
    "Synonym",
    "Target",
    "TrialList",
    "Withdrawal",
]
