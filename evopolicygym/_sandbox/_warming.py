"""What some libraries leave until their first use, done once in the template instead.

None of this starts a thread or changes a result.
"""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module


def _numba() -> None:
    """Its first compilation loads all its type rules and much of LLVM."""
    numba = import_module("numba")
    numba.njit(lambda values: values[0] + 1.0)(import_module("numpy").zeros(1))


WARM_UPS: dict[str, Callable[[], None]] = {"numba": _numba}
