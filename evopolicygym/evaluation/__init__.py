"""Run a Program on a Benchmark's Episodes, and score it."""

from evopolicygym._records import EvaluationConfig, EvaluationResult
from evopolicygym.evaluation._evaluator import Evaluator, evaluate
from evopolicygym.evaluation._plan import PlannedEpisode, plan_episodes, resolve_seed

__all__ = [
    "EvaluationConfig",
    "EvaluationResult",
    "Evaluator",
    "PlannedEpisode",
    "evaluate",
    "plan_episodes",
    "resolve_seed",
]
