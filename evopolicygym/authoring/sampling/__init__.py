"""Seeded values inside a space, and near misses just outside it.

Candidates are drawn from the compiler's forms of the space, and its own check has the last
word. So every result is right, even under keywords such as `not` that drawing ignores.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from random import Random
from typing import TYPE_CHECKING

from codegen import compile_space, resolve_space
from codegen.runtime import Space, Unchecked
from evopolicygym._episode.spaces import Schema
from evopolicygym.authoring.sampling._draw import Drawer, SamplingError
from evopolicygym.authoring.sampling._misses import misses
from evopolicygym.policy import PolicyValue

if TYPE_CHECKING:
    from codegen import Resolved

__all__ = ["Sampler", "SamplingError", "candidates"]

_TRIES = 200
_MOST_CANDIDATES = 200


def candidates(schema: Resolved, count: int = 32, seed: int = 0) -> Iterator[PolicyValue]:
    """Up to `count` values that are drawn from any schema's forms. They are not checked."""
    drawer = Drawer(Random(seed))
    drawer.allow_work()
    with suppress(SamplingError):
        for _ in range(count):
            yield drawer.draw(schema)


class Sampler:
    """Draws from `space`, a compiled Space or a schema. The same seed gives the same values."""

    def __init__(self, space: Space[Unchecked] | Schema, seed: int = 0) -> None:
        if isinstance(space, dict):
            space = compile_space(space)
        self._space = space
        self._schema = resolve_space(space)
        self._random = Random(seed)
        self._drawer = Drawer(self._random)

    def sample(self) -> PolicyValue:
        """A value of the space, often at one of its bounds. Raises SamplingError."""
        self._drawer.allow_work()
        for _ in range(_TRIES):
            value: PolicyValue = self._drawer.draw(self._schema)
            if (mismatch := self._space.check(value)) is None:
                return value
        assert mismatch is not None
        raise SamplingError(
            f"no value of the space was found in {_TRIES} tries ({mismatch.error()}); "
            "add `examples` to that part of the schema"
        )

    def near_misses(self, count: int = 32) -> list[PolicyValue]:
        """Up to `count` distinct PolicyValues, each one change away from a value of the space.

        A bool for a number and a tuple for a list are left out: an Environment may read those as
        the legal action that they spell, and nothing is clipped or replaced by that.
        """
        found: dict[tuple[str, int], PolicyValue] = {}
        for _ in range(8):
            for miss in islice(misses(self._schema, self.sample()), _MOST_CANDIDATES):
                if not self._space.is_valid(miss):
                    found.setdefault((repr(miss), hash(getattr(miss, "data", 0))), miss)
        values = list(found.values())
        return values if len(values) <= count else self._random.sample(values, count)
