"""Learn from a Benchmark's own `feedback()` how its score depends on the Episodes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import TypeAlias

from evopolicygym._records import EpisodeRecord
from evopolicygym.benchmark import Benchmark
from evopolicygym.comparison._paired import Difference, Judge
from evopolicygym.statistics import (
    is_constant,
    paired_gaps,
    resampled_interval,
    resamples,
    task_means,
)

Records: TypeAlias = Sequence[EpisodeRecord]

NO_INTERVAL = "the score is no mean over Episodes, and resampling these does not show its spread"


def scores_alone(benchmark: Benchmark, records: Records) -> list[float]:
    """The score of each Episode by itself. Empty if the Benchmark cannot score one alone."""
    return _scores(benchmark, ([record] for record in records))


def resampled_scores(benchmark: Benchmark, records: Records, tasks: Sequence[int]) -> list[float]:
    """The score on each of some draws with replacement, which are the same for every Program."""
    return _scores(benchmark, resamples(records, tasks))


def bootstrap_differences(
    scores: Mapping[str, float],
    resampled: Mapping[str, Sequence[float]],
    by_episode: Mapping[str, Sequence[float]],
    tasks: Sequence[int],
    judge: Judge,
) -> tuple[Difference, ...]:
    """As `paired_differences`, for a score that is no mean. `by_episode` decides wins alone."""
    differences = []
    for reference, program in combinations(scores, 2):
        difference = scores[program] - scores[reference]
        gaps = paired_gaps(*(task_means(by_episode[name], tasks) for name in (program, reference)))
        interval, never_varies = None, False
        if resampled[program] and resampled[reference]:
            draws = paired_gaps(resampled[program], resampled[reference])
            interval = resampled_interval(difference, draws, len(gaps), 1 - judge.risk)
            never_varies = is_constant([difference, *draws])
        differences.append(
            judge.decide(
                program,
                reference,
                difference,
                interval or NO_INTERVAL,
                gaps,
                never_varies=never_varies,
            )
        )
    return tuple(differences)


def _scores(benchmark: Benchmark, samples: Iterable[Records]) -> list[float]:
    try:
        return [benchmark.feedback(tuple(sample)).score for sample in samples]
    except Exception:  # it scored the Episodes that it planned, and owes no more than that
        return []
