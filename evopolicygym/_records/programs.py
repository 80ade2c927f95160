"""A Program, which the records of Runs hold, and its JSON form."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from codegen.runtime import Json, ValidationError, pointer
from evopolicygym._base.file_tree import Errors, File, Keeper, capture
from evopolicygym._base.hashing import Hasher
from evopolicygym._base.private_files import find_private
from evopolicygym._base.snapshot import Snapshot, files_of
from evopolicygym._base.spool import Content, chunks
from evopolicygym._records._generated.program import ProgramLimits
from evopolicygym._records._rules import from_base64, to_base64
from evopolicygym.errors import (
    InputError,
    ProgramChangedError,
    ProgramLimitError,
    ProgramSourceError,
)
from evopolicygym.policy import POLICY_ABI_VERSION

_ENTRYPOINT = "policy.py:make_policy"
_ERRORS = Errors(ProgramSourceError, ProgramLimitError, ProgramChangedError)


class Program(Snapshot):
    """The files of a Policy, identified by their digest. Made by `Program.from_directory`."""

    __slots__ = ("_folder", "_name")
    _folder: str
    """Where it was captured. Only `from_directory` sets it."""
    _name: str | None

    @classmethod
    def from_directory(
        cls, path: str | os.PathLike[str], *, limits: ProgramLimits | None = None
    ) -> Program:
        """Capture a directory that has `policy.py` at its top.

        `.git`, `__pycache__`, `*.pyc` and file modes are left out. Raises ProgramSourceError for a
        missing directory, a link, a special file, a bad name or a file with seeds or credentials;
        ProgramLimitError over `limits`; and ProgramChangedError if the directory changes meanwhile.
        """
        if limits is not None and type(limits) is not ProgramLimits:
            raise TypeError(f"limits must be ProgramLimits, not {type(limits).__name__}")
        files = capture(path, limits or ProgramLimits(), _ERRORS)
        if "policy.py" not in files:
            raise ProgramSourceError(
                "a Program needs policy.py, with make_policy(context), at the top of its directory"
            )
        if private := find_private(files):
            raise ProgramSourceError(
                f"the folder holds {private}, which a Policy must not see; move it elsewhere"
            )
        # Through bytes, so that a name in another encoding can still be stored.
        folder = os.fsencode(os.path.basename(os.path.abspath(path))).decode(errors="replace")
        program = assemble({name: file.content for name, file in files.items()}, folder or None)
        object.__setattr__(program, "_folder", os.path.realpath(path))
        return program

    @property
    def name(self) -> str | None:
        """The name of the directory that it was captured from. It is no part of the digest."""
        return self._name

    @property
    def entrypoint(self) -> str:
        """The file and the function that make the Policy."""
        return _ENTRYPOINT

    @property
    def policy_abi(self) -> str:
        """The version of the interface that its Policy follows."""
        return POLICY_ABI_VERSION

    def __repr__(self) -> str:
        return f"Program(digest={self._digest!r}, file_count={self.file_count})"

    def __reduce__(self) -> tuple[object, ...]:
        return assemble, ({name: self.read_bytes(name) for name in self._files}, self._name)


def assemble(files: Mapping[str, Content], folder: str | None = None) -> Program:
    hasher = Hasher("program").sized(_ENTRYPOINT).sized(POLICY_ABI_VERSION).number(len(files))
    captured, keeper = {}, Keeper()
    for name, content in files.items():
        hasher.sized(name).number(len(content))
        for chunk in chunks(content):
            hasher.raw(chunk)
        is_in_memory = isinstance(content, bytes)
        captured[name] = File(
            keeper.keep(chunks(content), len(content)) if is_in_memory else content
        )
    return Program._of(files=captured, digest=hasher.digest(), name=folder)


def recapture(path: str | os.PathLike[str]) -> Program:
    """A Program that was accepted once, under whatever limits and rules held then."""
    files = capture(path, ProgramLimits(2**40, 2**60, 2**60), _ERRORS)
    return assemble({name: file.content for name, file in files.items()}, os.path.basename(path))


def check_outside(
    program: Program, path: str | os.PathLike[str], error: type[InputError] = InputError
) -> None:
    """Raise `error` if a store, a record or a trace at `path` would become part of the next capture."""
    folder = getattr(program, "_folder", None)
    if folder and Path(os.path.realpath(path)).is_relative_to(folder):
        raise error(
            f"{os.fspath(path)} is inside the Program's folder, where a Policy would read about "
            "its Episodes; choose a place outside"
        )


def lend(program: Program) -> Callable[[], Program]:
    """For another process of this machine, while `program` lives. It pickles no large file."""
    return partial(Program._of, files=files_of(program), digest=program.digest, name=program.name)


def program_to_json(program: Program) -> Json:
    files: Json = {name: to_base64(program.read_bytes(name)) for name in program.files}
    return {"digest": program.digest, "files": files}


def program_from_json(document: object) -> Program:
    match document:
        case {"digest": digest, "files": {"policy.py": _} as files, **rest} if not rest:
            for name in files:
                if {"", ".", ".."} & {*name.split("/")} or "\\" in name or "\0" in name:
                    raise ValidationError(pointer(["files", name]), "a relative path", name)
            program = assemble({name: from_base64(files[name]) for name in sorted(files)})
            if digest != program.digest:
                raise ValidationError(
                    "/digest", f"the digest of the files, {program.digest}", digest
                )
            return program
    raise ValidationError("", "an object with a digest and files, policy.py among them", document)
