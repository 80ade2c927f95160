"""How far a figure from a few Episodes can be trusted. Every printed interval is made here.

a mean                 mean_interval, or task_mean_interval for (task, value) pairs
a rate                 rate_interval
a paired difference    paired_interval, or paired_rate_interval for two rates
a mean of estimates    combined_interval, of their own intervals
any other score        resampled_interval, of the score on each of `resamples`

Student's interval fails where a sample misses a rare value. So each end is found as if one more
task had been played, and had come out as far that way as is plausible: see `_upper_end`. For a rate
that is 0 or 1, and otherwise `_farthest` judges it. Where nothing shows how far scores range there
is no interval, and `why_no_interval` says so. benchmarks/intervals.py measures the coverage.
"""

from __future__ import annotations

import math
import random
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeVar

__all__ = [
    "FEWEST_TASKS",
    "Interval",
    "combined_interval",
    "finite_ends",
    "is_constant",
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
    "task_means",
    "unseen_share",
    "why_no_interval",
]

_T = TypeVar("_T")

_RATE_NAME = re.compile(r"(^|[\W_])(rate|accuracy)$|^pass[@_]", re.IGNORECASE)
_ROUNDING = 1e-13
# The simulation chose these.
FEWEST_TASKS = 5
"""With fewer tasks than this, only a rate gets an interval."""
_FEWEST_RESAMPLED_TASKS = 10
_SMALL_SAMPLE = 60
_FEWEST_FOR_AN_UNNAMED_RATE = 20  # fewer 0s and 1s may well be a count that goes higher
_LONGEST_TAIL = 3.0

_RESAMPLES = 200
# Past this, Student's t is the normal distribution to three digits, and the series grows long.
_MAX_DEGREES = 2_000


class Interval(NamedTuple):
    """An estimate, with the two ends of its confidence interval."""

    mean: float
    """The estimate itself."""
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


def task_means(values: Sequence[float], tasks: Sequence[Hashable] = ()) -> list[float]:
    """One value for each task. Without `tasks`, each value is a task's only one."""
    return [sum(each / len(group) for each in group) for group in _by_task(values, tasks)]


def is_constant(values: Sequence[float]) -> bool:
    """Whether one value or more are all the same, but for rounding."""
    return _same(min(values), max(values))


def mean_interval(
    values: Iterable[float],
    confidence: float = 0.95,
    *,
    tasks: Sequence[Hashable] = (),
    metric: str | None = None,
) -> Interval | None:
    """An interval for the mean of the values. None where `why_no_interval` gives a reason.

    `tasks` has each value's task, if any repeat: a task's values are one piece of evidence. The
    values are a rate if they lie from 0 to 1 and `metric` is a name such as `success_rate` or
    `accuracy`, or if they are twenty or more 0s and 1s, and both occur.
    """
    sample = list(values)
    return _interval(sample, tasks, confidence, (0.0, 1.0) if _is_rate(sample, metric) else None)


def task_mean_interval(
    samples: Sequence[tuple[Hashable, float]],
    confidence: float = 0.95,
    *,
    metric: str | None = None,
) -> Interval | None:
    """`mean_interval` of `(task, value)` pairs."""
    tasks = [task for task, _ in samples]
    return mean_interval((value for _, value in samples), confidence, tasks=tasks, metric=metric)


def why_no_interval(values: Sequence[float], *, tasks: Sequence[Hashable] = ()) -> str:
    """For a reader, why `mean_interval` gave None for these values."""
    if not values:
        return "the score is not known to be a mean over Episodes"
    means = task_means(values, tasks)
    noun = "Episodes" if len(means) == len(values) else "tasks"
    if len(means) < FEWEST_TASKS:
        return f"it takes {FEWEST_TASKS} {noun} or more"
    if is_constant(means):
        return (
            f"all {len(means):,} {noun} came out the same; "
            f"up to {100 * unseen_share(len(means)):.2g}% of others may differ, by any amount"
        )
    return "the scores are too large"


def unseen_share(count: int) -> float:
    """How common, at 95%, an outcome can be that none of so many tasks had."""
    return -math.expm1(math.log(0.05) / count)


def rate_interval(shares: Sequence[float], confidence: float = 0.95) -> Interval:
    """An interval for the mean of one share or more, each from 0 to 1. It is close to Clopper and
    Pearson's.
    """
    interval = _interval(shares, (), confidence, (0.0, 1.0))
    assert interval is not None
    return interval


def paired_gaps(scores: Sequence[float], references: Sequence[float]) -> list[float]:
    """Each score less its reference. Mere rounding, as of sums in another order, is no gap."""
    return [
        0.0 if _same(score, reference) else score - reference
        for score, reference in zip(scores, references, strict=True)
    ]


def paired_interval(
    scores: Sequence[float],
    references: Sequence[float],
    confidence: float = 0.95,
    *,
    tasks: Sequence[Hashable] = (),
    metric: str | None = None,
) -> Interval | None:
    """As `mean_interval`, for the mean gap on the same Episodes."""
    bounds = (-1.0, 1.0) if _is_rate([*scores, *references], metric) else None
    return _interval(paired_gaps(scores, references), tasks, confidence, bounds)


def paired_rate_interval(
    shares: Sequence[float], references: Sequence[float], confidence: float = 0.95
) -> Interval:
    """An interval for the mean gap between shares from 0 to 1 on the same tasks, one or more."""
    interval = _interval(paired_gaps(shares, references), (), confidence, (-1.0, 1.0))
    assert interval is not None
    return interval


def combined_interval(
    parts: Sequence[Interval], groups: Sequence[Hashable] = ()
) -> Interval | None:
    """An interval for the mean of one estimate or more, at the confidence of their own intervals.

    The margins on each side add as independent errors do (the method of variance estimates
    recovery), which keeps their skew. Those of one group may be correlated, and so add in full.
    """
    related, mean = _by_task(parts, groups), mean_of([part.mean for part in parts])
    below = math.hypot(*(sum(part.mean - part.low for part in group) for group in related))
    above = math.hypot(*(sum(part.high - part.mean for part in group) for group in related))
    return _finite(mean, mean - below / len(parts), mean + above / len(parts))


def resamples(episodes: Sequence[_T], tasks: Sequence[Hashable] = ()) -> Iterator[list[_T]]:
    """Draws of whole tasks with replacement, the same on every call. None from too few tasks."""
    groups, chance = _by_task(episodes, tasks), random.Random(0)
    for _ in range(_RESAMPLES if len(groups) >= _FEWEST_RESAMPLED_TASKS else 0):
        yield [each for group in chance.choices(groups, k=len(groups)) for each in group]


def resampled_interval(
    estimate: float, resampled: Sequence[float], tasks: int, confidence: float = 0.95
) -> Interval | None:
    """Student's interval, with the `resampled` estimates' spread, widened to allow for skew.

    None unless they fall on both sides of `estimate`, as those of a minimum never do.
    """
    if not resampled or not min(resampled) < estimate < max(resampled) or is_constant(resampled):
        return None
    error = math.hypot(*(each - estimate for each in resampled)) / math.sqrt(len(resampled))
    margin = _students_factor(confidence, tasks) * error * (1 + 3 / math.sqrt(tasks))
    return _finite(estimate, estimate - margin, estimate + margin)


def _same(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=_ROUNDING)


def _is_rate(values: Sequence[float], metric: str | None) -> bool:
    if metric and _RATE_NAME.search(metric):
        return all(0 <= value <= 1 for value in values)
    return len(values) >= _FEWEST_FOR_AN_UNNAMED_RATE and set(values) == {0, 1}


def _by_task(values: Sequence[_T], tasks: Sequence[Hashable]) -> list[list[_T]]:
    groups = defaultdict(list)
    for task, value in zip(tasks or range(len(values)), values, strict=True):
        groups[task].append(value)
    return list(groups.values())


def _finite(mean: float, low: float, high: float) -> Interval | None:
    return Interval(mean, low, high) if math.isfinite(high - low) else None


def _interval(
    values: Sequence[float],
    tasks: Sequence[Hashable],
    confidence: float,
    bounds: tuple[float, float] | None,
) -> Interval | None:
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must be between 0 and 1, not {confidence}")
    if not values or not all(map(math.isfinite, values)):
        return None
    mean, groups = mean_of(values), _by_task(values, tasks) if tasks else []
    means = [mean_of(group) for group in groups] or values
    count = len(means)
    if not bounds and (count < FEWEST_TASKS or is_constant(means)):
        return None
    floor, ceiling = bounds or (-_farthest([-each for each in means]), _farthest(means))
    if not math.isfinite(unit := ceiling - floor):  # in this unit, no cube overflows
        return None
    deviations = [(each - mean) / unit for each in means]
    if is_uneven := len({len(group) for group in groups}) > 1:
        deviations = _weighted(deviations, [len(group) for group in groups])
    least = 0.0
    if is_uneven or not bounds:
        error = math.hypot(*deviations) / math.sqrt(count * (count - 1))
        least = _students_factor(confidence, count) * error
    below = _upper_end([-each for each in deviations], (mean - floor) / unit, confidence)
    above = _upper_end(deviations, (ceiling - mean) / unit, confidence)
    low, high = mean - max(below, least) * unit, mean + max(above, least) * unit
    return (
        _finite(mean, max(floor, low), min(ceiling, high)) if bounds else _finite(mean, low, high)
    )


def _weighted(deviations: Sequence[float], sizes: Sequence[int]) -> list[float]:
    """Where tasks were played unequally often: how far leaving each out would move the mean."""
    total, others = sum(sizes), len(sizes) - 1
    pulls = [
        each * size * others / (total - size) for each, size in zip(deviations, sizes, strict=True)
    ]
    centre = mean_of(pulls)
    return [pull - centre for pull in pulls]


def _farthest(values: Sequence[float]) -> float:
    """The highest value to allow for, where scores have no known bound."""
    ordered, mean = sorted(values), mean_of(values)
    lowest, middle, highest = ordered[0], ordered[len(ordered) // 2], ordered[-1]
    others = sum(not _same(value, middle) for value in values)
    # The more a sample leans one way and the fewer values show it, the more of that tail is unseen.
    lean = (highest - mean) / (mean - lowest) if mean > lowest else math.inf
    stretch = min(max(lean * lean, 1.0), _LONGEST_TAIL, 1 + _SMALL_SAMPLE / max(others, 1))
    farthest = mean + stretch * (highest - mean)
    if 2 * others <= len(values):  # mostly one value, whose rare exceptions may go either way
        return max(farthest, middle + (middle - lowest))
    return farthest


def _upper_end(deviations: Sequence[float], farthest: float, confidence: float) -> float:
    """Gaffke's bound for the mean: a quantile of a randomly weighted mean that includes `farthest`.

    The weights are uniform on the simplex, so that mean's first three moments are known exactly.
    Wilson and Hilferty's formula gives the quantile of a gamma distribution that has them.
    """
    count = len(deviations) + 1
    centre = farthest / count
    spread = [each - centre for each in (*deviations, farthest)]
    deviation = math.hypot(*spread) / math.sqrt(count * (count + 1))
    if not deviation:
        return 0.0
    skew = 2 * sum((each / deviation) ** 3 for each in spread) / (count * (count + 1) * (count + 2))
    shift = _normal_quantile(confidence) - skew / 6
    step = skew * shift / 6
    return max(centre + deviation * shift * (1 + step + step * step / 3), 0.0)


def _students_factor(confidence: float, count: int) -> float:
    """Student's t, and more for a sample so small that it may hide its skew."""
    return t_quantile(confidence, min(count - 1, _MAX_DEGREES)) * (1 + _SMALL_SAMPLE / count**2)


@lru_cache
def _normal_quantile(confidence: float) -> float:
    """By bisection, since importing `statistics.NormalDist` would slow every command."""
    low, high = 0.0, 10.0
    for _ in range(48):
        middle = (low + high) / 2
        low, high = (
            (middle, high) if math.erf(middle / math.sqrt(2)) < confidence else (low, middle)
        )
    return low


@lru_cache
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
