"""What a Program and a Skill share: captured files that never change, known by a digest."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import NoReturn, Self

from evopolicygym._base.file_tree import File, write_tree


class Snapshot:
    __slots__ = ("_digest", "_files")
    _digest: str
    _files: Mapping[str, File]

    def __init__(self, *arguments: object, **keywords: object) -> None:
        raise TypeError(f"use {type(self).__name__}.from_directory(path)")

    @classmethod
    def _of(cls, **slots: object) -> Self:
        snapshot = object.__new__(cls)
        for name, value in slots.items():
            object.__setattr__(snapshot, f"_{name}", value)
        return snapshot

    @property
    def digest(self) -> str:
        """`sha256:` and a hash of all that was captured."""
        return self._digest

    @property
    def files(self) -> tuple[str, ...]:
        """POSIX paths, in UTF-8 byte order."""
        return tuple(self._files)

    @property
    def file_count(self) -> int:
        """How many files it has."""
        return len(self._files)

    @property
    def total_bytes(self) -> int:
        """The size of all its files together."""
        return sum(len(file.content) for file in self._files.values())

    def read_bytes(self, path: str) -> bytes:
        """The content of one of `files`. Raises KeyError for any other path."""
        if type(path) is not str:
            raise TypeError(f"path must be str, not {type(path).__name__}")
        return bytes(self._files[path].content)

    def write_to(self, directory: str | os.PathLike[str]) -> None:
        """Create `directory` with these files, atomically.

        Raises FileExistsError if it exists, and FileNotFoundError if its parent does not.
        """
        write_tree(self._files, directory)

    def __eq__(self, other: object) -> bool:
        return self._digest == other._digest if isinstance(other, Snapshot) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._digest)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} objects cannot be changed")


def files_of(snapshot: Snapshot) -> Mapping[str, File]:
    """For the Host, which copies and compares large files without reading them into memory."""
    return snapshot._files
