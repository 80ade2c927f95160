"""Plan every Episode of a Run from its seed, before the agent starts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from evopolicygym._base import hashing
from evopolicygym._records.runs import RunConfig
from evopolicygym.benchmark import Benchmark
from evopolicygym.errors import RunSetupError
from evopolicygym.evaluation import PlannedEpisode, plan_episodes
from evopolicygym.run._rules import Budget

_MOST_PLANNED_EPISODES = 10**6


class Plan(NamedTuple):
    """A phase that the Run does not have has no Episodes."""

    pool: Sequence[PlannedEpisode]
    validation: Sequence[PlannedEpisode]
    assessment: Sequence[PlannedEpisode]

    def pool_digest(self) -> str:
        hasher = hashing.Hasher("training-pool-plan")
        for episode, _ in self.pool:
            hasher.number(episode.environment_seed).value(episode.scenario)
        return hasher.digest()


def plan_run(benchmark: Benchmark, config: RunConfig) -> Plan:
    """Raises RunSetupError for settings that cannot work, and EvaluationError as planning does."""
    seed, budget = config.seed, Budget(config)
    assert seed is not None
    if budget.unspendable:
        raise RunSetupError(
            f"the budget must be spent, but {budget.submissions_remaining} submissions of at most "
            f"{budget.largest_submission} Episodes cannot spend {config.episode_budget}"
        )
    for name, phase in (("Validation", config.validation), ("Assessment", config.assessment)):
        if phase and phase.split == config.split:
            raise RunSetupError(
                f"{name} must be held out, but its split {phase.split!r} is the training split"
            )

    def plan(name: str, split: str, count: int) -> Sequence[PlannedEpisode]:
        if count > _MOST_PLANNED_EPISODES:
            raise RunSetupError(
                f"at most {_MOST_PLANNED_EPISODES:,} Episodes of the split {split!r} can be "
                f"planned, not {count:,}; a pool may be smaller than its budget"
            )
        return plan_episodes(benchmark, split, seed=hashing.seed(name, seed), count=count)

    validation, assessment = config.validation, config.assessment
    pool = plan("training-pool", config.split, budget.pool_size)
    return Plan(
        [
            PlannedEpisode(episode, hashing.seed("training-policy", seed, index))
            for index, (episode, _) in enumerate(pool)
        ],
        plan("validation-seed", validation.split, validation.episodes_per_candidate)
        if validation
        else (),
        plan("assessment-seed", assessment.split, assessment.episodes) if assessment else (),
    )
