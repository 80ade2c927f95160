"""Learn from a Benchmark's own `feedback()` how its score depends on the Episodes."""

from __future__ import annotations

import math
import random
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import TypeAlias

from evopolicygym._records import EpisodeRecord
from evopolicygym.benchmark import Benchmark
from evopolicygym.comparison._paired import Difference, Judge, episode_gaps
from evopolicygym.statistics import Interval, t_quantile

Records: TypeAlias = Sequence[EpisodeRecord]

_RESAMPLES = 200  # enough for a standard error, though not for a percentile


def scores_alone(benchmark: Benchmark, records: Records) -> list[float]:
    """The score of each Episode by itself. Empty if the Benchmark cannot score one alone."""
    return _scores(benchmark, ([record] for record in records))


def is_mean(score: float, terms: Sequence[float]) -> bool:
    mean = math.fsum(term / len(terms) for term in terms)
    return bool(terms) and math.isclose(mean, score, abs_tol=1e-12)


def resampled_scores(benchmark: Benchmark, records: Records) -> list[float]:
    """The score on each of some draws with replacement, which are the same for every Program."""
    if len(records) < 2:
        return []
    chance = random.Random(0)
    return _scores(benchmark, (chance.choices(records, k=len(records)) for _ in range(_RESAMPLES)))


def bootstrap_interval(
    estimate: float, resampled: Sequence[float], episodes: int, confidence: float
) -> Interval | None:
    """Student's interval, with the spread of the resampled values as the standard error."""
    if not resampled:
        return None
    mean = sum(value / len(resampled) for value in resampled)
    spread = math.hypot(*(value - mean for value in resampled)) / math.sqrt(len(resampled) - 1)
    error = spread * math.sqrt(episodes / (episodes - 1))
    margin = t_quantile(confidence, min(episodes - 1, 1000)) * error
    return Interval(estimate, estimate - margin, estimate + margin)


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
        gaps = episode_gaps(by_episode[program], by_episode[reference])
        interval = None
        if resampled[program] and resampled[reference]:
            draws = episode_gaps(resampled[program], resampled[reference])
            interval = bootstrap_interval(difference, draws, len(gaps), 1 - judge.risk)
        differences.append(judge.decide(program, reference, difference, interval, gaps))
    return tuple(differences)


def _scores(benchmark: Benchmark, samples: Iterable[Records]) -> list[float]:
    try:
        return [benchmark.feedback(tuple(sample)).score for sample in samples]
    except Exception:  # it scored the Episodes that it planned, and owes no more than that
        return []
