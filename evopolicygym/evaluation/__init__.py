"""Run a Program on a Benchmark's Episodes, and score it."""

from evopolicygym._records import EvaluationConfig, EvaluationResult
from evopolicygym.evaluation._evaluator import Evaluator, evaluate
from evopolicygym.evaluation._plan import (
    PlannedEpisode,
    plan_episodes,
    resolve_count,
    resolve_seed,
    task_numbers,
)
from evopolicygym.evaluation._scorecard import Finished, Scorecard

__all__ = [
    "EvaluationConfig",
    "EvaluationResult",
    "Evaluator",
    "Finished",
    "PlannedEpisode",
    "Scorecard",
    "evaluate",
    "plan_episodes",
    "resolve_count",
    "resolve_seed",
    "task_numbers",
]
