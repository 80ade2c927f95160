"""The store's tables, as the migrations that make them.

`MIGRATIONS[n]` takes a store from version n to version n + 1, and an empty file is version 0. So a
new store and an upgraded one have the same tables. To change them, append a migration; one that has
been released never changes. A new optional field of a Trajectory needs none, unless a query must
see it.
"""

from __future__ import annotations

from typing import Final

from evopolicygym.trajectory._store.database import Migration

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

MIGRATIONS: Final[list[Migration]] = [_VERSION_1]
