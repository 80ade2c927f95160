"""Content that is too large for memory, kept on disk for as long as an object refers to it.

Equal content is kept once. A spooled file never changes, so other processes may link to it.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
import weakref
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TypeAlias

CHUNK_BYTES = 2**20


class Spooled:
    """The file at `path`. Pickled, it is a loan that holds only while the original lives."""

    def __init__(self, path: str, size: int) -> None:
        self.path = path
        self._size = size

    def __len__(self) -> int:
        return self._size

    def __bytes__(self) -> bytes:
        with open(self.path, "rb") as file:
            return file.read()


Content: TypeAlias = bytes | Spooled


def chunks(content: Content) -> Iterator[bytes]:
    if isinstance(content, bytes):
        yield content
        return
    with open(content.path, "rb") as file:
        while chunk := file.read(CHUNK_BYTES):
            yield chunk


def write(content: Content, path: str | os.PathLike[str], *, share: bool = False) -> None:
    """Make a file. With `share` it may be the spooled one itself, so nobody may write to it."""
    if isinstance(content, bytes):
        with open(path, "wb") as file:
            file.write(content)
        return
    if share:
        with suppress(OSError):  # another file system, or one without links
            os.link(content.path, path)
            return
    shutil.copyfile(content.path, path)


def spool(parts: Iterable[bytes]) -> Spooled:
    """Raises OSError if the temporary folder has no room."""
    folder = _FOLDERS.get(owner := (os.getpid(), tempfile.gettempdir())) or _Folder()
    _FOLDERS[owner] = folder
    descriptor, path = tempfile.mkstemp(dir=folder.path)
    size = checksum = 0
    try:
        with open(descriptor, "wb") as file:
            for part in parts:
                size += file.write(part)
                checksum = zlib.crc32(part, checksum)
    except BaseException:
        folder.discard(path)
        raise
    spooled = Spooled(path, size)
    _finally(spooled, folder.discard, path)  # which keeps the folder alive too
    known = folder.files.setdefault((size, checksum), spooled)
    if known is spooled or all(map(bytes.__eq__, chunks(known), chunks(spooled))):
        return known
    return spooled


class _Folder:
    def __init__(self) -> None:
        self.path = tempfile.mkdtemp(prefix="evopolicygym-programs-")
        self.files: weakref.WeakValueDictionary[tuple[int, int], Spooled]
        self.files = weakref.WeakValueDictionary()
        # Its input ends when this process does, by SIGKILL too.
        janitor = subprocess.Popen(
            ["/bin/sh", "-c", 'read _; rm -rf -- "$0"', self.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={"PATH": os.environ.get("PATH", os.defpath)},
            start_new_session=True,
        )
        _finally(self, _remove, self.path, janitor)

    def discard(self, path: str) -> None:
        with suppress(FileNotFoundError):
            os.unlink(path)


def _remove(folder: str, janitor: subprocess.Popen[bytes]) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    with janitor:
        janitor.kill()


def _finally(owner: object, clean: Callable[..., None], *arguments: object) -> None:
    """Clean up after `owner` in this process, and not in a fork of it."""
    pid = os.getpid()
    weakref.finalize(owner, lambda: clean(*arguments) if os.getpid() == pid else None)


_FOLDERS: weakref.WeakValueDictionary[tuple[int, str], _Folder] = weakref.WeakValueDictionary()
