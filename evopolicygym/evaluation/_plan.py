"""Which Episodes an evaluation runs."""

from __future__ import annotations

import hmac
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from codegen import SchemaError
from evopolicygym._base import hashing
from evopolicygym._base.secret import user_secret
from evopolicygym._base.snapshot import files_of
from evopolicygym._base.spool import Content, chunks
from evopolicygym._episode.faults import benchmark_call, expect
from evopolicygym._episode.tasks import Computed, has_tasks, task_identity
from evopolicygym._records import EpisodeSpec
from evopolicygym.authoring import SchemaBenchmark
from evopolicygym.benchmark import Benchmark
from evopolicygym.errors import EvaluationError, PlanningError, ProgramSourceError
from evopolicygym.program import Program


class PlannedEpisode(NamedTuple):
    """An Episode to play, with the seed that its Policy is given."""

    episode: EpisodeSpec
    policy_seed: int


def resolve_seed(benchmark: Benchmark, split: str, seed: int | None = None) -> int:
    """Settle the seed that Episodes are planned from.

    It is `seed`, or without one this user's own seed for that Benchmark and split.

    It follows from a secret that no Policy can read, and tells nothing of the secret or of any
    other split or Benchmark. Give it as the seed to repeat a result elsewhere. Raises InputError if
    the secret is damaged or cannot be kept.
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
    for name, file in files_of(program).items():
        if _has(file.content, digits):
            raise ProgramSourceError(
                f"the Program's file {name!r} has the seed of these Episodes, from which a Policy "
                "can work them out; take the seed or the file out of the Program"
            )


def _has(content: Content, text: bytes) -> bool:
    end = b""
    for chunk in chunks(content):
        if text in chunk or text in end + chunk[: len(text)]:
            return True
        end = chunk[-len(text) :]
    return False


def resolve_count(
    benchmark: Benchmark, split: str, count: int | None = None, *, default: int = 1
) -> int:
    """Settle how many Episodes to plan.

    It is `count`, or without one the number of the split's tasks, or `default` if it has no
    `tasks`.

    Raises as `plan_episodes` does.
    """
    if count is not None or not isinstance(benchmark, SchemaBenchmark):
        return default if count is None else count
    with _planning(split):
        return (has_tasks(benchmark) and benchmark.task_count(split)) or default


def plan_episodes(
    benchmark: Benchmark,
    split: str,
    *,
    seed: int | None = None,
    count: int | None = None,
    samples: int = 1,
) -> Sequence[PlannedEpisode]:
    """Ask the Benchmark for its Episodes, once, and give each its Policy's seed.

    `seed` and `count` are as for `resolve_seed` and `resolve_count`. Each Episode stands `samples`
    times in a row. Raises PlanningError for a bad line in a task file, or if the Benchmark refuses
    with a ValueError, as for an unknown split, and EvaluationError for any other fault.
    """
    if type(samples) is not int or samples < 1:
        raise PlanningError(f"samples must be a positive integer, not {samples!r}")
    seed, count = resolve_seed(benchmark, split, seed), resolve_count(benchmark, split, count)
    with _planning(split):
        episodes = benchmark.episodes(split, seed=seed, count=count)
        episodes = episodes if isinstance(episodes, Computed) else tuple(episodes)
        # A long plan is read once ahead, so that a bad line costs no finished Episode.
        strangers = [each for each in episodes if type(each) is not EpisodeSpec]
    if len(episodes) != count:
        raise EvaluationError(f"episodes() was asked for {count} and gave {len(episodes)}")
    for stranger in strangers[:1]:
        expect(stranger, EpisodeSpec, "episodes()")

    def planned(places: range) -> list[PlannedEpisode]:
        if not places:
            return []
        first, last = sorted((places[0] // samples, places[-1] // samples))
        with _planning(split):
            due = episodes[first : last + 1]
        return [
            PlannedEpisode(due[place // samples - first], hashing.seed("policy-seed", seed, place))
            for place in places
        ]

    if isinstance(episodes, Computed):
        return Computed(count * samples, planned)
    return tuple(planned(range(count * samples)))


def task_numbers(benchmark: Benchmark, plan: Sequence[tuple[EpisodeSpec, int]]) -> tuple[int, ...]:
    """The number of each Episode's task, counted from 0. It is empty if no task is repeated.

    Episodes are of one task if they have the same line of a task file or, without `tasks`, the same
    seed and scenario. They are then one piece of evidence, and have one `task_id` in a store.
    """
    is_from_file = has_tasks(benchmark)
    seen: dict[int, int] = {}
    identities = (
        episode.environment_seed
        if episode.scenario is None and not is_from_file
        else task_identity("task", episode, is_from_file=is_from_file).seed()
        for episode, _ in plan
    )
    numbers = tuple(seen.setdefault(identity, len(seen)) for identity in identities)
    return numbers if len(seen) < len(numbers) else ()


@contextmanager
def _planning(split: str) -> Iterator[None]:
    try:
        with benchmark_call("episodes()"):
            yield
    except EvaluationError as error:
        cause = error.__cause__
        # Any other subclass is a record's or a schema's complaint.
        if type(cause) is SchemaError:
            raise PlanningError(f"the split {split!r} cannot be planned") from cause
        if type(cause) is ValueError:
            raise PlanningError(f"the Benchmark refused to plan the split {split!r}") from cause
        raise
