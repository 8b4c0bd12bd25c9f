"""Score a typed answer against an answer key."""

from psychophysics.scoring.verdicts import AnswerKey, Rule, Verdict, judge

__all__ = ["AnswerKey", "Rule", "Verdict", "judge"]
