"""Which Episodes an evaluation runs."""

from __future__ import annotations

import hmac
from typing import NamedTuple

from evopolicygym._base import hashing
from evopolicygym._base.secret import user_secret
from evopolicygym._episode.faults import benchmark_call, expect
from evopolicygym._records import EpisodeSpec
from evopolicygym.benchmark import Benchmark
from evopolicygym.errors import EvaluationError, PlanningError, ProgramSourceError
from evopolicygym.program import Program


class PlannedEpisode(NamedTuple):
    episode: EpisodeSpec
    policy_seed: int


def resolve_seed(benchmark: Benchmark, split: str, seed: int | None = None) -> int:
    """`seed`, or without one this user's own seed for that Benchmark and split.

    It follows from a secret that no Policy can read, and tells nothing of the secret or of any other
    split or Benchmark. Give it as the seed to repeat a result elsewhere. Raises InputError if the
    secret is damaged or cannot be kept.
    """
    if seed is not None:
        return seed
    with benchmark_call("spec"):
        name = benchmark.spec.id
    purpose = hashing.Hasher("default-seed").sized(name).sized(split).digest()
    return int.from_bytes(hmac.digest(user_secret(), purpose.encode(), "sha256")[:8], "big")


def refuse_informed(program: Program, seed: int) -> None:
    """A saved log or a pasted number would tell the Policy the default seed."""
    digits = str(seed).encode()
    for name in program.files:
        if digits in program.read_bytes(name):
            raise ProgramSourceError(
                f"the Program's file {name!r} has the seed of these Episodes, from which a Policy "
                "can work them out; take the seed or the file out of the Program"
            )


def plan_episodes(
    benchmark: Benchmark, split: str, *, seed: int | None = None, count: int
) -> tuple[PlannedEpisode, ...]:
    """Ask the Benchmark for its Episodes, once, and give each its Policy's seed.

    `seed` is as for `resolve_seed`. Raises PlanningError if the Benchmark refuses with a
    ValueError, as for an unknown split, and EvaluationError for any other fault.
    """
    seed = resolve_seed(benchmark, split, seed)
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
