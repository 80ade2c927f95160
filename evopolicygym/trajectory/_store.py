"""Trajectories in one SQLite file, each of which goes to exactly one update."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Final, Literal, NamedTuple, Self, TypeAlias

import attrs
import zstandard
from msgspec import DecodeError

from evopolicygym._records.trajectories import BenchmarkIdentity, ToolContract, Trajectory
from evopolicygym.errors import InputError, StoreError
from evopolicygym.trajectory import _packing
from evopolicygym.trajectory._admission import Reason, Window, standing
from evopolicygym.trajectory._database import ADD_TO_TALLY, Database
from evopolicygym.trajectory._records import AnyTrajectory, several, typed, with_private_fields
from evopolicygym.trajectory._summary import TrajectorySummary, summarize

_Outcome: TypeAlias = Literal["added", "updated", "duplicates"]

_PAGE: Final = 256
_SMALL: Final = 2048  # bytes; below this, building a Huffman table takes longer than all the rest
_LARGEST: Final = 2**63 - 1
_HEAD: Final = "position, trajectory_id, consumed_by, score, benchmark, tool_contract"
_PLAYED: Final = (
    *("action", "action_mask", "observation"),
    *("token_ids", "logprobs", "context_token_ids", "context_restarts"),
)
_UNREADABLE: Final = (zstandard.ZstdError, DecodeError, ValueError, TypeError, LookupError)


class _Damaged(StoreError):
    """One trajectory cannot be read, though the file can."""


class Added(NamedTuple):
    """What `Store.add` did with the trajectories that it was given."""

    added: int = 0
    updated: int = 0
    """Those that were there, and have now been rewarded or consumed."""
    duplicates: int = 0


@attrs.frozen
class Claim:
    """The batch of one update."""

    update_id: str
    trajectories: tuple[Trajectory, ...]
    resumed: bool
    """The update had claimed this batch before."""
    passed_over: Mapping[Reason, int]
    """How many of the store's other trajectories are ineligible, by reason."""
    remaining: int
    """How many eligible trajectories are left."""


class Store:
    """A file of trajectories that any number of threads and processes may use at once.

    Each change is one transaction, on the disk before the call returns. Open a Store in the
    process that uses it. Raises InputError for a file that is no store or is of a newer format,
    and StoreError where SQLite fails.
    """

    def __init__(self, path: str | os.PathLike[str], *, create: bool = False) -> None:
        self.path = Path(path)
        self._database = Database(self.path, create=create)
        self._execute = self._database.execute
        self._shared = lru_cache(64)(self._read_shared)

    def add(self, trajectories: Iterable[AnyTrajectory]) -> Added:
        """Add all of the trajectories or, on any error, none. They are read one at a time.

        One whose id is there already is kept once; it may bring the rewards that were pending, or
        the news that it was consumed. Any other difference under one id raises InputError.
        """
        return add_packed(self, map(_packing.pack, map(typed, several(trajectories))))

    def claim(
        self,
        update_id: str,
        *,
        environment_version: str,
        policy_version: int,
        max_policy_lag: int = 0,
        limit: int,
    ) -> Claim:
        """Admit up to `limit` trajectories and mark them consumed by the update, in one step.

        The oldest policy version goes first, so that slow rollouts are used before they go stale.
        An update that has a batch gets that batch again, whatever the other arguments are. One
        that found nothing has no batch, and may ask again. A trajectory that was damaged on the
        disk is passed over as `invalid_action_evidence`.
        """
        window = Window(environment_version, policy_version, max_policy_lag)
        for name, text in (("update id", update_id), ("environment version", environment_version)):
            if type(text) is not str or not text:
                raise InputError(f"the {name} must be some text, not {text!r}")
        if type(limit) is not int or limit < 1:
            raise InputError(f"limit must be a positive integer, not {limit!r}")
        with self._database.transaction():
            earlier = tuple(map(self._read, self._batch(update_id)))
            batch = earlier or self._consume(update_id, window, limit)
            reasons = self._tally(window, update_id)
        remaining = reasons.pop("ok", 0)
        return Claim(update_id, batch, bool(earlier), dict(reasons), remaining)

    def summaries(self) -> Iterator[TrajectorySummary]:
        """A summary of each trajectory, in the order of adding. No steps are read."""
        columns = "position, trajectory_id, summary, consumed_by, score, benchmark"
        for _, trajectory_id, summary, *changing, benchmark in self._scan(columns):
            try:
                identity = self._shared(BenchmarkIdentity, benchmark)
                found = TrajectorySummary._make((*_packing.decode(summary), *changing, identity))
            except _UNREADABLE:
                raise self._damaged(trajectory_id) from None
            yield found

    def ids_of(self, evaluation_id: str) -> list[str]:
        """The ids of one evaluation's trajectories, in the order of adding."""
        query = "SELECT trajectory_id FROM trajectories WHERE evaluation_id = ? ORDER BY position"
        return [name for (name,) in self._execute(query, (evaluation_id,))]

    def set_scores(self, scores: Iterable[tuple[str, float]]) -> None:
        """Say, by id, what trajectories counted for in their Benchmark's score."""
        with self._database.transaction():
            query = "UPDATE trajectories SET score = ? WHERE trajectory_id = ?"
            for trajectory_id, score in scores:
                self._execute(query, (score, trajectory_id))

    def __iter__(self) -> Iterator[Trajectory]:
        """The trajectories that are there now, in the order of adding, one at a time."""
        return map(self._read, self._scan(_HEAD))

    def __len__(self) -> int:
        return int(self._execute("SELECT total(count) FROM tallies")[0][0])

    def __getitem__(self, trajectory_id: str) -> Trajectory:
        for row in self._find(trajectory_id):
            return self._read(row)
        raise KeyError(trajectory_id)

    def __contains__(self, trajectory_id: str) -> bool:
        return bool(self._find(trajectory_id))

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _consume(self, update_id: str, window: Window, limit: int) -> tuple[Trajectory, ...]:
        """Read before the commit, so that nothing is consumed that the update cannot be given."""
        oldest = max(window.policy_version - window.max_policy_lag, 0)
        versions = [min(number, _LARGEST) for number in (oldest, window.policy_version)]
        read: list[Trajectory] = []
        while True:
            self._execute(
                """UPDATE trajectories SET standing = 'already_consumed', consumed_by = ?
                WHERE position IN (
                    SELECT position FROM trajectories INDEXED BY claimable
                    WHERE standing = 'ok' AND environment_version = ?
                        AND policy_version BETWEEN ? AND ?
                    ORDER BY policy_version, position LIMIT ?
                )""",
                (
                    update_id,
                    window.environment_version,
                    *versions,
                    min(limit - len(read), _LARGEST),
                ),
            )
            heads = self._batch(update_id)
            for head in heads[len(read) :]:
                try:
                    read.append(self._read(head))
                except _Damaged:
                    self._execute(
                        """UPDATE trajectories SET standing = 'invalid_action_evidence',
                        consumed_by = NULL WHERE position = ?""",
                        head[:1],
                    )
            if len(read) == len(heads):
                return tuple(read)

    def _batch(self, update_id: str) -> list[Any]:
        return self._execute(
            f"""SELECT {_HEAD} FROM trajectories
            WHERE consumed_by = ? AND standing = 'already_consumed'
            ORDER BY policy_version, position""",
            (update_id,),
        )

    def _tally(self, window: Window, update_id: str) -> Counter[Reason]:
        """Count the trajectories outside the update's batch, by their reason."""
        reasons: Counter[Reason] = Counter()
        for environment_version, policy_version, reason, count in self._execute(
            """SELECT * FROM tallies WHERE count > 0 UNION ALL
            SELECT environment_version, policy_version, standing, -count(*) FROM trajectories
            WHERE consumed_by = ? AND standing = 'already_consumed' GROUP BY 1, 2""",
            (update_id,),
        ):
            reasons[window.objection(environment_version, policy_version) or reason] += count
        return +reasons

    def _find(self, trajectory_id: str) -> list[Any]:
        query = f"SELECT {_HEAD} FROM trajectories WHERE trajectory_id = ?"
        return self._execute(query, (trajectory_id,))

    def _scan(self, columns: str) -> Iterator[Any]:
        # A page at a time, so that no read stays open while the caller works.
        ((last,),) = self._execute("SELECT max(position) FROM trajectories")
        query = f"""SELECT {columns} FROM trajectories WHERE position > ? AND position <= ?
            ORDER BY position LIMIT {_PAGE}"""
        position = 0
        while rows := self._execute(query, (position, last)):
            yield from rows
            position = rows[-1][0]

    def _read(self, head: Sequence[Any]) -> Trajectory:
        position, trajectory_id, consumed_by, score, benchmark, tool_contract = head
        try:
            ((body,),) = self._execute("SELECT body FROM bodies WHERE position = ?", (position,))
            return _packing.from_body(
                _packing.decode(zstandard.decompress(body)),
                consumed_by=consumed_by,
                score=score,
                benchmark=self._shared(BenchmarkIdentity, benchmark),
                tool_contract=self._shared(ToolContract, tool_contract),
            )
        except _UNREADABLE:
            raise self._damaged(trajectory_id) from None

    def _damaged(self, trajectory_id: str) -> _Damaged:
        return _Damaged(f"{self.path}: the trajectory {trajectory_id} is damaged")

    def _read_shared(self, kind: type, key: int | None) -> Any:
        if key is None:
            return None
        ((content,),) = self._execute("SELECT content FROM shared WHERE id = ?", (key,))
        return kind(**_packing.decode(content))


def add_packed(store: Store, samples: Iterable[_packing.Packed]) -> Added:
    with store._database.transaction():
        writer = _Writer(store)
        try:
            outcomes = Counter[str](map(writer.add, samples))
        finally:
            store._shared.cache_clear()  # the keys of a transaction that fails are used again
        for key, count in writer.inserted.items():
            store._execute(ADD_TO_TALLY, (*key, count))
    return Added(**outcomes)


class _Writer:
    """Adds trajectories within one transaction."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._execute = store._execute
        self.inserted: Counter[tuple[str, int, Reason]] = Counter()
        self._thorough, self._quick = (
            zstandard.ZstdCompressor(level=level, write_checksum=True) for level in (1, -1)
        )
        self._benchmark_key = _packing.LastResult(self._share)
        self._contract_key = _packing.LastResult(self._share)

    def add(self, packed: _packing.Packed) -> _Outcome:
        if self._insert(None, packed):
            return "added"
        trajectory = packed.trajectory
        rows = self._store._find(trajectory.trajectory_id)
        stored = self._store._read(rows[0])
        merged = _merge(stored, trajectory)
        if merged is stored:
            return "duplicates"
        position = rows[0][0]
        self._execute("DELETE FROM bodies WHERE position = ?", (position,))
        self._execute("DELETE FROM trajectories WHERE position = ?", (position,))
        self._insert(position, _packing.pack(merged))
        return "updated"

    def _insert(self, position: int | None, packed: _packing.Packed) -> bool:
        """Returns False if the id is taken."""
        trajectory, body, is_intact = packed
        reason = standing(trajectory, is_seal_checked=is_intact)
        key = trajectory.environment_version, trajectory.policy_version, reason
        is_new = self._store._database.changes_anything(
            """INSERT INTO trajectories VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
            ON CONFLICT (trajectory_id) DO NOTHING""",
            (
                position,
                trajectory.trajectory_id,
                *key,
                trajectory.consumed_by,
                trajectory.score,
                trajectory.evaluation_id,
                self._benchmark_key(trajectory.benchmark),
                self._contract_key(trajectory.tool_contract),
                _packing.encode(summarize(trajectory)[:-3]),
            ),
        )
        if is_new:
            self.inserted[key] += 1
            encoded = _packing.encode(body)
            compressed = (self._quick if len(encoded) < _SMALL else self._thorough).compress(
                encoded
            )
            self._execute("INSERT INTO bodies VALUES (last_insert_rowid(), ?)", (compressed,))
        return is_new

    def _share(self, part: BenchmarkIdentity | ToolContract | None) -> int | None:
        if part is None:
            return None
        content = (_packing.encode(_packing.fields_of(part)),)
        self._execute("INSERT OR IGNORE INTO shared (content) VALUES (?)", content)
        return int(self._execute("SELECT id FROM shared WHERE content = ?", content)[0][0])


def _merge(stored: Trajectory, given: Trajectory) -> Trajectory:
    """The later of two states of one trajectory. A consumed one never becomes unconsumed."""
    name = stored.trajectory_id
    if _packing.evidence_digest(stored) != _packing.evidence_digest(given):
        if _is_earlier(stored, given):
            return with_private_fields(given, stored)
        if _is_earlier(given, stored):
            return stored
        raise InputError(
            f"a different trajectory has the id {name!r} already; each sample needs its own"
        )
    if given.consumed_by in (None, stored.consumed_by):
        return stored
    if stored.consumed_by is not None:
        raise InputError(
            f"{name!r} was consumed by {stored.consumed_by!r}, not by {given.consumed_by!r}"
        )
    return attrs.evolve(stored, consumed_by=given.consumed_by)


def _is_earlier(first: Trajectory, second: Trajectory) -> bool:
    """Whether `first` is `second` as it was before a verifier had run."""

    def played(trajectory: Trajectory) -> object:
        origin = trajectory.task_id, trajectory.environment_version, trajectory.policy_version
        return origin, trajectory.initial_state, *map(trajectory.transitions.column, _PLAYED)

    return (
        first.reward_status == "pending" != second.reward_status
        and first.consumed_by is None
        and played(first) == played(second)
    )
