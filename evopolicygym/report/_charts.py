"""The geometry of charts, in percent. The templates draw them, so they fit a screen of any width."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evopolicygym.report._text import number
from evopolicygym.statistics import Interval

_LARGEST = 1e300  # past this, a span overflows
_MOST_BINS = 40


class Scale:
    """Places values along an axis, in percent. Unless `exact`, it leaves a margin at both ends."""

    def __init__(
        self, values: Iterable[float], *, exact: bool = False, whole: bool = False
    ) -> None:
        known = _bounded(list(values) or [0.0])
        low, high = float(known.min()), float(known.max())
        pad = max((high - low) * 0.06, abs(high) * 1e-9, 1e-290) if high > low else abs(high) / 10
        pad = 0 if exact and high > low else pad if pad >= 1e-290 else 1
        self._low, self._high, self._is_whole = low - pad, high + pad, whole

    def at(self, value: float) -> float:
        bounded = max(-_LARGEST, min(value, _LARGEST))
        return round(100 * ((bounded - self._low) / (self._high - self._low)), 2)

    def ticks(self, most: int = 6) -> list[tuple[float, str]]:
        least = max((self._high - self._low) / most, self._is_whole)
        unit = 10.0 ** math.floor(math.log10(least))
        step = next(unit * each for each in (1, 2, 5, 10) if unit * each >= least * 0.999)
        marks = range(math.ceil(self._low / step), math.floor(self._high / step) + 1)
        return [(self.at(mark * step), number(mark * step, 12)) for mark in marks]


class Bin(NamedTuple):
    low: float
    high: float
    episodes: int
    failed: int


class Histogram(NamedTuple):
    bins: Sequence[Bin]
    across: Scale
    up: Scale


def histogram(values: Sequence[float], failed: Sequence[float]) -> Histogram:
    """`failed` are those of `values` whose Episodes failed."""
    edges = _bin_edges(_bounded(values))
    heights, lost = (np.histogram(_bounded(each), edges)[0].tolist() for each in (values, failed))
    ends = edges.tolist()
    bins = [Bin(*each) for each in zip(ends, ends[1:], heights, lost, strict=False) if each[2]]
    margin = (ends[1] - ends[0]) * (2 if len(heights) < 8 else 0.2)  # or one bar would fill it
    across = Scale(
        [ends[0] - margin, ends[-1] + margin], exact=True, whole=_is_whole(_bounded(values))
    )
    return Histogram(bins, across, Scale([0, max(heights) * 1.08], exact=True, whole=True))


class Point(NamedTuple):
    x: float
    score: float
    interval: Interval | None
    why_no_interval: str | None
    label: str
    has_failures: bool
    is_chosen: bool = False


class Curve(NamedTuple):
    points: Sequence[Point]
    across: Scale
    up: Scale
    records: Sequence[tuple[float, float]]
    """Each x at which the best score so far changed, with that score, and then the last x."""


def curve(points: Sequence[Point], end: float | None = None, best: str | None = None) -> Curve:
    """`end` is the budget. `best` is the direction in which to follow the best score so far."""
    xs = [each.x for each in points]
    across = Scale([0, end * 1.03] if end else xs, exact=bool(end), whole=True)
    up = Scale(y for each in points for y in (each.score, *(each.interval or ())))
    records: dict[float, float] = {}
    if best:
        so_far = accumulate((each.score for each in points), max if best == "maximize" else min)
        for x, score in zip(xs, so_far, strict=True):
            records.setdefault(score, x)
    steps = [(x, score) for score, x in records.items()]
    return Curve(points, across, up, [*steps, (xs[-1], steps[-1][1])] if steps else [])


def _bounded(values: ArrayLike) -> NDArray[np.float64]:
    return np.asarray(np.clip(np.asarray(values, dtype=float), -_LARGEST, _LARGEST))


def _is_whole(values: NDArray[np.float64]) -> bool:
    return bool((values == values.round()).all() and abs(values).max() < 2**50)


def _bin_edges(values: NDArray[np.float64]) -> NDArray[np.float64]:
    low, high = float(values.min()), float(values.max())
    bins = min(max(2 * math.isqrt(len(values)), 20), _MOST_BINS)
    if high - low <= max(abs(high) * 1e-9, 1e-280):
        width = max(abs(low) / 50, 1)
        return np.array([low - width / 2, low + width / 2])
    if _is_whole(values):
        # Each bin holds as many whole numbers as the next, or the bars would zigzag.
        width = math.ceil((high - low + 1) / bins)
        return low - 0.5 + width * np.arange(math.ceil((high - low + 1) / width) + 1.0)
    return np.linspace(low, high, bins + 1)
