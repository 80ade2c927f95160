"""How figures that JSON cannot hold enter a record."""

from __future__ import annotations

from collections.abc import Sequence
from math import isfinite
from pathlib import Path
from typing import SupportsFloat

from codegen.runtime import ValidationError, to_real
from evopolicygym.statistics import Interval, finite_ends


def ends(interval: Sequence[float] | None) -> tuple[float, ...] | None:
    """Takes an Interval, or its two ends."""
    pair = finite_ends(interval) if isinstance(interval, Interval) else interval
    return None if pair is None else tuple(map(to_real, pair))


def path_from_json(text: object) -> Path:
    if not (isinstance(text, str) and text):
        raise ValidationError("", "a path", text)
    return Path(text)


def finite_or_none(number: SupportsFloat | None) -> float | None:
    return float(number) if number is not None and isfinite(number) else None
