"""Where trajectories are read from: a store, JSON Lines, or ATIF files."""

from __future__ import annotations

import io
import json
import os
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, Final, TypeAlias

from codegen.runtime import ValidationError
from evopolicygym._records.trajectories import Trajectory
from evopolicygym.errors import InputError
from evopolicygym.trajectory._long_lines import (
    MAX_CHARACTERS,
    TOKEN,
    LongLine,
    decode_at,
    first_surrogate,
    not_json,
)
from evopolicygym.trajectory._records import AnyTrajectory, several, typed
from evopolicygym.trajectory._store import Added, Store
from evopolicygym.trajectory._store.database import is_store
from evopolicygym.trajectory._summary import TrajectorySummary, summarize

StrPath: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = StrPath | Iterable[AnyTrajectory]

_LONG_LINE: Final = 2**24  # characters
_TRAINING_KEYS: Final = frozenset({"messages", "prompt_ids"})
_ATIF_KEYS: Final = frozenset({"steps", "schema_version"})
_OTHER_FILES: Final = {
    b"\x1f\x8b": "it is compressed with gzip; unpack it, or pipe it in with `-` as the source",
    b"\x28\xb5\x2f\xfd": "it is compressed with zstd; unpack it, or pipe it in with `-` as the source",
    b"PK\x03\x04": "it is a zip archive; unpack it",
    b"PAR1": "it is Parquet, which is only written; give the store or a JSON Lines file",
}


def read_trajectories(source: Source) -> Iterator[Trajectory]:
    """Each trajectory of a store, a JSON Lines file, an ATIF file or a folder of ATIF files.

    Raises InputError, with the file and the line, on reaching one that is not valid.
    """
    with open_source(source) as records:
        yield from map(typed, records)


def read_summaries(source: StrPath) -> Iterator[TrajectorySummary]:
    """A summary of each trajectory. The steps in a store are not read for it."""
    if is_store(source):
        with Store(source) as store:
            yield from store.summaries()
    else:
        yield from map(summarize, read_trajectories(source))


def find_trajectory(source: StrPath, trajectory_id: str) -> Trajectory:
    """One trajectory in full. Raises InputError if the source has none with that id."""
    if is_store(source):
        with Store(source) as store:
            if trajectory_id in store:
                return store[trajectory_id]
    else:
        for trajectory in read_trajectories(source):
            if trajectory.trajectory_id == trajectory_id:
                return trajectory
    raise InputError(f"{os.fspath(source)} has no trajectory with the id {trajectory_id!r}")


def import_trajectories(source: StrPath, store: StrPath, *, pending: bool = False) -> Added:
    """Add all of a source to a store, which is created if need be; on any error, add nothing.

    `pending` is as for `Store.add`.
    """
    if os.path.exists(store) and os.path.samefile(source, store):
        raise InputError(f"{os.fspath(store)} cannot be imported into itself")
    if not (os.path.exists(store) or is_stream(Path(source))):
        with open_source(source) as records:  # a file of another kind must leave no empty store
            for first in islice(records, 1):
                typed(first)
    with open_source(source) as records, Store(store, create=True) as destination:
        return destination.add(records, pending=pending)


def judge_from_file(store: StrPath, judge: str, file: StrPath) -> Added:
    """`Store.judge`, from JSON Lines that each have a `trajectory_id` and a `reward`."""

    def pair(line: AnyTrajectory) -> tuple[Any, Any]:
        if not (isinstance(line, Mapping) and line.keys() >= {"trajectory_id", "reward"}):
            raise InputError('expected an object such as {"trajectory_id": "ID", "reward": 0.5}')
        return line["trajectory_id"], line["reward"]

    with open_source(file) as lines, Store(store) as destination:
        return destination.judge(judge, map(pair, lines))


def is_stream(path: Path) -> bool:
    """Whether the path is of a pipe, or is one such as /dev/stdin."""
    return path.is_fifo() or str(path.parent) in ("/dev", "/dev/fd")


@contextmanager
def open_source(source: Source) -> Iterator[Iterator[AnyTrajectory]]:
    """The records of a source, those of a file as plain dicts that nothing has checked yet.

    An InputError that is raised in the block is given the place of the record at hand.
    """
    if not isinstance(source, str | os.PathLike):
        yield iter(several(source))
        return
    os.stat(source)
    reader = _Reader()
    try:
        with closing(reader.read(Path(source))) as records:
            yield records
    except (InputError, RecursionError) as error:
        if not reader.place:
            raise
        kind = type(error) if isinstance(error, InputError) else InputError
        cause = error if isinstance(error, InputError) else "it is nested too deeply"
        raise kind(f"{reader.place}: {cause}") from None


class _Reader:
    def __init__(self) -> None:
        self.place = ""

    def read(self, path: Path) -> Generator[AnyTrajectory, None, None]:
        if is_store(path):
            with Store(path) as store:
                for trajectory in store:
                    self.place = f"{path}, trajectory {trajectory.trajectory_id}"
                    yield trajectory
        else:
            files = sorted(path.glob("[!.]*.json")) if path.is_dir() else [path]
            if not files:
                raise InputError(f"{path} is a folder with no .json file in it")
            for file in files:
                yield from map(_record, self._values(file))
        self.place = ""

    def _values(self, path: Path) -> Iterator[object]:
        with path.open("rb") as binary:
            start = binary.peek(4)[:4]
            for signature, problem in _OTHER_FILES.items():
                if start.startswith(signature):
                    self.place = str(path)
                    raise InputError(problem)
            encoding = json.detect_encoding(start)
            text = io.TextIOWrapper(binary, encoding, errors="surrogateescape")
            number, is_first = 0, True
            try:
                while line := text.readline(_LONG_LINE):
                    number += 1
                    if line.isspace():
                        continue
                    opening = line.strip() if is_first else ""
                    if opening[:1] == "[" or opening == "{" or (opening and path.suffix == ".json"):
                        line += text.read(MAX_CHARACTERS)  # documents that span lines
                    elif len(line) == _LONG_LINE and not line.endswith("\n"):
                        if line.lstrip()[:1] == "{":
                            self.place, is_first = f"{path}, line {number}", False
                            yield from LongLine(line, text.readline)
                            continue
                        line += text.readline(MAX_CHARACTERS)
                    is_first = False
                    yield from self._parse(line.rstrip(), path, number)
            except UnicodeDecodeError as error:
                self.place = str(path)
                raise InputError(f"it is not text in {encoding}: {error.reason}") from None

    def _parse(self, text: str, path: Path, first_line: int) -> Iterator[object]:
        """The JSON values in `text`, or the items of those that are arrays."""
        line, counted, end = first_line, 0, 0

        def move_to(position: int) -> None:
            nonlocal line, counted
            line, counted = line + text.count("\n", counted, position), position
            self.place = f"{path}, line {line}"

        move_to(0)
        if len(text) >= MAX_CHARACTERS:
            raise InputError(f"a record may have {MAX_CHARACTERS:,} characters at most")
        if (position := first_surrogate(text)) is not None:
            move_to(position)
            raise InputError("it is not UTF-8 text")
        while token := TOKEN.search(text, end):
            move_to(token.start())
            try:
                value, end = decode_at(text, token.start())
            except json.JSONDecodeError as error:
                move_to(error.pos)
                raise not_json(error, error.colno) from None
            if spanned := text.count("\n", token.start(), end):
                # A fault's pointer says where it is; the value's first line would mislead.
                is_alone = not token.start() and not TOKEN.search(text, end)
                self.place = str(path) if is_alone else f"{path}, lines {line} to {line + spanned}"
            if not (isinstance(value, list) and value):
                yield value
                continue
            whole = self.place
            for index, item in enumerate(value, 1):
                self.place = f"{whole}, item {index}"
                yield item


def _record(value: object) -> AnyTrajectory:
    if isinstance(value, Trajectory):
        return value
    if not isinstance(value, dict):
        raise InputError(str(ValidationError("", "a trajectory, which is an object", value)))
    if "transitions" not in value and not _TRAINING_KEYS.isdisjoint(value):
        raise InputError("it is a row for a trainer, which is only written; give the store")
    if "transitions" not in value and not _ATIF_KEYS.isdisjoint(value):
        from evopolicygym.trajectory._formats.atif import from_atif

        return from_atif(value)
    return value
