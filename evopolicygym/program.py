"""A Program: an immutable snapshot of the directory that holds a Policy's source."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import NoReturn

from evopolicygym._file_tree import Errors, File, capture, write_tree
from evopolicygym._generated.program import ProgramLimits
from evopolicygym._hashing import Hasher
from evopolicygym.errors import ProgramChangedError, ProgramLimitError, ProgramSourceError
from evopolicygym.policy import POLICY_ABI_VERSION

__all__ = ["Program", "ProgramLimits"]

_ENTRYPOINT = "policy.py:make_policy"
_ERRORS = Errors(ProgramSourceError, ProgramLimitError, ProgramChangedError)


class Program:
    """The files of a Policy, identified by their digest. Made by `Program.from_directory`."""

    __slots__ = ("_digest", "_files")
    _digest: str
    _files: Mapping[str, bytes]

    def __init__(self, *arguments: object, **keywords: object) -> None:
        raise TypeError("a Program is made by Program.from_directory(path)")

    @classmethod
    def from_directory(
        cls, path: str | os.PathLike[str], *, limits: ProgramLimits | None = None
    ) -> Program:
        """Capture a directory that has `policy.py` at its top.

        `.git`, `__pycache__`, `*.pyc` and file modes are left out. Raises ProgramSourceError for a
        missing directory, a link, a special file or a bad name; ProgramLimitError over `limits`;
        and ProgramChangedError if the directory changes meanwhile.
        """
        if limits is not None and type(limits) is not ProgramLimits:
            raise TypeError(f"limits must be ProgramLimits, not {type(limits).__name__}")
        files = capture(path, limits or ProgramLimits(), _ERRORS)
        if "policy.py" not in files:
            raise ProgramSourceError(
                "a Program needs policy.py, with make_policy(context), at the top of its directory"
            )
        return _assemble({name: file.content for name, file in files.items()})

    @property
    def digest(self) -> str:
        """`sha256:` and a hash of every path and its content."""
        return self._digest

    @property
    def entrypoint(self) -> str:
        return _ENTRYPOINT

    @property
    def policy_abi(self) -> str:
        return POLICY_ABI_VERSION

    @property
    def files(self) -> tuple[str, ...]:
        """POSIX paths, in UTF-8 byte order."""
        return tuple(self._files)

    @property
    def file_count(self) -> int:
        return len(self._files)

    @property
    def total_bytes(self) -> int:
        return sum(map(len, self._files.values()))

    def read_bytes(self, path: str) -> bytes:
        """The content of one of `files`. Raises KeyError for any other path."""
        if type(path) is not str:
            raise TypeError(f"path must be str, not {type(path).__name__}")
        return self._files[path]

    def write_to(self, directory: str | os.PathLike[str]) -> None:
        """Create `directory` with these files, atomically.

        Raises FileExistsError if it exists, and FileNotFoundError if its parent does not.
        """
        write_tree({name: File(content) for name, content in self._files.items()}, directory)

    def __eq__(self, other: object) -> bool:
        return self._digest == other._digest if isinstance(other, Program) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._digest)

    def __repr__(self) -> str:
        return f"Program(digest={self._digest!r}, file_count={self.file_count})"

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a Program cannot be changed")

    def __reduce__(self) -> tuple[object, ...]:
        return _assemble, (self._files,)


def _assemble(files: Mapping[str, bytes]) -> Program:
    hasher = Hasher("program").sized(_ENTRYPOINT).sized(POLICY_ABI_VERSION).number(len(files))
    for name, content in files.items():
        hasher.sized(name).sized(content)
    program = object.__new__(Program)
    object.__setattr__(program, "_files", files)
    object.__setattr__(program, "_digest", hasher.digest())
    return program
