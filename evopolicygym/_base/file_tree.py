"""Capture a directory that nobody vouches for, and write a captured one out again.

Everything below the root is opened relative to its parent's descriptor and without following
links, so a directory that is being changed can make a capture fail but never leave the root.
"""

from __future__ import annotations

import os
import stat
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Protocol

from codegen.files import replacing
from evopolicygym._base import spool
from evopolicygym.errors import EvaluationError

MAX_DEPTH = 64
MEMORY_BYTES = 4 * 2**20
"""How much of one tree is held in memory. The files that do not fit are spooled."""
_SKIPPED_DIRECTORIES = frozenset({".git", "__pycache__"})
_ENTRIES_PER_FILE = 16  # bounds the walk itself: empty folders and skipped files are not free


class File(NamedTuple):
    content: spool.Content
    executable: bool = False


class Limits(Protocol):
    @property
    def max_files(self) -> int: ...
    @property
    def max_total_bytes(self) -> int: ...
    @property
    def max_file_bytes(self) -> int: ...


class Errors(NamedTuple):
    """What to raise for a bad directory, for one over a limit, and for one that changed."""

    source: type[Exception]
    limit: type[Exception]
    changed: type[Exception]


def capture(root: str | os.PathLike[str], limits: Limits, errors: Errors) -> dict[str, File]:
    """Read the plain files under `root`, keyed by POSIX path in UTF-8 byte order.

    `.git`, `__pycache__` and `*.pyc` are left out. Messages about what is inside name it relative
    to `root`.
    """
    root = Path(root)
    try:
        descriptor = os.open(root, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    except OSError as error:
        if os.path.islink(root):
            raise errors.source(f"{root} is a symbolic link, not a real directory") from None
        raise errors.source(f"cannot open the directory {root}: {error.strerror}") from None
    try:
        return _Capture(limits, errors).read(descriptor)
    finally:
        os.close(descriptor)


def write_tree(files: Mapping[str, File], directory: str | os.PathLike[str]) -> None:
    """Create `directory` with these files, all at once or not at all."""
    target = Path(directory)
    if os.path.lexists(target):
        raise FileExistsError(f"{target} already exists")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"the directory {target.parent} does not exist")
    with replacing(target) as draft:
        draft.mkdir()
        write_files(files, draft)


def write_files(files: Mapping[str, File], directory: Path, *, share: bool = False) -> None:
    """Write these files into an existing directory of the caller's own. See `spool.write`."""
    for name, file in files.items():
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        spool.write(file.content, path, share=share)
        if file.executable:
            path.chmod(0o755)


class Keeper:
    """Holds one tree's contents: the first few megabytes in memory, and the rest on disk."""

    def __init__(self) -> None:
        self._room = MEMORY_BYTES

    def keep(self, parts: Iterable[bytes], size: int) -> spool.Content:
        if size <= self._room:
            self._room -= size
            return b"".join(parts)
        try:
            return spool.spool(parts)
        except OSError as error:  # which says nothing about the tree
            raise EvaluationError(
                f"the Host cannot keep a large file in its temporary folder: {error.strerror}"
            ) from error


def _identity(status: os.stat_result) -> tuple[int, ...]:
    return (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


class _Capture:
    def __init__(self, limits: Limits, errors: Errors) -> None:
        self._limits = limits
        self._errors = errors
        self._entries_left = 0

    def read(self, root: int) -> dict[str, File]:
        files: dict[str, File] = {}
        seen: dict[str, tuple[int, ...]] = {}
        total, keeper = 0, Keeper()
        for path, parent, status in self._walk_from(root):
            total += status.st_size
            self._check_limits(path, status.st_size, len(files) + 1, total)
            content = keeper.keep(self._read_file(path, parent, status), status.st_size)
            files[path] = File(content, bool(status.st_mode & 0o111))
            seen[path] = _identity(status)
        # A second look shows that the files were all as we have them at one moment.
        now = {path: _identity(status) for path, _, status in self._walk_from(root)}
        if now != seen:
            raise self._changed(min(now.items() ^ seen.items())[0])
        return dict(sorted(files.items()))

    def _walk_from(self, root: int) -> Iterator[tuple[str, int, os.stat_result]]:
        self._entries_left = max(self._limits.max_files * _ENTRIES_PER_FILE, 10_000)
        return self._walk(root, "")

    def _walk(self, directory: int, prefix: str) -> Iterator[tuple[str, int, os.stat_result]]:
        if prefix.count("/") > MAX_DEPTH:
            raise self._errors.limit(f"folders are nested more than {MAX_DEPTH} deep")
        for name in self._list(directory, prefix):
            path = prefix + name
            with self._reading(path):
                status = os.stat(name, dir_fd=directory, follow_symlinks=False)
            if stat.S_ISDIR(status.st_mode):
                if name in _SKIPPED_DIRECTORIES:
                    continue
                self._check_name(path)
                with self._open(path, directory, os.O_DIRECTORY) as child:
                    yield from self._walk(child, f"{path}/")
            elif not stat.S_ISREG(status.st_mode):
                kind = "a symbolic link" if stat.S_ISLNK(status.st_mode) else "a special file"
                raise self._errors.source(f"{path!r} is {kind}; only plain files are allowed")
            elif not name.endswith(".pyc"):
                self._check_name(path)
                yield path, directory, status

    def _list(self, directory: int, prefix: str) -> list[str]:
        names = []
        with self._reading(prefix or "."), os.scandir(directory) as entries:
            for entry in entries:
                self._entries_left -= 1
                if self._entries_left < 0:
                    raise self._errors.limit(
                        f"far more files and folders than the limit of {self._limits.max_files}"
                    )
                names.append(entry.name)
        return sorted(names)

    def _read_file(self, path: str, parent: int, status: os.stat_result) -> Iterator[bytes]:
        # O_NONBLOCK: the file may have become a FIFO since it was listed.
        with self._open(path, parent, os.O_NONBLOCK) as descriptor, self._reading(path):
            if _identity(os.fstat(descriptor)) != _identity(status):
                raise self._changed(path)
            left = status.st_size
            while left >= 0 and (chunk := os.read(descriptor, min(left + 1, spool.CHUNK_BYTES))):
                left -= len(chunk)
                yield chunk
        if left:
            raise self._changed(path)

    def _check_name(self, path: str) -> None:
        if "\\" in path:
            raise self._errors.source(f"the name {path!r} has a backslash")
        if any("\ud800" <= character <= "\udfff" for character in path):
            raise self._errors.source(f"the name {path!r} is not UTF-8")
        if not unicodedata.is_normalized("NFC", path):
            raise self._errors.source(f"the name {path!a} is not in Unicode normal form C")

    def _check_limits(self, path: str, size: int, count: int, total: int) -> None:
        limits = self._limits
        if size > limits.max_file_bytes and limits.max_file_bytes < limits.max_total_bytes:
            raise self._errors.limit(
                f"{path!r} has {size:,} bytes; a file may have {limits.max_file_bytes:,}"
            )
        if count > limits.max_files:
            raise self._errors.limit(f"more than {limits.max_files:,} files (at {path!r})")
        if total > limits.max_total_bytes:
            raise self._errors.limit(
                f"more than {limits.max_total_bytes:,} bytes in all (at {path!r})"
            )

    def _changed(self, path: str) -> Exception:
        return self._errors.changed(f"{path!r} changed while it was being read")

    @contextmanager
    def _open(self, path: str, parent: int, flags: int) -> Iterator[int]:
        with self._reading(path):
            name = path.rpartition("/")[2]
            descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | flags, dir_fd=parent)
        try:
            yield descriptor
        finally:
            os.close(descriptor)

    @contextmanager
    def _reading(self, path: str) -> Iterator[None]:
        try:
            yield
        except (FileNotFoundError, NotADirectoryError):
            raise self._changed(path) from None
        except OSError as error:
            raise self._errors.source(f"cannot read {path!r}: {error.strerror}") from None
