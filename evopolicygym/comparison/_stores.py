"""Judge policies by their recorded Episodes, on the tasks that all of them have played."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from statistics import fmean

import attrs

from evopolicygym._base.text import clip, printable
from evopolicygym._records.trajectories import BenchmarkIdentity
from evopolicygym.comparison._paired import Difference, Ranking, check_terms, paired_differences
from evopolicygym.errors import InputError
from evopolicygym.statistics import Interval, mean_interval, why_no_interval
from evopolicygym.trajectory import TrajectorySummary, read_summaries, version_difference


@attrs.frozen
class StoredEntry:
    """One store's result on the shared tasks."""

    name: str
    program_name: str | None
    """The Program or the model that played."""
    score: float
    """The mean over tasks of the mean of each task's Episodes."""
    interval: Interval | None
    why_no_interval: str | None
    """Why there is no interval, if there is none."""
    episodes: int
    failures: int
    tasks_left_out: int
    """How many of its tasks another store lacks."""


@attrs.frozen
class StoreComparison(Ranking):
    """The scores of several stores on the tasks that they share, and a verdict on each pair."""

    benchmark: BenchmarkIdentity
    environment_version: str
    split: str | None
    tasks: int
    confidence: float
    entries: tuple[StoredEntry, ...]
    differences: tuple[Difference, ...]


def compare_stores(
    sources: Mapping[str, str | os.PathLike[str]],
    *,
    benchmark_id: str | None = None,
    environment_version: str | None = None,
    split: str | None = None,
    confidence: float = 0.95,
) -> StoreComparison:
    """Compare two or more named stores, or files of trajectories, without playing anything.

    Each must hold one policy, and all of them one environment version and split. The other
    arguments choose where they hold more. Raises InputError where the scores cannot be compared.
    """
    check_terms(len(sources), confidence)
    played = {
        name: _by_task(name, read_summaries(source), benchmark_id, environment_version, split)
        for name, source in sources.items()
    }
    (reference, first), *others = ((n, next(iter(t.values()))[0]) for n, t in played.items())
    assert first.benchmark
    for name, other in others:
        if other.environment_version != first.environment_version:
            what = version_difference(first.benchmark, other.benchmark)
            raise InputError(
                f"{reference} and {name} are of different environment versions, whose scores do "
                f"not compare; they differ in {printable(what or 'their names')}"
            )
    shared = [task for task in played[reference] if all(task in each for each in played.values())]
    if not shared:
        raise InputError("the stores share no task; evaluate each with the same --split and --seed")
    metric = first.benchmark.primary_metric
    means = {
        name: [fmean(each.score or 0.0 for each in tasks[task]) for task in shared]
        for name, tasks in played.items()
    }
    entries = []
    for name, tasks in played.items():
        episodes = [each for task in shared for each in tasks[task]]
        interval = mean_interval(means[name], confidence, metric=metric)
        entry = StoredEntry(
            name,
            episodes[0].program_name,
            fmean(means[name]),
            interval,
            None if interval else why_no_interval(means[name]),
            len(episodes),
            sum(each.failure is not None for each in episodes),
            len(tasks) - len(shared),
        )
        entries.append(entry)
    direction = first.benchmark.score_direction
    return StoreComparison(
        first.benchmark,
        first.environment_version,
        first.split,
        len(shared),
        confidence,
        tuple(entries),
        paired_differences(means, direction, confidence, metric=metric),
    )


def _by_task(
    name: str,
    summaries: Iterable[TrajectorySummary],
    benchmark_id: str | None,
    version: str | None,
    split: str | None,
) -> dict[str, list[TrajectorySummary]]:
    chosen = [
        each
        for each in summaries
        if split in (None, each.split)
        and version in (None, each.environment_version)
        and benchmark_id in (None, each.benchmark and each.benchmark.id)
    ]
    if not chosen:
        wanted = " ".join(filter(None, (benchmark_id, version, split)))
        raise InputError(f"{name} has no trajectories" + f" of {wanted}" * bool(wanted))
    kinds = {
        "Benchmarks; name one before the stores": Counter(
            s.benchmark.id for s in chosen if s.benchmark
        ),
        "environment versions; choose one with --environment-version": Counter(
            s.environment_version for s in chosen
        ),
        "splits; choose one with --split": Counter(str(s.split) for s in chosen),
        "policies; record each in a store of its own": Counter(map(_policy, chosen)),
    }
    for what, found in kinds.items():
        if len(found) > 1:
            listed = printable(clip(", ".join(f"{n:,} of {k}" for k, n in found.items()), 400))
            raise InputError(f"{name} has several {what} ({listed})")
    if unscored := sum(each.score is None or not each.benchmark for each in chosen):
        raise InputError(f"{name} has {unscored:,} trajectories with no score of a Benchmark")
    tasks = defaultdict(list)
    for each in chosen:
        tasks[each.task_id].append(each)
    return tasks


def _policy(summary: TrajectorySummary) -> str:
    digest = (summary.program_digest or "")[:19]
    return " ".join(filter(None, (summary.program_name, digest, f"v{summary.policy_version}")))
