"""Read and write the JSON files of a record, so that a crash leaves each whole or absent."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from pathlib import Path
from types import UnionType
from typing import TypeVar

from codegen.files import replace_files
from codegen.runtime import Record
from evopolicygym._records.converter import from_json, to_json
from evopolicygym.errors import RunSetupError

_T = TypeVar("_T")


def as_line(record: Record) -> bytes:
    return json.dumps(to_json(record), separators=(",", ":"), allow_nan=False).encode() + b"\n"


def as_text(record: Record) -> bytes:
    return json.dumps(to_json(record), indent=2, allow_nan=False).encode() + b"\n"


def save(path: Path, record: Record) -> None:
    """Create or replace a file, durably."""
    replace_files({path: as_text(record)})


def load(path: Path, kind: type[_T]) -> _T:
    return _parse(_read(path), kind, str(path))


def load_if_present(path: Path, kind: type[_T]) -> _T | None:
    return load(path, kind) if path.exists() else None


def load_lines(path: Path, kind: type[_T] | UnionType) -> Iterator[_T]:
    """The entries of a Log. A last line without its end is one that a crash cut short."""
    for number, line in enumerate(_read(path).split(b"\n")[:-1], 1):
        if line.strip():
            yield _parse(line, kind, f"{path}, line {number}")


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise RunSetupError(f"cannot read {path}: {error.strerror}") from None


def _parse(text: bytes, kind: type[_T] | UnionType, place: str) -> _T:
    try:
        record: _T = from_json(kind, json.loads(text))
        return record
    except (ValueError, RecursionError) as error:
        raise RunSetupError(f"{place} is damaged or of another version: {error}") from None


class Log:
    """A JSON Lines file that only grows."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("r+b", buffering=0)
        self._end = self._file.read().rfind(b"\n") + 1
        self._file.truncate(self._end)

    def append(self, record: Record, *, durably: bool = False) -> None:
        line = as_line(record)
        written = 0
        while written < len(line):  # at `_end`, over whatever a failed write has left
            written += os.pwrite(self._file.fileno(), line[written:], self._end + written)
        self._end += written
        if durably:
            os.fsync(self._file.fileno())

    def close(self) -> None:
        self._file.close()
