"""The records of Runs and their agents."""

from evopolicygym._records._generated.agent import (
    AgentInvocation,
    AgentTask,
    ClaudeCodeOptions,
    CodexOptions,
    KimiCodeOptions,
    QoderOptions,
)
from evopolicygym._records._generated.run_config import (
    AssessmentConfig,
    FinishBudgetPolicy,
    Recipe,
    RunConfig,
    ValidationConfig,
)
from evopolicygym._records._generated.run_results import (
    AssessmentResult,
    EpisodeEntry,
    RunEvent,
    RunResult,
    SubmissionResult,
    TerminalReason,
    ValidationCandidateResult,
    ValidationResult,
)
from evopolicygym._records._run_rules import as_words

__all__ = [
    "AgentInvocation",
    "AgentTask",
    "AssessmentConfig",
    "AssessmentResult",
    "ClaudeCodeOptions",
    "CodexOptions",
    "EpisodeEntry",
    "FinishBudgetPolicy",
    "KimiCodeOptions",
    "QoderOptions",
    "Recipe",
    "RunConfig",
    "RunEvent",
    "RunResult",
    "SubmissionResult",
    "TerminalReason",
    "ValidationCandidateResult",
    "ValidationConfig",
    "ValidationResult",
    "as_words",
]
