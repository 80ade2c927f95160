"""The public results of evaluations and Runs."""

from evopolicygym._generated.episode import PolicyFailure
from evopolicygym._generated.evaluation import (
    Confinement,
    EpisodeStatus,
    EpisodeSummary,
    EvaluationResult,
)
from evopolicygym._generated.feedback import Feedback
from evopolicygym._generated.run_results import (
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
