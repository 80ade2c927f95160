"""Sequences that move to the disk when they grow large, so that no Episode must fit in memory.

A Pager collects items. While they are few it is a list. Past `HELD_BYTES` it writes them out in
chunks, and what it then gives is a Paged: a sequence that reads one chunk at a time. Chunks lie in
temporary files that have no name, so the system frees them however the process ends.
"""

from __future__ import annotations

import os
import pickle
import threading
import weakref
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, pairwise
from operator import eq
from typing import Any, Final, Generic, TypeVar, overload

from evopolicygym._base.packing import encode

_T = TypeVar("_T")
_R = TypeVar("_R")

HELD_BYTES: Final = 16 * 2**20
CHUNK_BYTES: Final = 2**20
_FILE_BYTES: Final = 256 * 2**20
_ITEM_BYTES: Final = 256  # what the objects around a step's values take
_LONGEST_STRIDE: Final = 32


class _File:
    """Many sequences share one, since a process may have only so many files open."""

    latest: Callable[[], _File | None] = staticmethod(lambda: None)

    def __init__(self) -> None:
        import tempfile

        with tempfile.TemporaryFile() as file:
            self.descriptor = os.dup(file.fileno())
        weakref.finalize(self, os.close, self.descriptor).atexit = False
        self.owner, self.size, self.lock = os.getpid(), 0, threading.Lock()
        _File.latest = weakref.ref(self)


class Chunk:
    """Bytes on the disk, for as long as this object lives."""

    __slots__ = ("_file", "_offset", "_size")

    def __init__(self, content: bytes | memoryview) -> None:
        file = _File.latest()
        if file is None or file.owner != os.getpid() or file.size > _FILE_BYTES:
            file = _File()
        self._file, self._size = file, len(content)
        with file.lock:
            self._offset, file.size = file.size, file.size + self._size
        rest = memoryview(content)
        while rest:
            offset = self._offset + self._size - len(rest)
            rest = rest[os.pwrite(file.descriptor, rest, offset) :]

    @classmethod
    def of(cls, items: Sequence[object]) -> Chunk:
        return cls(pickle.dumps(items, pickle.HIGHEST_PROTOCOL))

    def read(self) -> bytes:
        return os.pread(self._file.descriptor, self._size, self._offset)

    def __reduce__(self) -> tuple[type[Chunk], tuple[bytes]]:
        return Chunk, (self.read(),)


class Paged(Sequence[_T]):
    """Stands for a tuple that is on the disk. A slice of it is a tuple, and so is in memory."""

    def __init__(
        self,
        chunks: Sequence[Chunk],
        ends: Sequence[int],
        decode: Callable[[bytes], Sequence[_T]] = pickle.loads,
    ) -> None:
        self.ends = tuple(ends)
        """For each chunk, the number of items in it and before it."""
        self._chunks, self._decode = tuple(chunks), decode
        self._latest: tuple[int, Sequence[_T]] = -1, ()

    def __len__(self) -> int:
        return self.ends[-1]

    @overload
    def __getitem__(self, index: int) -> _T: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[_T, ...]: ...
    def __getitem__(self, index: int | slice) -> _T | tuple[_T, ...]:
        chosen = range(len(self))[index]
        return self._item(chosen) if isinstance(chosen, int) else tuple(map(self._item, chosen))

    def __iter__(self) -> Iterator[_T]:
        return chain.from_iterable(self._decode(chunk.read()) for chunk in self._chunks)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, tuple | Paged):
            return NotImplemented
        return len(self) == len(other) and all(map(eq, self, other))

    def __add__(self, other: tuple[_T, ...]) -> tuple[_T, ...]:
        return (*self, *other)

    def __radd__(self, other: tuple[_T, ...]) -> tuple[_T, ...]:
        return (*other, *self)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Paged, (self._chunks, self.ends, self._decode)

    def __repr__(self) -> str:
        return f"<{len(self)} items on the disk>"

    def view(self, part: Callable[[_T], _R]) -> Paged[_R]:
        """One part of each item, from the same chunks."""
        return Paged(self._chunks, self.ends, lambda chunk: list(map(part, self._decode(chunk))))

    def _item(self, index: int) -> _T:
        number, latest = bisect_right(self.ends, index), self._latest
        if latest[0] != number:
            latest = self._latest = number, self._decode(self._chunks[number].read())
        return latest[1][index - self.ends[number]]


def spans(*sequences: Sequence[object]) -> list[slice]:
    """Slices that cover sequences of one length, and take no more than a chunk of any."""
    ends = {end for each in sequences if type(each) is Paged for end in each.ends}
    return [slice(*pair) for pair in pairwise([0, *sorted(ends | {len(sequences[0])})])]


class Pager(Generic[_T]):
    """Collects items. `bulk` gives the PolicyValues of one that may be large."""

    def __init__(self, bulk: Callable[[_T], object]) -> None:
        self.latest: list[_T] = []
        """The items that are still in memory, which the last one always is."""
        self._bulk = bulk
        self._chunks: list[Chunk] = []
        self._ends: list[int] = []
        self._cuts: list[int] = []  # where `latest` will be cut into chunks
        self._written = self._weighed = self._bytes = self._bytes_at_cut = 0
        self._due = 1

    def append(self, item: _T) -> None:
        if len(self.latest) >= self._due:
            self._weigh()
        self.latest.append(item)

    def __len__(self) -> int:
        return self._written + len(self.latest)

    def contents(self) -> Sequence[_T]:
        if not self._chunks:
            return tuple(self.latest)
        return Paged([*self._chunks, Chunk.of(self.latest)], [*self._ends, len(self)])

    def _weigh(self) -> None:
        """Several small items at a time, since this is on the per-step path."""
        latest = self.latest
        fresh: list[Any] = list(map(self._bulk, latest[self._weighed :]))
        try:
            size = len(encode(fresh)) + _ITEM_BYTES * len(fresh)
        except UnicodeEncodeError:  # private metrics may hold such text
            size = len(pickle.dumps(fresh)) + _ITEM_BYTES * len(fresh)
        self._bytes += size
        if self._bytes - self._bytes_at_cut >= CHUNK_BYTES:
            self._bytes_at_cut = self._bytes
            self._cuts.append(len(latest))
            if self._bytes > HELD_BYTES:
                for start, stop in pairwise([0, *self._cuts]):
                    self._chunks.append(Chunk.of(latest[start:stop]))
                    self._ends.append(self._written + stop)
                self._written += len(latest)
                self._cuts.clear()
                latest.clear()
        self._weighed = len(latest)
        self._due = len(latest) + min(CHUNK_BYTES * len(fresh) // size + 1, _LONGEST_STRIDE)
