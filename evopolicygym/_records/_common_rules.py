"""How figures that JSON cannot hold enter a record."""

from __future__ import annotations

from collections.abc import Sequence
from math import isfinite
from typing import SupportsFloat

from evopolicygym.statistics import Interval, finite_ends


def ends(interval: Sequence[float] | None) -> tuple[float, ...] | None:
    """Takes an Interval, or its two ends."""
    pair = finite_ends(interval) if isinstance(interval, Interval) else interval
    return None if pair is None else tuple(map(float, pair))


def finite_or_none(number: SupportsFloat | None) -> float | None:
    return float(number) if number is not None and isfinite(number) else None
