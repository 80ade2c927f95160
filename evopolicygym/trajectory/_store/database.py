"""The store's SQLite file: opening it, upgrading it, and transactions over it.

SQLite from 3.7.0 to 3.51.2 can lose commits if one connection starts a checkpoint just as another
restarts the write-ahead log (the "WAL-reset bug"). Its own write lock does not cover the checkpoint
that follows a commit, so every transaction here also holds a lock of ours until that has ended. The
only other checkpoint is the last connection's, on closing, when there is nobody to race with.
"""

from __future__ import annotations

import fcntl
import logging
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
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
_QUIET_SECONDS: Final = 2.0
_KEPT_LOG_BYTES: Final = 64 * 2**20
_PRIVATE: Final = 0o600  # a store has seeds and scenarios

_log: Final = logging.getLogger("evopolicygym.trajectory")
# Closing any descriptor of a file drops the locks that SQLite holds on it in this process.
_creating: Final = threading.Lock()


def is_store(path: str | os.PathLike[str]) -> bool:
    """Whether the path is of an SQLite file."""
    if not os.path.isfile(path) or os.path.getsize(path) < _HEADER_BYTES:
        return False
    # SQLite must be the one to look: closing the file here would drop this process's locks on it.
    try:
        with closing(_connect(Path(path), "immutable=1")) as connection:
            connection.execute("PRAGMA user_version")
    except sqlite3.Error as error:
        return error.sqlite_errorcode != sqlite3.SQLITE_NOTADB and os.access(path, os.R_OK)
    return True


def store_files(path: str | os.PathLike[str]) -> list[Path]:
    """A store's path, and those beside it at which SQLite may keep part of it."""
    return [Path(os.fspath(path) + ending) for ending in ("", *COMPANION_ENDINGS)]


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
        self._file = Path(os.path.realpath(path))  # SQLite keeps its log beside the real file
        with _creating, suppress(FileExistsError):
            if create:
                os.close(os.open(self._file, os.O_CREAT | os.O_EXCL | os.O_WRONLY, _PRIVATE))
        self._is_writable = all(os.access(p, os.W_OK) for p in (self._file, self._file.parent))
        self._open()
        try:
            self._prepare(create)
        except BaseException:
            self.close()
            raise

    def execute(self, statement: str, parameters: Sequence[object] = ()) -> list[Any]:
        """Run a statement to its end, waiting for other processes, and give its rows."""
        patience = None
        with self._lock:
            while True:
                try:
                    rows = self._connection.execute(statement, parameters).fetchall()
                    if not (self._snapshot and self._reopened()):
                        return rows
                except (sqlite3.Error, UnicodeEncodeError) as error:
                    if not (self._snapshot and self._reopened()):
                        patience = patience or _Patience(self.path)
                        if _code(error) != sqlite3.SQLITE_BUSY or not patience.wait():
                            raise self._explain(error) from None

    def execute_each(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        """Run a statement for each row of parameters, within a transaction."""
        try:
            self._connection.executemany(statement, rows)
        except (sqlite3.Error, UnicodeEncodeError) as error:
            raise self._explain(error) from None

    def insert(self, statement: str, parameters: Sequence[object]) -> int | None:
        """Run an INSERT within a transaction, and give the new row's id if there is one."""
        try:
            cursor = self._connection.execute(statement, parameters)
        except (sqlite3.Error, UnicodeEncodeError) as error:
            raise self._explain(error) from None
        return cursor.lastrowid if cursor.rowcount else None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of the block's changes or none, with every other writer kept waiting."""
        if not self._is_writable:
            raise StoreError(
                f"{self.path} can only be read, as it or its folder is read-only; "
                "`evopolicygym trajectories import` copies it to another place"
            )
        with self._lock, self._turn_to_write():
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
            self._snapshot = None
            self._connection.close()

    @contextmanager
    def _turn_to_write(self) -> Iterator[None]:
        if self._connection.in_transaction:
            raise StoreError(f"{self.path} cannot be changed from within a change to it")
        # On the log, which SQLite never locks, and which stays while any connection has read it.
        log = os.open(f"{self._file}-wal", os.O_RDWR)
        try:
            patience = _Patience(self.path)
            while not _try_to_lock(log):
                if not patience.wait():
                    raise StoreError(f"{self.path}: another writer has kept it for an hour")
            yield
        finally:
            fcntl.flock(log, fcntl.LOCK_UN)  # closing would not do, if a fork has a copy
            os.close(log)

    def _open(self) -> None:
        """Readers and writers meet in `-shm`. A reader that cannot make it works on a snapshot."""
        state = self._state_of_files()
        _, has_log, has_index = state
        is_snapshot = not (self._is_writable or (has_log and has_index))
        self._snapshot = state if is_snapshot else None
        if not is_snapshot:
            options = "mode=rw" if self._is_writable else "mode=ro"
        else:
            options = "mode=ro&vfs=unix-none" if has_log else "immutable=1"
        try:
            with _creating:
                self._connection = _connect(self._file, options)
            if is_snapshot and has_log:  # keeps the log's index in memory
                self._connection.execute("PRAGMA locking_mode = EXCLUSIVE")
        except sqlite3.Error as error:
            raise self._explain(error) from None

    def _reopened(self) -> bool:
        """If someone who may write has come since the snapshot, what was just read is void."""
        if self._state_of_files() == self._snapshot:
            return False
        self._connection.close()
        self._open()
        return True

    def _state_of_files(self) -> list[tuple[int, int] | None]:
        found = [os.stat(p) if p.exists() else None for p in store_files(self._file)[:3]]
        return [each and (each.st_size, each.st_mtime_ns) for each in found]

    def _explain(self, error: Exception) -> InputError | StoreError:
        if isinstance(error, UnicodeEncodeError):
            return InputError(f"{error.object!r} is not valid Unicode")
        code = _code(error)
        if code == sqlite3.SQLITE_NOTADB:
            return self._foreign()
        is_bad_text = not code and isinstance(error, sqlite3.OperationalError)
        is_damaged = is_bad_text or code == sqlite3.SQLITE_CORRUPT
        return StoreError(f"{self.path}: {'the store is damaged' if is_damaged else error}")

    def _prepare(self, create: bool) -> None:
        version = self._version()
        if version == 0 and not create:
            raise self._foreign()
        if version and not self._is_writable:
            return
        self.execute("PRAGMA synchronous = FULL")
        self.execute("PRAGMA temp_store = MEMORY")  # each statement with a trigger has a journal
        self.execute("PRAGMA cache_size = -8192")  # KiB; a Recorder's batch is then written once
        self.execute(f"PRAGMA journal_size_limit = {_KEPT_LOG_BYTES}")
        if self._is_writable:
            if version == 0:
                with suppress(PermissionError):  # someone else's empty file
                    self._file.chmod(_PRIVATE)
            self.execute("PRAGMA journal_mode = WAL")  # a copy by VACUUM INTO has lost it
            version = self._version()  # which also opens the log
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


class _Patience:
    """One wait for another process."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._start = time.monotonic()
        self._has_spoken = False

    def wait(self) -> bool:
        """Sleep for a moment, unless it is time to give up."""
        waited = time.monotonic() - self._start
        if waited > _QUIET_SECONDS and not self._has_spoken:
            self._has_spoken = True
            _log.warning("%s: waiting for another writer, such as an import, to finish", self._path)
        time.sleep(0.02 if self._has_spoken else 0.001)
        return waited < _PATIENCE_SECONDS


def _connect(path: Path, options: str) -> sqlite3.Connection:
    # The short wait is repeated in `execute`, where Ctrl-C can end it.
    address = f"{path.absolute().as_uri()}?{options}"
    return sqlite3.connect(
        address, uri=True, timeout=0.2, isolation_level=None, check_same_thread=False
    )


def _code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _try_to_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
