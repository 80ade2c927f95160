"""Rows become Trajectories and summaries. Nothing here changes the store."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, Final, TypeAlias

import zstandard
from msgspec import DecodeError

from evopolicygym._base.packing import decode
from evopolicygym._records.trajectories import BenchmarkIdentity, ToolContract, Trajectory
from evopolicygym.errors import StoreError
from evopolicygym.trajectory._fields import from_fields
from evopolicygym.trajectory._packing import from_body
from evopolicygym.trajectory._store.bodies import read_body
from evopolicygym.trajectory._store.database import Database
from evopolicygym.trajectory._summary import TrajectorySummary, from_stored

HEAD: Final = "position, trajectory_id, consumed_by, score, benchmark, tool_contract"
"""The columns that, with its body, make a trajectory."""
Head: TypeAlias = tuple[int, str, str | None, float | None, int | None, int | None]

_PAGE: Final = 256
_UNREADABLE: Final = (zstandard.ZstdError, DecodeError, ValueError, TypeError, LookupError)


class Damaged(StoreError):
    """One trajectory cannot be read, though the file can."""


class Reader:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._execute = database.execute
        self._shared = lru_cache(64)(self._read_shared)

    def find(self, trajectory_id: str) -> Head | None:
        query = f"SELECT {HEAD} FROM trajectories WHERE trajectory_id = ?"
        return next(iter(self._execute(query, (trajectory_id,))), None)

    def read(self, head: Head) -> Trajectory:
        position, trajectory_id, consumed_by, score, benchmark, tool_contract = head
        try:
            return from_body(
                *read_body(self.database, position),
                consumed_by=consumed_by,
                score=score,
                benchmark=self._shared(BenchmarkIdentity, benchmark),
                tool_contract=self._shared(ToolContract, tool_contract),
            )
        except _UNREADABLE:
            raise self._damaged(trajectory_id) from None

    def trajectories(self) -> Iterator[Trajectory]:
        return map(self.read, self._scan(HEAD))

    def summaries(self, evaluation_id: str | None) -> Iterator[TrajectorySummary]:
        columns = "position, trajectory_id, summary, consumed_by, score, benchmark"
        rows = self._scan(columns, evaluation_id)
        for _, trajectory_id, summary, consumed_by, score, benchmark in rows:
            try:
                identity = self._shared(BenchmarkIdentity, benchmark)
                found = from_stored(decode(summary), consumed_by, score, identity)
            except _UNREADABLE:
                raise self._damaged(trajectory_id) from None
            yield found

    def legible_summaries(self) -> Iterator[tuple[int, TrajectorySummary]]:
        """For a migration, which one damaged row must not stop. Each comes with its position."""
        for position, summary in self._scan("position, summary"):
            with suppress(*_UNREADABLE):
                yield position, from_stored(decode(summary), None, None, None)

    def forget_shared(self) -> None:
        """For after a transaction that failed, whose keys in `shared` will be used again."""
        self._shared.cache_clear()

    def _scan(self, columns: str, evaluation_id: str | None = None) -> Iterator[Any]:
        # A page at a time, so that no read stays open while the caller works.
        ((last,),) = self._execute("SELECT max(position) FROM trajectories")
        chosen = "?3 IS NULL" if evaluation_id is None else "evaluation_id = ?3"
        query = f"""SELECT {columns} FROM trajectories
            WHERE position > ?1 AND position <= ?2 AND {chosen}
            ORDER BY position LIMIT {_PAGE}"""
        position = 0
        while rows := self._execute(query, (position, last, evaluation_id)):
            yield from rows
            position = rows[-1][0]

    def _read_shared(self, kind: type, key: int | None) -> Any:
        if key is None:
            return None
        ((content,),) = self._execute("SELECT content FROM shared WHERE id = ?", (key,))
        return from_fields(kind, decode(content))

    def _damaged(self, trajectory_id: str) -> Damaged:
        return Damaged(f"{self.database.path}: the trajectory {trajectory_id} is damaged")
