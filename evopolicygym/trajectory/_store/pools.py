"""The running accounts that let a claim find its batch, and count the rest, without a scan.

A *cohort* is an environment version, a policy version and a split. A *pool* is the claimable samples
of one task in one cohort. Its row has their number, the position of the `oldest`, and for their
returns and their scores both one of the values and whether any other differs. A missing score
differs from nothing. Every function here is for use within a transaction.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Final

from evopolicygym._records.trajectories import Trajectory
from evopolicygym.trajectory._admission import Reason
from evopolicygym.trajectory._selection import TRAIN, RewardKind, reward_of
from evopolicygym.trajectory._store.database import Database

ID_OF_POOL: Final = """CASE WHEN ?2 IS NOT NULL THEN ifnull(
        (SELECT id FROM pools WHERE cohort = ?1 AND task_id = ?2),
        (SELECT ifnull(max(id), 0) + 1 FROM pools)
    ) END"""
"""The id that the pool of a cohort and a task has, or that `join` is about to give it."""

# Two statements, since one that may fire a trigger copies each page that it touches to a journal.
_FOUND: Final = """INSERT OR IGNORE INTO pools (cohort, task_id, size, oldest, reward, score)
    VALUES (?, ?, 1, ?, ?, ?)"""
_GROW: Final = """UPDATE pools SET
        size = size + 1,
        oldest = min(ifnull(oldest, ?3), ?3),
        reward = ifnull(reward, ?4),
        score = ifnull(score, ?5),
        rewards_vary = rewards_vary OR ifnull(reward != ?4, 0),
        scores_vary = scores_vary OR ifnull(score != ?5, 0)
    WHERE cohort = ?1 AND task_id = ?2"""
_PAGE: Final = 64
_DIGITS: Final = 10
_MEMBERS: Final = "FROM trajectories INDEXED BY members WHERE pool = ?1 AND standing = 'ok'"
# Each search stops at its first find, and none is made for what is known to be missing or equal.
_ANY: Final = f"(SELECT {{0}} {_MEMBERS} AND {{0}} IS NOT NULL)"
_REVIEW: Final = f"""{{0}} = CASE WHEN {{0}} IS NOT NULL THEN {_ANY} END,
    {{0}}s_vary = CASE WHEN {{0}}s_vary THEN EXISTS (SELECT 1 {_MEMBERS} AND {{0}} != {_ANY})
        ELSE 0 END"""
_SHRINK: Final = f"""UPDATE pools SET size = size - ?2, oldest = (SELECT min(position) {_MEMBERS}),
    {_REVIEW.format("reward")}, {_REVIEW.format("score")} WHERE id = ?1"""


def comparable_return(trajectory: Trajectory) -> float | None:
    """Rounded, so that the order in which rewards were added up makes no difference."""
    total = reward_of(trajectory, "return")
    return total and round(total, _DIGITS)


def cohort_id(database: Database, environment: str, policy: int, split: str | None) -> int:
    key = environment, policy, split or TRAIN
    database.execute("INSERT OR IGNORE INTO cohorts VALUES (NULL, ?, ?, ?)", key)
    query = "SELECT id FROM cohorts WHERE (environment_version, policy_version, split) = (?, ?, ?)"
    return int(database.execute(query, key)[0][0])


def count(database: Database, changes: Mapping[tuple[int, str], int]) -> None:
    """Note how many more rows each cohort has of each standing."""
    database.execute_each(
        """INSERT INTO tallies VALUES (?, ?, ?)
        ON CONFLICT (cohort, standing) DO UPDATE SET count = count + excluded.count""",
        ((*key, change) for key, change in changes.items()),
    )


def join(database: Database, sample: tuple[int, str, int, float | None, float | None]) -> None:
    """Take in a new row, given its cohort, task, position, return and score."""
    if database.insert(_FOUND, sample) is None:
        database.execute(_GROW, sample)


def withdraw(
    database: Database, positions: Sequence[int], standing: Reason, update_id: str | None = None
) -> None:
    """Give another standing to those of these rows that are claimable, and number them in turn."""
    leaving = database.execute(
        f"""SELECT cohort, pool, count(*) FROM trajectories NOT INDEXED
        WHERE position IN ({",".join(map(str, positions))}) AND standing = 'ok' GROUP BY pool"""
    )
    database.execute_each(
        """UPDATE trajectories SET standing = ?, consumed_by = ?, turn = ?
        WHERE position = ? AND standing = 'ok'""",
        [(standing, update_id, *each) for each in enumerate(positions)],
    )
    database.execute_each(_SHRINK, [row[1:] for row in leaving])
    changes: Counter[tuple[int, str]] = Counter()
    for cohort, _, number in leaving:
        changes[cohort, "ok"] -= number
        changes[cohort, standing] += number
    count(database, changes)


def rescore(database: Database, scores: Iterable[tuple[str, float]]) -> None:
    """Set the scores of the trajectories with these ids."""
    touched = set()
    for name, score in scores:
        database.execute("UPDATE trajectories SET score = ? WHERE trajectory_id = ?", (score, name))
        query = "SELECT pool FROM trajectories WHERE trajectory_id = ? AND standing = 'ok'"
        touched.update(database.execute(query, (name,)))
    database.execute_each(
        f"""UPDATE pools SET (score, scores_vary) = (
            SELECT min(score), ifnull(min(score) < max(score), 0) {_MEMBERS}
        ) WHERE id = ?1""",
        touched,
    )


def members(database: Database, pool: int, kind: RewardKind) -> Iterator[tuple[int, float | None]]:
    """The position and the return or score of each sample, oldest first."""
    column = "score" if kind == "score" else "reward"
    query = f"SELECT position, {column} {_MEMBERS} AND position > ?2 ORDER BY 1 LIMIT {_PAGE}"
    position = 0
    while True:
        yield from (rows := database.execute(query, (pool, position)))
        if len(rows) < _PAGE:
            return
        position = rows[-1][0]
