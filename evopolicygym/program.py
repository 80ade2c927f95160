"""A Program: an immutable snapshot of the directory that holds a Policy's source."""

from __future__ import annotations

import os
from collections.abc import Mapping

from evopolicygym._base.file_tree import Errors, File, capture
from evopolicygym._base.hashing import Hasher
from evopolicygym._base.snapshot import Snapshot
from evopolicygym._records import ProgramLimits
from evopolicygym.errors import ProgramChangedError, ProgramLimitError, ProgramSourceError
from evopolicygym.policy import POLICY_ABI_VERSION

__all__ = ["Program", "ProgramLimits"]

_ENTRYPOINT = "policy.py:make_policy"
_ERRORS = Errors(ProgramSourceError, ProgramLimitError, ProgramChangedError)


class Program(Snapshot):
    """The files of a Policy, identified by their digest. Made by `Program.from_directory`."""

    __slots__ = ()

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
    def entrypoint(self) -> str:
        return _ENTRYPOINT

    @property
    def policy_abi(self) -> str:
        return POLICY_ABI_VERSION

    def __repr__(self) -> str:
        return f"Program(digest={self._digest!r}, file_count={self.file_count})"

    def __reduce__(self) -> tuple[object, ...]:
        return _assemble, ({name: file.content for name, file in self._files.items()},)


def _assemble(files: Mapping[str, bytes]) -> Program:
    hasher = Hasher("program").sized(_ENTRYPOINT).sized(POLICY_ABI_VERSION).number(len(files))
    for name, content in files.items():
        hasher.sized(name).sized(content)
    captured = {name: File(content) for name, content in files.items()}
    return Program._of(files=captured, digest=hasher.digest())
