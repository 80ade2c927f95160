"""How far a mean over a few Episodes can be trusted."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

__all__ = ["Interval", "finite_ends", "mean_interval", "t_quantile"]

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


def mean_interval(values: Iterable[float], confidence: float = 0.95) -> Interval | None:
    """Student's t interval for the mean of independent values; None for fewer than two."""
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must be between 0 and 1, not {confidence}")
    sample = list(values)
    count = len(sample)
    if count < 2:
        return None
    if min(sample) == max(sample):
        return Interval(sample[0], sample[0], sample[0])
    mean = math.fsum(value / count for value in sample)
    error = math.hypot(*(value - mean for value in sample)) / math.sqrt(count * (count - 1))
    margin = t_quantile(confidence, min(count - 1, _MAX_DEGREES)) * error
    return Interval(mean, mean - margin, mean + margin)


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
