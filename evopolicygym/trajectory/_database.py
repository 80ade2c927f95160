"""The store's SQLite file: its tables, its version, and transactions over it."""

from __future__ import annotations

import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Final

from evopolicygym.errors import InputError, StoreError
from evopolicygym.trajectory._records import newer_format

STORE_VERSION: Final = 1

COMPANION_ENDINGS: Final = ("-wal", "-shm", "-journal")
"""Of the files beside a store, in which SQLite keeps part of it."""

_SIGNATURE: Final = b"EPGt"
_APPLICATION_ID: Final = int.from_bytes(_SIGNATURE)
_EXPORT_SUFFIXES: Final = (".json", ".jsonl", ".ndjson", ".parquet", ".minari", ".atif")
_HEADER_BYTES: Final = 100
_PATIENCE_SECONDS: Final = 3600  # an import is one transaction, and may be long

_COUNT: Final = """INSERT INTO tallies VALUES ({})
    ON CONFLICT (environment_version, policy_version, standing)
    DO UPDATE SET count = count + excluded.count;"""
ADD_TO_TALLY: Final = _COUNT.format("?, ?, ?, ?")
_COUNT_OLD: Final = _COUNT.format("old.environment_version, old.policy_version, old.standing, -1")
_COUNT_NEW: Final = _COUNT.format("new.environment_version, new.policy_version, new.standing, 1")
_TABLES: Final = (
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
    f"CREATE TRIGGER removed AFTER DELETE ON trajectories BEGIN {_COUNT_OLD} END",
    f"""CREATE TRIGGER changed AFTER UPDATE OF standing ON trajectories
        BEGIN {_COUNT_OLD} {_COUNT_NEW} END""",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {STORE_VERSION}",
)


def is_store(path: str | os.PathLike[str]) -> bool:
    """Whether the path is of an SQLite file."""
    if not os.path.isfile(path) or os.path.getsize(path) < _HEADER_BYTES:
        return False
    # SQLite must be the one to look: closing the file here would drop this process's locks on it.
    try:
        with closing(sqlite3.connect(os.path.abspath(path), timeout=0)) as connection:
            connection.execute("PRAGMA user_version")
    except sqlite3.Error as error:
        return error.sqlite_errorcode != sqlite3.SQLITE_NOTADB and os.access(path, os.R_OK)
    return True


def is_store_content(content: bytes) -> bool:
    """Whether a file's bytes are those of a trajectory store."""
    return content.startswith(b"SQLite format 3\0") and content[68:72] == _SIGNATURE


class Database:
    """One connection, which threads take in turns. Every commit is synced to the disk."""

    def __init__(self, path: Path, *, create: bool) -> None:
        self.path = path
        self._lock = threading.RLock()
        if path.is_dir():
            raise InputError(f"{path} is a folder; a store is one file")
        if not (path.parent.is_dir() if create else path.exists()):
            raise InputError(
                f"there is no {f'folder {path.parent}' if create else f'store {path}'}"
            )
        if path.suffix.lower() in _EXPORT_SUFFIXES and not is_store(path):
            raise InputError(
                f"{path} is not a trajectory store, which is an SQLite file such as "
                f"{path.stem}.db; `evopolicygym trajectories import FILE STORE` and "
                "`export STORE FILE` convert between the two"
            )
        if path.is_file() and path.stat().st_size == 1:  # which SQLite takes for an empty file
            raise self._foreign()
        try:
            # The short wait is repeated in `execute`, where Ctrl-C can end it.
            self._connection = sqlite3.connect(
                path.absolute(), timeout=0.2, isolation_level=None, check_same_thread=False
            )
        except sqlite3.Error as error:
            raise StoreError(f"{path}: {error}") from None
        try:
            self._prepare(create)
        except BaseException:
            self.close()
            raise

    def execute(self, statement: str, parameters: Sequence[object] = ()) -> list[Any]:
        """Run a statement to its end, waiting for other processes, and give its rows."""
        deadline = None
        with self._lock:
            while True:
                try:
                    return self._connection.execute(statement, parameters).fetchall()
                except UnicodeEncodeError as error:
                    raise InputError(f"{error.object!r} is not valid Unicode") from None
                except sqlite3.Error as error:
                    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
                    if code == sqlite3.SQLITE_NOTADB:
                        raise self._foreign() from None
                    is_garbled = not code and isinstance(
                        error, sqlite3.OperationalError
                    )  # bad text
                    if is_garbled or code == sqlite3.SQLITE_CORRUPT:
                        raise StoreError(f"{self.path}: the store is damaged") from None
                    deadline = deadline or time.monotonic() + _PATIENCE_SECONDS
                    if code != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                        raise StoreError(f"{self.path}: {error}") from None
                    time.sleep(0.002)

    def changes_anything(self, statement: str, parameters: Sequence[object]) -> bool:
        """Run a statement within a transaction, and say whether it changed a row."""
        before = self._connection.total_changes
        self.execute(statement, parameters)
        return self._connection.total_changes != before

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of the block's changes or none, with every other writer kept waiting."""
        with self._lock:
            self.execute("BEGIN IMMEDIATE")
            try:
                yield
                self.execute("COMMIT")
            except BaseException:
                self._connection.rollback()
                raise

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _prepare(self, create: bool) -> None:
        self.execute("PRAGMA synchronous = FULL")
        self.execute("PRAGMA temp_store = MEMORY")  # each statement with a trigger has a journal
        if create and self._identity() == (0, 0, 0):
            self.execute("PRAGMA journal_mode = WAL")
            with self.transaction():
                if self._identity() == (0, 0, 0):  # unless another process came first
                    for statement in _TABLES:
                        self.execute(statement)
        application, version, _ = self._identity()
        if application != _APPLICATION_ID:
            raise self._foreign()
        if version > STORE_VERSION:
            raise InputError(f"{self.path}: {newer_format('store', version, STORE_VERSION)}")

    def _identity(self) -> tuple[int, ...]:
        (row,) = self.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) "
            "FROM pragma_application_id, pragma_user_version"
        )
        return tuple(row)

    def _foreign(self) -> InputError:
        return InputError(
            f"{self.path} is not a trajectory store; "
            "`evopolicygym trajectories import FILE STORE` makes one"
        )
