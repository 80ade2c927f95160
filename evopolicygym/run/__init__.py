"""Let a coding agent improve a Program under a budget, then choose and measure its work."""

from evopolicygym._records.runs import (
    AssessmentConfig,
    FinishBudgetPolicy,
    RunConfig,
    RunEvent,
    RunResult,
    ValidationConfig,
)
from evopolicygym.run._api import assess, resume, run, start
from evopolicygym.run._events import RunObserver
from evopolicygym.run._progress import ConsoleProgress
from evopolicygym.run._stored import Phase, StoredRun, StoredSubmission, is_run_record, read_run

__all__ = [
    "AssessmentConfig",
    "ConsoleProgress",
    "FinishBudgetPolicy",
    "Phase",
    "RunConfig",
    "RunEvent",
    "RunObserver",
    "RunResult",
    "StoredRun",
    "StoredSubmission",
    "ValidationConfig",
    "assess",
    "is_run_record",
    "read_run",
    "resume",
    "run",
    "start",
]
