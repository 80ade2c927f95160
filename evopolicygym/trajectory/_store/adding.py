"""Trajectories become rows, and a second record under one id is merged with the first."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache, partial
from typing import Final, Literal, NamedTuple

import attrs

from evopolicygym._records.trajectories import BenchmarkIdentity, ToolContract, Trajectory
from evopolicygym.errors import InputError
from evopolicygym.trajectory._admission import standing
from evopolicygym.trajectory._fields import to_fields
from evopolicygym.trajectory._packing import LastResult, Packed, encode, evidence_digest, pack
from evopolicygym.trajectory._records import with_private_fields
from evopolicygym.trajectory._store import pools
from evopolicygym.trajectory._store.bodies import write_body
from evopolicygym.trajectory._store.reading import Reader
from evopolicygym.trajectory._summary import summarize, to_stored

_PLAYED: Final = (
    *("action", "action_mask", "observation"),
    *("token_ids", "logprobs", "context_token_ids", "context_restarts"),
)
# `nullif`, because sqlite3 looks for an adapter for every None that it binds.
_INSERT: Final = f"""INSERT INTO trajectories (
        cohort, pool, position, trajectory_id, environment_version, policy_version, standing,
        consumed_by, reward, score, evaluation_id, benchmark, tool_contract, summary
    ) VALUES (?1, {pools.ID_OF_POOL}, nullif(?, 0), ?, ?, ?, ?, nullif(?, ''), ?, ?, ?, ?, ?, ?)
    ON CONFLICT (trajectory_id) DO NOTHING"""


class Added(NamedTuple):
    """What `Store.add` did with the trajectories that it was given."""

    added: int = 0
    updated: int = 0
    """Those that were there, and have now been rewarded or consumed."""
    duplicates: int = 0


def add_all(reader: Reader, samples: Iterable[Packed]) -> Added:
    with reader.database.transaction():
        writer = _Writer(reader)
        try:
            outcomes = Counter[str](map(writer.add, samples))
        finally:
            reader.forget_shared()
        pools.count(reader.database, writer.inserted)
    return Added(**outcomes)


class _Writer:
    """Adds trajectories within one transaction."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._database = reader.database
        self._execute = reader.database.execute
        self.inserted: Counter[tuple[int, str]] = Counter()
        self._benchmark_key = LastResult(self._share)
        self._contract_key = LastResult(self._share)
        self._cohort = lru_cache(1024)(partial(pools.cohort_id, reader.database))

    def add(self, packed: Packed) -> Literal["added", "updated", "duplicates"]:
        if self._insert(None, packed):
            return "added"
        trajectory = packed.trajectory
        head = self._reader.find(trajectory.trajectory_id)
        assert head is not None
        stored = self._reader.read(head)
        merged = _merge(stored, trajectory)
        if merged is stored:
            return "duplicates"
        position = head[0]
        pools.withdraw(self._database, [position], "reward_not_ready")
        query = "SELECT cohort, standing FROM trajectories WHERE position = ?"
        self.inserted.subtract(self._execute(query, (position,)))
        for table in ("chunks", "bodies", "trajectories"):
            self._execute(f"DELETE FROM {table} WHERE position = ?", (position,))
        self._insert(position, packed if merged is trajectory else pack(merged))
        return "updated"

    def _insert(self, position: int | None, packed: Packed) -> bool:
        """Returns False if the id is taken."""
        trajectory, _, is_intact = packed
        reason = standing(trajectory, is_seal_checked=is_intact)
        versions = trajectory.environment_version, trajectory.policy_version
        cohort = self._cohort(*versions, trajectory.split)
        task_id, reward, score = None, None, trajectory.score
        if reason == "ok":
            task_id, reward = trajectory.task_id, pools.comparable_return(trajectory)
        position = self._database.insert(
            _INSERT,
            (
                cohort,
                task_id,
                position or 0,
                trajectory.trajectory_id,
                *versions,
                reason,
                trajectory.consumed_by or "",
                reward,
                score,
                trajectory.evaluation_id,
                self._benchmark_key(trajectory.benchmark),
                self._contract_key(trajectory.tool_contract),
                encode(to_stored(summarize(trajectory))),
            ),
        )
        if position is None:
            return False
        self.inserted[cohort, reason] += 1
        if task_id is not None:
            pools.join(self._database, (cohort, task_id, position, reward, score))
        write_body(self._database, position, packed)
        return True

    def _share(self, part: BenchmarkIdentity | ToolContract | None) -> int | None:
        if part is None:
            return None
        content = (encode(to_fields(part)),)
        self._execute("INSERT OR IGNORE INTO shared (content) VALUES (?)", content)
        return int(self._execute("SELECT id FROM shared WHERE content = ?", content)[0][0])


def _merge(stored: Trajectory, given: Trajectory) -> Trajectory:
    """The later of two states of one trajectory. A consumed one never becomes unconsumed."""
    name = stored.trajectory_id
    if evidence_digest(stored) != evidence_digest(given):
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
    """Whether `first` is `second` as it was before a verifier or a judge had run."""

    def played(trajectory: Trajectory) -> object:
        origin = trajectory.task_id, trajectory.environment_version, trajectory.policy_version
        return origin, trajectory.initial_state, *map(trajectory.transitions.column, _PLAYED)

    is_unrewarded = first.reward_status == "pending" != second.reward_status
    is_unjudged = first.judgement is None and second.judgement is not None
    return (
        (is_unrewarded or is_unjudged)
        and first.consumed_by is None
        and played(first) == played(second)
    )
