"""The store's tables, as the migrations that make them.

`MIGRATIONS[n]` takes a store from version n to version n + 1, and an empty file is version 0. So a
new store and an upgraded one have the same tables. To change them, append a migration; one that has
been released never changes. A new optional field of a Trajectory needs none, unless a query must
see it. A store that cannot be written is read as it is, so `reading` must work on every version.
"""

from __future__ import annotations

from typing import Final

from evopolicygym.trajectory._store.database import Database, Migration
from evopolicygym.trajectory._store.reading import Reader

_COUNT: Final = """INSERT INTO tallies VALUES ({0}.environment_version, {0}.policy_version,
        {0}.standing, {1})
    ON CONFLICT (environment_version, policy_version, standing)
    DO UPDATE SET count = count + excluded.count;"""

_VERSION_1: Final[Migration] = (
    """CREATE TABLE trajectories (
        position INTEGER PRIMARY KEY,
        trajectory_id TEXT NOT NULL UNIQUE,
        environment_version TEXT NOT NULL,
        policy_version INTEGER NOT NULL,
        standing TEXT NOT NULL,
        consumed_by TEXT,
        score REAL,
        evaluation_id TEXT,
        benchmark INTEGER REFERENCES shared,
        tool_contract INTEGER REFERENCES shared,
        summary BLOB NOT NULL
    )""",
    # Apart, so that neither a claim nor a summary touches the steps.
    "CREATE TABLE bodies (position INTEGER PRIMARY KEY REFERENCES trajectories, body BLOB NOT NULL)",
    "CREATE TABLE shared (id INTEGER PRIMARY KEY, content BLOB NOT NULL UNIQUE)",
    """CREATE INDEX claimable ON trajectories (environment_version, policy_version)
        WHERE standing = 'ok'""",
    """CREATE INDEX batches ON trajectories (consumed_by, policy_version)
        WHERE consumed_by IS NOT NULL""",
    "CREATE INDEX evaluations ON trajectories (evaluation_id) WHERE evaluation_id IS NOT NULL",
    # Running counts, so that a claim can say what it passed over without a scan.
    """CREATE TABLE tallies (
        environment_version TEXT, policy_version INTEGER, standing TEXT, count INTEGER NOT NULL,
        PRIMARY KEY (environment_version, policy_version, standing)
    ) WITHOUT ROWID""",
    # New rows are counted by their writer, once a transaction, as a trigger slows each insert.
    f"CREATE TRIGGER removed AFTER DELETE ON trajectories BEGIN {_COUNT.format('old', -1)} END",
    f"""CREATE TRIGGER changed AFTER UPDATE OF standing ON trajectories
        BEGIN {_COUNT.format("old", -1)} {_COUNT.format("new", 1)} END""",
)


def _unpack_summaries(database: Database) -> None:
    """Version 1 has a trajectory's task, split and return only inside its summary."""
    for position, summary in Reader(database).legible_summaries():
        reward = summary.total_reward and round(summary.total_reward, 10)
        values = position, summary.task_id, summary.split or "train", reward
        database.execute("INSERT INTO unpacked VALUES (?, ?, ?, ?)", values)


_VERSION_2: Final[Migration] = (
    # What a claim accepts or passes over as a whole. A trajectory with no split is under `train`.
    """CREATE TABLE cohorts (
        id INTEGER PRIMARY KEY,
        environment_version TEXT NOT NULL,
        policy_version INTEGER NOT NULL,
        split TEXT NOT NULL,
        UNIQUE (environment_version, policy_version, split)
    )""",
    # The claimable samples of one task in one cohort; `pools.py` explains the columns.
    """CREATE TABLE pools (
        id INTEGER PRIMARY KEY,
        cohort INTEGER NOT NULL REFERENCES cohorts,
        task_id TEXT NOT NULL,
        size INTEGER NOT NULL,
        oldest INTEGER,
        reward REAL,
        score REAL,
        rewards_vary INTEGER NOT NULL DEFAULT 0,
        scores_vary INTEGER NOT NULL DEFAULT 0,
        UNIQUE (cohort, task_id)
    )""",
    # The columns of a long trajectory, which its body only lists.
    """CREATE TABLE chunks (
        position INTEGER NOT NULL REFERENCES trajectories,
        name TEXT NOT NULL,
        number INTEGER NOT NULL,
        content BLOB NOT NULL,
        UNIQUE (position, name, number)
    )""",
    "ALTER TABLE trajectories ADD COLUMN cohort INTEGER REFERENCES cohorts",
    "ALTER TABLE trajectories ADD COLUMN pool INTEGER REFERENCES pools",
    "ALTER TABLE trajectories ADD COLUMN reward REAL",
    "ALTER TABLE trajectories ADD COLUMN turn INTEGER",  # its place in its update's batch
    "DROP TRIGGER removed",
    "DROP TRIGGER changed",
    "DROP TABLE tallies",
    "DROP INDEX claimable",
    # Fill them in for what version 1 stored.
    "CREATE TEMP TABLE unpacked (position INTEGER PRIMARY KEY, task_id, split, reward)",
    _unpack_summaries,
    """UPDATE trajectories SET standing = 'invalid_action_evidence'
        WHERE standing = 'ok' AND position NOT IN (SELECT position FROM unpacked)""",
    "INSERT OR IGNORE INTO unpacked SELECT position, '', 'train', NULL FROM trajectories",
    """INSERT OR IGNORE INTO cohorts (environment_version, policy_version, split)
        SELECT environment_version, policy_version, split
        FROM trajectories JOIN unpacked USING (position)""",
    """UPDATE trajectories SET (cohort, reward) = (
        SELECT c.id, u.reward FROM unpacked u JOIN cohorts c USING (split)
        WHERE u.position = trajectories.position
            AND c.environment_version = trajectories.environment_version
            AND c.policy_version = trajectories.policy_version
    )""",
    """INSERT INTO pools
        SELECT NULL, cohort, task_id, count(*), min(position), min(t.reward), min(score),
            ifnull(min(t.reward) < max(t.reward), 0), ifnull(min(score) < max(score), 0)
        FROM trajectories t JOIN unpacked USING (position)
        WHERE standing = 'ok' GROUP BY cohort, task_id ORDER BY min(position)""",
    """UPDATE trajectories SET pool = (
        SELECT p.id FROM unpacked u JOIN pools p USING (task_id)
        WHERE u.position = trajectories.position AND p.cohort = trajectories.cohort
    ) WHERE standing = 'ok'""",
    "DROP TABLE unpacked",
    "CREATE INDEX claimable ON trajectories (cohort) WHERE standing = 'ok'",
    "CREATE INDEX members ON trajectories (pool) WHERE standing = 'ok'",
    # The plus sign keeps SQLite from searching by this range where a query names one size.
    """CREATE INDEX groupable ON pools (cohort, size, rewards_vary, scores_vary, oldest)
        WHERE +size > 1""",
    """CREATE TABLE tallies (
        cohort INTEGER, standing TEXT, count INTEGER NOT NULL, PRIMARY KEY (cohort, standing)
    ) WITHOUT ROWID""",
    "INSERT INTO tallies SELECT cohort, standing, count(*) FROM trajectories GROUP BY 1, 2",
    """CREATE TABLE pool_tallies (
        cohort INTEGER, size INTEGER, rewards_vary INTEGER, scores_vary INTEGER,
        count INTEGER NOT NULL,
        PRIMARY KEY (cohort, size, rewards_vary, scores_vary)
    ) WITHOUT ROWID""",
    """INSERT INTO pool_tallies SELECT cohort, size, rewards_vary, scores_vary, count(*)
        FROM pools WHERE size > 1 GROUP BY 1, 2, 3, 4""",
    # A pool begins with one sample, and is counted only while it has more.
    """CREATE TRIGGER pool_left AFTER UPDATE ON pools WHEN old.size > 1 BEGIN
        UPDATE pool_tallies SET count = count - 1
        WHERE (cohort, size, rewards_vary, scores_vary)
            = (old.cohort, old.size, old.rewards_vary, old.scores_vary);
        DELETE FROM pool_tallies
        WHERE (cohort, size, rewards_vary, scores_vary, count)
            = (old.cohort, old.size, old.rewards_vary, old.scores_vary, 0);
    END""",
    """CREATE TRIGGER pool_entered AFTER UPDATE ON pools WHEN new.size > 1 BEGIN
        INSERT INTO pool_tallies VALUES (new.cohort, new.size, new.rewards_vary, new.scores_vary, 1)
        ON CONFLICT (cohort, size, rewards_vary, scores_vary) DO UPDATE SET count = count + 1;
    END""",
)

MIGRATIONS: Final[list[Migration]] = [_VERSION_1, _VERSION_2]
