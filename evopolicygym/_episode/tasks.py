"""Which tasks a plan plays, and which Episodes are of one task."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterator, Sequence
from operator import eq
from random import Random
from typing import Final, TypeVar, overload

from evopolicygym._base.hashing import Hasher
from evopolicygym._episode.rules import FileBenchmark
from evopolicygym._records import EpisodeSpec

_T = TypeVar("_T")

_MOST_HELD: Final = 4096
_CHUNK: Final = 256


def has_tasks(benchmark: object) -> bool:
    """Whether its scenarios are tasks from files."""
    return isinstance(benchmark, FileBenchmark) and bool(benchmark.contract.tasks)


def task_identity(domain: str, episode: EpisodeSpec, *, is_from_file: bool) -> Hasher:
    """A task from a file is the same whatever its seed. Otherwise the seed is part of the task."""
    seed = 0 if is_from_file else episode.environment_seed
    return Hasher(domain).number(seed).value(episode.scenario)


def sample(size: int, count: int, seed: int) -> Sequence[int]:
    """The first `count` places of a shuffle of `range(size)`, or all of them.

    It is Fisher and Yates's, stopped early, so a longer sample starts with the shorter.
    """
    chance, count = Random(seed).random, min(count, size)  # `random` alone is stable across Pythons
    order = array("L", range(size)) if 16 * count > size else _Unmoved()
    for place in range(count):
        other = place + int(chance() * (size - place))
        order[place], order[other] = order[other], order[place]
    return array("L", map(order.__getitem__, range(count)))


class _Unmoved(dict[int, int]):
    def __missing__(self, place: int) -> int:
        return place


def computed(length: int, items: Callable[[range], Sequence[_T]]) -> Sequence[_T]:
    """The sequence whose items at some places `items` gives. A short one is a tuple."""
    return tuple(items(range(length))) if length <= _MOST_HELD else Computed(length, items)


class Computed(Sequence[_T]):
    """A long plan, whose Episodes are read when they are due. A slice of it is a tuple."""

    def __init__(self, length: int, items: Callable[[range], Sequence[_T]]) -> None:
        self._places = range(length)
        self._items = items

    def __len__(self) -> int:
        return len(self._places)

    @overload
    def __getitem__(self, index: int) -> _T: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[_T]: ...
    def __getitem__(self, index: int | slice) -> _T | Sequence[_T]:
        places = self._places[index]
        if isinstance(places, int):
            return self._items(range(places, places + 1))[0]
        return tuple(self._items(places))

    def __iter__(self) -> Iterator[_T]:
        for start in self._places[::_CHUNK]:
            yield from self[start : start + _CHUNK]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Computed | tuple):
            return NotImplemented
        return len(self) == len(other) and all(map(eq, self, other))

    def __repr__(self) -> str:
        return f"<a plan of {len(self):,} Episodes>"
