"""Measure a Policy's scratch folder, and tell when a disk has no room through no fault of its own."""

from __future__ import annotations

import errno
import os
import re
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import suppress

MOST_ENTRIES = 10_000
_MOST_OPEN_FOLDERS = 100
_BLOCK_BYTES = 512
_PROBE_BYTES = 2**16
# Room for a few neighbours, which may have filled the disk and been cleared away since.
_AMPLE_ALLOWANCES = 4
_NO_ROOM = re.compile(r"No space left|[Qq]uota exceeded|disk is full|SIGBUS")  # a mapped file


def is_over(folder: str, pid: int, limit: int) -> bool:
    """Whether a process keeps too much there, or keeps it where it cannot be counted."""
    sizes: dict[int, int] = {}
    total = 0
    try:
        for entries in (_walk(folder), _deleted_files(pid)):
            for status in entries:
                total += status.st_blocks * _BLOCK_BYTES - sizes.get(status.st_ino, 0)
                sizes[status.st_ino] = status.st_blocks * _BLOCK_BYTES
                if total > limit or len(sizes) > MOST_ENTRIES:
                    return True
    except PermissionError:
        return True
    return False


def lacks_room(folder: str, pid: int, limit: int, complaint: str) -> bool:
    """Whether the disk is full, or so nearly that it may be behind a Policy's `complaint`."""
    try:
        with tempfile.TemporaryFile(dir=folder) as probe:
            probe.write(bytes(_PROBE_BYTES))
    except OSError as error:
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    free = shutil.disk_usage(folder).free
    if complaint and free < limit and _written(pid) > free - _PROBE_BYTES:
        return True  # whatever its library calls that, and though it has cleared its files away
    return free < _AMPLE_ALLOWANCES * limit and bool(_NO_ROOM.search(complaint))


def _written(pid: int) -> int:
    with suppress(OSError), open(f"/proc/{pid}/io") as counts:
        return int(dict(line.split(":") for line in counts)["wchar"])
    return 0


def _walk(top: str) -> Iterator[os.stat_result]:
    """By descriptors, since the Policy is at work in the tree and may make it of any depth."""
    folders: list[tuple[int, list[str]]] = []

    def enter(name: str, parent: int | None) -> None:
        flags = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
        folders.append((os.open(name, flags, dir_fd=parent), []))
        folders[-1][1].extend(os.listdir(folders[-1][0]))

    try:
        with suppress(FileNotFoundError):
            enter(top, None)
        while folders:
            folder, names = folders[-1]
            if not names:
                os.close(folders.pop()[0])
                continue
            with suppress(FileNotFoundError, NotADirectoryError):
                yield (status := os.lstat(name := names.pop(), dir_fd=folder))
                # No mode can be changed, so a folder that was made read-only is empty.
                if stat.S_ISDIR(status.st_mode) and status.st_mode & 0o300 == 0o300:
                    enter(name, folder)
                    if not names:
                        os.close(folders.pop(-2)[0])
                    if len(folders) > _MOST_OPEN_FOLDERS:
                        raise PermissionError
    finally:
        for folder, _ in folders:
            os.close(folder)


def _deleted_files(pid: int) -> Iterator[os.stat_result]:
    """Such as `tempfile.TemporaryFile` makes."""
    with suppress(OSError):
        for name in os.listdir(f"/proc/{pid}/fd"):
            with suppress(OSError):
                status = os.stat(f"/proc/{pid}/fd/{name}")
                if stat.S_ISREG(status.st_mode) and not status.st_nlink:
                    yield status
