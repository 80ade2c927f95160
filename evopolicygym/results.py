"""The public results of evaluations and Runs."""

from evopolicygym._records import (
    Confinement,
    EpisodeStatus,
    EpisodeSummary,
    EvaluationResult,
    Feedback,
    PolicyFailure,
)
from evopolicygym._records.runs import (
    AssessmentResult,
    RunResult,
    SubmissionResult,
    TerminalReason,
    ValidationCandidateResult,
    ValidationResult,
)

__all__ = [
    "AssessmentResult",
    "Confinement",
    "EpisodeStatus",
    "EpisodeSummary",
    "EvaluationResult",
    "Feedback",
    "PolicyFailure",
    "RunResult",
    "SubmissionResult",
    "TerminalReason",
    "ValidationCandidateResult",
    "ValidationResult",
]
