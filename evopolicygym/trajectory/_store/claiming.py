"""An update takes its batch."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import Final

import attrs

from evopolicygym._records.trajectories import Trajectory
from evopolicygym.trajectory._admission import Reason, Window
from evopolicygym.trajectory._store.database import Database
from evopolicygym.trajectory._store.reading import HEAD, Damaged, Head, Reader

_LARGEST: Final = 2**63 - 1
_BATCH: Final = "FROM trajectories WHERE consumed_by = ? AND standing = 'already_consumed'"
_CONSUME: Final = """UPDATE trajectories SET standing = 'already_consumed', consumed_by = ?
    WHERE position IN (
        SELECT position FROM trajectories INDEXED BY claimable
        WHERE standing = 'ok' AND environment_version = ? AND policy_version BETWEEN ? AND ?
        ORDER BY policy_version, position LIMIT ?
    )"""
_SET_ASIDE: Final = """UPDATE trajectories
    SET standing = 'invalid_action_evidence', consumed_by = NULL WHERE position = ?"""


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


def claim_batch(reader: Reader, update_id: str, window: Window, limit: int) -> Claim:
    database = reader.database
    with database.transaction():
        earlier = tuple(map(reader.read, _batch(database, update_id)))
        batch = earlier or _consume(reader, update_id, window, limit)
        reasons = _tally(database, window, update_id)
    remaining = reasons.pop("ok", 0)
    return Claim(update_id, batch, bool(earlier), dict(reasons), remaining)


def _batch(database: Database, update_id: str) -> list[Head]:
    query = f"SELECT {HEAD} {_BATCH} ORDER BY policy_version, position"
    return database.execute(query, (update_id,))


def _consume(reader: Reader, update_id: str, window: Window, limit: int) -> tuple[Trajectory, ...]:
    """Read before the commit, so that nothing is consumed that the update cannot be given."""
    database = reader.database
    oldest = max(window.policy_version - window.max_policy_lag, 0)
    read: list[Trajectory] = []
    while True:
        numbers = [min(n, _LARGEST) for n in (oldest, window.policy_version, limit - len(read))]
        database.execute(_CONSUME, (update_id, window.environment_version, *numbers))
        heads = _batch(database, update_id)
        for head in heads[len(read) :]:
            try:
                read.append(reader.read(head))
            except Damaged:
                database.execute(_SET_ASIDE, head[:1])
        if len(read) == len(heads):
            return tuple(read)


def _tally(database: Database, window: Window, update_id: str) -> Counter[Reason]:
    """Count the trajectories outside the update's batch, by their reason."""
    reasons: Counter[Reason] = Counter()
    for environment_version, policy_version, reason, count in database.execute(
        f"""SELECT environment_version, policy_version, standing, count FROM tallies WHERE count > 0
        UNION ALL
        SELECT environment_version, policy_version, standing, -count(*) {_BATCH} GROUP BY 1, 2""",
        (update_id,),
    ):
        reasons[window.objection(environment_version, policy_version) or reason] += count
    return +reasons
