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
    RunConfig,
    ValidationConfig,
)
from evopolicygym._records._generated.run_results import (
    AssessmentResult,
    RunEvent,
    RunResult,
    SubmissionResult,
    TerminalReason,
    ValidationCandidateResult,
    ValidationResult,
)

__all__ = [
    "AgentInvocation",
    "AgentTask",
    "AssessmentConfig",
    "AssessmentResult",
    "ClaudeCodeOptions",
    "CodexOptions",
    "FinishBudgetPolicy",
    "KimiCodeOptions",
    "QoderOptions",
    "RunConfig",
    "RunEvent",
    "RunResult",
    "SubmissionResult",
    "TerminalReason",
    "ValidationCandidateResult",
    "ValidationConfig",
    "ValidationResult",
]
