"""A simulator that is kept from one Episode for the next, where the file says `reuse`."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import gymnasium


class Spare:
    """Holds one at most, and never one that is in use. Threads may share it."""

    def __init__(self) -> None:
        self._idle: list[gymnasium.Env[Any, Any]] = []

    def __reduce__(self) -> tuple[object, ...]:
        return Spare, ()  # a copy of the Benchmark makes its own

    def take(self) -> gymnasium.Env[Any, Any] | None:
        with suppress(IndexError):
            return self._idle.pop()
        return None

    def keep(self, env: gymnasium.Env[Any, Any]) -> None:
        earlier = self.take()
        self._idle.append(env)
        if earlier is not None:
            earlier.close()
