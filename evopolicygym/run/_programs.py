"""Write Programs into a record, which keeps most of their content once."""

from __future__ import annotations

import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from evopolicygym._base import spool
from evopolicygym._base.snapshot import files_of
from evopolicygym.program import Program
from evopolicygym.run._layout import Layout

# Some small files are copied: someone may edit a `policy.py` in place, and a link would spread that.
_SMALL_BYTES = 2**15
_MOST_COPIED_BYTES = 2**20


class ProgramShelf:
    """Equal files are hard links, so each Program is still a whole folder that anything can read."""

    def __init__(self, layout: Layout) -> None:
        self._unseen = [layout.initial_program, *layout.submissions.glob("*/program")]
        self._inodes: set[int] = set()
        self._paths: dict[bytes, Path] = {}

    def add(self, folder: Path) -> None:
        """Offer the files of a Program that has reached its lasting place."""
        self._unseen.append(folder)

    def write(self, program: Program, folder: Path) -> None:
        files, copied = files_of(program), 0
        for name in sorted(files, key=lambda name: (name != "policy.py", not name.endswith(".py"))):
            path, content = folder / name, files[name].content
            path.parent.mkdir(parents=True, exist_ok=True)
            if len(content) < _SMALL_BYTES and copied < _MOST_COPIED_BYTES:
                copied += len(content)
            elif twin := self._find(content):
                with suppress(OSError):  # a file system without links, or with too many
                    os.link(twin, path)
                    continue
            spool.write(content, path)

    def _find(self, content: spool.Content) -> Path | None:
        while self._unseen:
            for path in filter(Path.is_file, self._unseen.pop().rglob("*")):
                status = path.stat()
                if status.st_ino not in self._inodes:
                    self._inodes.add(status.st_ino)
                    self._paths[_digest(spool.Spooled(str(path), status.st_size))] = path
        return self._paths.get(_digest(content))


def _digest(content: spool.Content) -> bytes:
    hasher = sha256()
    for chunk in spool.chunks(content):
        hasher.update(chunk)
    return hasher.digest()
