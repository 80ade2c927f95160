"""Which Episodes an evaluation runs."""

from __future__ import annotations

from typing import NamedTuple

from evopolicygym._base import hashing
from evopolicygym._episode.faults import benchmark_call, expect
from evopolicygym._records import EpisodeSpec
from evopolicygym.benchmark import Benchmark
from evopolicygym.errors import EvaluationError, PlanningError


class PlannedEpisode(NamedTuple):
    episode: EpisodeSpec
    policy_seed: int


def plan_episodes(
    benchmark: Benchmark, split: str, *, seed: int, count: int
) -> tuple[PlannedEpisode, ...]:
    """Ask the Benchmark for its Episodes, once, and give each its Policy's seed.

    Raises PlanningError if the Benchmark refuses with a ValueError, as for an unknown split, and
    EvaluationError for any other fault.
    """
    try:
        with benchmark_call("episodes()"):
            episodes = tuple(benchmark.episodes(split, seed=seed, count=count))
    except EvaluationError as error:
        cause = error.__cause__
        if type(cause) is ValueError:  # a subclass is a record's or a schema's complaint
            raise PlanningError(f"the Benchmark refused to plan the split {split!r}") from cause
        raise
    if len(episodes) != count:
        raise EvaluationError(f"episodes() was asked for {count} and gave {len(episodes)}")
    for episode in episodes:
        expect(episode, EpisodeSpec, "episodes()")
    return tuple(
        PlannedEpisode(episode, hashing.seed("policy-seed", seed, index))
        for index, episode in enumerate(episodes)
    )
