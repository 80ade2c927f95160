"""The public results of evaluations."""

from evopolicygym._generated.episode import PolicyFailure
from evopolicygym._generated.evaluation import (
    Confinement,
    EpisodeStatus,
    EpisodeSummary,
    EvaluationResult,
)
from evopolicygym._generated.feedback import Feedback

__all__ = [
    "Confinement",
    "EpisodeStatus",
    "EpisodeSummary",
    "EvaluationResult",
    "Feedback",
    "PolicyFailure",
]
