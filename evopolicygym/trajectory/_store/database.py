"""The store's SQLite file: opening it, upgrading it, and transactions over it."""

from __future__ import annotations

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Final, TypeAlias

from evopolicygym.errors import InputError, StoreError
from evopolicygym.trajectory._records import newer_format

Migration: TypeAlias = Sequence[str | Callable[["Database"], None]]
"""Statements, and functions for what SQL cannot do, such as filling a column from the bodies."""

COMPANION_ENDINGS: Final = ("-wal", "-shm", "-journal")

_SIGNATURE: Final = b"EPGt"
_APPLICATION_ID: Final = int.from_bytes(_SIGNATURE)
_EXPORT_SUFFIXES: Final = (".json", ".jsonl", ".ndjson", ".parquet", ".minari", ".atif")
_HEADER_BYTES: Final = 100
_PATIENCE_SECONDS: Final = 3600  # an import is one transaction, and may be long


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


def store_files(path: str | os.PathLike[str]) -> list[Path]:
    """A store's path, and those beside it at which SQLite may keep part of it."""
    return [Path(os.fspath(path) + ending) for ending in ("", *COMPANION_ENDINGS)]


def is_store_content(content: bytes) -> bool:
    """Whether a file's bytes are those of a trajectory store."""
    return content.startswith(b"SQLite format 3\0") and content[68:72] == _SIGNATURE


class Database:
    """One connection, which threads take in turns. Every commit is synced to the disk."""

    def __init__(self, path: Path, migrations: Sequence[Migration], *, create: bool) -> None:
        self.path = path
        self._migrations = tuple(migrations)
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
                    is_bad_text = not code and isinstance(error, sqlite3.OperationalError)
                    if is_bad_text or code == sqlite3.SQLITE_CORRUPT:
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
                self._version()  # a later program may have upgraded the file since it was opened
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
        version = self._version()
        if version == 0:
            if not create:
                raise self._foreign()
            self.execute("PRAGMA journal_mode = WAL")
        if version < len(self._migrations):
            with self.transaction():
                self._migrate()

    def _migrate(self) -> None:
        for migration in self._migrations[self._version() :]:  # another process may have come first
            for step in migration:
                if isinstance(step, str):
                    self.execute(step)
                else:
                    step(self)
        self.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
        self.execute(f"PRAGMA user_version = {len(self._migrations)}")

    def _version(self) -> int:
        """0 for an empty file. Raises InputError for a foreign one or a newer store."""
        ((application, version, tables),) = self.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) "
            "FROM pragma_application_id, pragma_user_version"
        )
        if (application or version or tables) and (application != _APPLICATION_ID or version < 1):
            raise self._foreign()
        if version > (known := len(self._migrations)):
            raise InputError(f"{self.path}: {newer_format('store', version, known)}")
        return int(version)

    def _foreign(self) -> InputError:
        return InputError(
            f"{self.path} is not a trajectory store; "
            "`evopolicygym trajectories import FILE STORE` makes one"
        )
