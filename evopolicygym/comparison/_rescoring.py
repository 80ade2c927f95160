"""Learn from a Benchmark's own `feedback()` how its score depends on the Episodes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import TypeAlias

from evopolicygym._records import EpisodeRecord
from evopolicygym.benchmark import Benchmark
from evopolicygym.comparison._paired import Difference, Judge
from evopolicygym.statistics import paired_gaps, resampled_interval, resamples

Records: TypeAlias = Sequence[EpisodeRecord]


def scores_alone(benchmark: Benchmark, records: Records) -> list[float]:
    """The score of each Episode by itself. Empty if the Benchmark cannot score one alone."""
    return _scores(benchmark, ([record] for record in records))


def resampled_scores(benchmark: Benchmark, records: Records) -> list[float]:
    """The score on each of some draws with replacement, which are the same for every Program."""
    return _scores(benchmark, resamples(records))


def bootstrap_differences(
    scores: Mapping[str, float],
    resampled: Mapping[str, Sequence[float]],
    by_episode: Mapping[str, Sequence[float]],
    judge: Judge,
) -> tuple[Difference, ...]:
    """As `paired_differences`, for a score that is no mean. `by_episode` decides wins alone."""
    differences = []
    for reference, program in combinations(scores, 2):
        difference = scores[program] - scores[reference]
        gaps = paired_gaps(by_episode[program], by_episode[reference])
        interval = None
        if resampled[program] and resampled[reference]:
            draws = paired_gaps(resampled[program], resampled[reference])
            interval = resampled_interval(difference, draws, len(gaps), 1 - judge.risk)
        differences.append(judge.decide(program, reference, difference, interval, gaps))
    return tuple(differences)


def _scores(benchmark: Benchmark, samples: Iterable[Records]) -> list[float]:
    try:
        return [benchmark.feedback(tuple(sample)).score for sample in samples]
    except Exception:  # it scored the Episodes that it planned, and owes no more than that
        return []
