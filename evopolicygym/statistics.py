"""How far a figure from a few Episodes can be trusted. Every printed interval is made here.

a mean                 mean_interval, or task_mean_interval where tasks repeat
a rate                 rate_interval
a paired difference    paired_interval, or paired_rate_interval for two rates
any other score        resampled_interval, of the score on each of `resamples`
"""

from __future__ import annotations

import math
import random
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

__all__ = [
    "Interval",
    "finite_ends",
    "is_mean",
    "mean_interval",
    "mean_of",
    "paired_gaps",
    "paired_interval",
    "paired_rate_interval",
    "rate_interval",
    "resampled_interval",
    "resamples",
    "t_quantile",
    "task_mean_interval",
]

_T = TypeVar("_T")

_RESAMPLES = 200  # enough for a standard error, though not for a percentile
_MAX_RESAMPLED_DEGREES = 1_000
# Past this, Student's t is the normal distribution to four digits, and the series grows long.
_MAX_DEGREES = 20_000


class Interval(NamedTuple):
    mean: float
    low: float
    high: float


def finite_ends(interval: Interval | None) -> list[float] | None:
    """`[low, high]` for JSON, which has no infinity."""
    is_finite = interval and math.isfinite(interval.high - interval.low)
    return [interval.low, interval.high] if interval and is_finite else None


def mean_of(values: Sequence[float]) -> float:
    """The mean of one value or more: exact for equal ones, and finite for finite ones."""
    if min(values) == max(values):
        return values[0]
    return math.fsum(value / len(values) for value in values)


def is_mean(score: float, terms: Sequence[float]) -> bool:
    """Whether there are terms, and `score` is their mean but for rounding."""
    return bool(terms) and math.isclose(mean_of(terms), score, abs_tol=1e-12)


def mean_interval(values: Iterable[float], confidence: float = 0.95) -> Interval | None:
    """Student's t interval for the mean of independent values; None for fewer than two."""
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must be between 0 and 1, not {confidence}")
    sample = list(values)
    count = len(sample)
    if count < 2:
        return None
    mean = mean_of(sample)
    if min(sample) == max(sample):
        return Interval(mean, mean, mean)
    error = math.hypot(*(value - mean for value in sample)) / math.sqrt(count * (count - 1))
    margin = t_quantile(confidence, min(count - 1, _MAX_DEGREES)) * error
    return Interval(mean, mean - margin, mean + margin)


def task_mean_interval(
    samples: Sequence[tuple[Hashable, float]], confidence: float = 0.95
) -> Interval | None:
    """For the mean of `(task, value)` pairs, where the values of a task are one piece of evidence.

    Without that, recording the same evaluation twice would seem to make its score surer.
    None for fewer than two tasks.
    """
    if not samples:
        return None
    mean = mean_of([value for _, value in samples])
    residuals: dict[Hashable, float] = defaultdict(float)
    for task, value in samples:
        residuals[task] += value - mean
    terms = [residual * (len(residuals) / len(samples)) for residual in residuals.values()]
    around = mean_interval(terms, confidence) if all(map(math.isfinite, terms)) else None
    if around is None or not math.isfinite(margin := (around.high - around.low) / 2):
        return None
    return Interval(mean, mean - margin, mean + margin)


def rate_interval(shares: Sequence[float], confidence: float = 0.95) -> Interval:
    """Wilson's interval for the mean of one share or more, each from 0 to 1."""
    from statistics import NormalDist  # slow to import, and few commands need it

    z = round(NormalDist().inv_cdf((1 + confidence) / 2), 6)
    share, weight = math.fsum(shares) / len(shares), z**2 / len(shares)
    centre = (share + weight / 2) / (1 + weight)
    margin = math.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    return _within(0.0, share, centre - margin, centre + margin)


def paired_gaps(scores: Sequence[float], references: Sequence[float]) -> list[float]:
    """Each score less its reference. Mere rounding, as of sums in another order, is no gap."""
    return [
        0.0 if math.isclose(score, reference, rel_tol=1e-13) else score - reference
        for score, reference in zip(scores, references, strict=True)
    ]


def paired_interval(
    scores: Sequence[float], references: Sequence[float], confidence: float = 0.95
) -> Interval | None:
    """For the mean gap on the same Episodes. None for fewer than two, or an infinite gap."""
    gaps = paired_gaps(scores, references)
    return mean_interval(gaps, confidence) if all(map(math.isfinite, gaps)) else None


def paired_rate_interval(
    shares: Sequence[float], references: Sequence[float], confidence: float = 0.95
) -> Interval:
    """For the mean gap between shares from 0 to 1 on the same tasks, one or more."""
    gaps = paired_gaps(shares, references)
    # One made-up win and one loss, or a few tasks that all agree would look certain.
    padded = mean_interval([*gaps, 1.0, -1.0], confidence)
    assert padded is not None
    return _within(-1.0, math.fsum(gaps) / len(gaps), padded.low, padded.high)


def resamples(episodes: Sequence[_T]) -> Iterator[list[_T]]:
    """Draws with replacement, of the same places on every call. None from fewer than two."""
    chance = random.Random(0)
    for _ in range(_RESAMPLES if len(episodes) > 1 else 0):
        yield chance.choices(episodes, k=len(episodes))


def resampled_interval(
    estimate: float, resampled: Sequence[float], episodes: int, confidence: float = 0.95
) -> Interval | None:
    """Student's interval, with the spread of the `resampled` estimates as the standard error."""
    if not resampled:
        return None
    mean = sum(value / len(resampled) for value in resampled)
    spread = math.hypot(*(value - mean for value in resampled)) / math.sqrt(len(resampled) - 1)
    error = spread * math.sqrt(episodes / (episodes - 1))
    margin = t_quantile(confidence, min(episodes - 1, _MAX_RESAMPLED_DEGREES)) * error
    return Interval(estimate, estimate - margin, estimate + margin)


def _within(floor: float, mean: float, low: float, high: float) -> Interval:
    return Interval(mean, max(floor, min(low, mean)), min(1.0, max(high, mean)))


def t_quantile(confidence: float, degrees: int) -> float:
    """The t with P(|T| < t) = confidence, by bisection on the angle atan(t / sqrt(degrees))."""
    low, high = 0.0, math.pi / 2
    for _ in range(48):
        angle = (low + high) / 2
        if _central_mass(angle, degrees) < confidence:
            low = angle
        else:
            high = angle
    return math.sqrt(degrees) * math.tan(low)


def _central_mass(angle: float, degrees: int) -> float:
    """P(|T| < t), which for whole degrees of freedom is a finite series in the angle's cosine."""
    cosine = math.cos(angle)
    odd = degrees % 2
    term, series = (cosine if odd else 1.0), 0.0
    for power in range(odd, degrees - 1, 2):
        series += term
        term *= cosine * cosine * (power + 1) / (power + 2)
    series *= math.sin(angle)
    return (angle + series) * 2 / math.pi if odd else series
