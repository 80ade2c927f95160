"""Task files: JSON Lines, a task a line. The generator checks them, and the Host reads them.

Only an index stays in memory, at eight bytes a task. Blank lines are no tasks.
"""

from __future__ import annotations

import json
import os
from array import array
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import BinaryIO, Final, NoReturn

from codegen._problems import Problem, SchemaError
from codegen.runtime import Check, Unchecked, ValidationError, from_tagged

__all__ = ["MAX_LINE_BYTES", "TaskFile"]

MAX_LINE_BYTES: Final = 64 * 2**20
_MOST_PROBLEMS: Final = 20
_MOST_BRACKETS_UNMEASURED: Final = 64
_MAX_DEPTH: Final = 64


class TaskFile:
    """The tasks of one file, each of which must pass `check`. `tensor` builds a `$type: tensor`.

    Whatever is wrong raises SchemaError, with the file, the line and the field.
    """

    def __init__(self, path: Path, check: Check, tensor: Callable[..., object]) -> None:
        self.path = path
        self._check = check
        self._tensor = tensor
        self._stamp: tuple[int, int] | None = None

    def __len__(self) -> int:
        return len(self._offsets)

    def __iter__(self) -> Iterator[Unchecked]:
        """Every task, in order, with no index."""
        for number, _, line in self._lines():
            try:
                yield self._parse(line)
            except ValueError as error:
                raise SchemaError([self._problem(number, error)]) from None

    def read(self, indices: Iterable[int]) -> Iterator[Unchecked]:
        """The tasks at these places, counted from 0."""
        offsets = self._offsets
        with self._open() as file:
            for index in indices:
                file.seek(offsets[index])
                try:
                    yield self._parse(file.readline(MAX_LINE_BYTES + 1))
                except ValueError as error:
                    raise SchemaError([self._problem(self.line_number(index), error)]) from None

    def line_number(self, index: int) -> int:
        """Where the task at this place is. It reads the file up to there."""
        return next(islice(self._lines(), index, None))[0]

    def problems(self) -> list[Problem]:
        """The mistakes of the first lines that have one."""
        found: list[Problem] = []
        try:
            for number, _, line in self._lines():
                try:
                    self._parse(line)
                except ValueError as error:
                    found.append(self._problem(number, error))
                    if isinstance(error, _NotLines) or len(found) == _MOST_PROBLEMS:
                        break
        except SchemaError as error:
            found += error.problems
        return found

    @property
    def is_stale(self) -> bool:
        """Whether the file has changed since this object first read it."""
        try:
            return self._stamp not in (None, _stamp(self.path.stat()))
        except OSError:
            return True

    @cached_property
    def _offsets(self) -> array[int]:
        return array("Q", (offset for _, offset, _ in self._lines()))

    def _lines(self) -> Iterator[tuple[int, int, bytes]]:
        """The number, offset and bytes of each line that is not blank."""
        is_empty = True
        with self._open() as file:
            start = file.read(len(BOM_UTF8))
            if start.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) or b"\0" in start:
                raise self._error("is not UTF-8 text; save it as UTF-8")
            offset = file.seek(len(start) if start == BOM_UTF8 else 0)
            for number, line in enumerate(iter(partial(file.readline, MAX_LINE_BYTES + 1), b""), 1):
                if (size := len(line)) > MAX_LINE_BYTES:
                    raise self._error(f"is longer than {MAX_LINE_BYTES >> 20} MiB", number)
                if not line.isspace():
                    is_empty = False
                    yield number, offset, line
                offset += size
        if is_empty:
            raise self._error("has no tasks; write one JSON value on each line")

    @contextmanager
    def _open(self) -> Iterator[BinaryIO]:
        try:
            with self.path.open("rb") as file:
                stamp = _stamp(os.fstat(file.fileno()))
                if self._stamp not in (None, stamp):
                    raise self._error("was changed while its tasks were in use")
                self._stamp = stamp
                yield file
        except OSError as error:
            raise self._error(f"cannot be read: {error.strerror}") from None

    def _parse(self, line: bytes) -> Unchecked:
        try:
            text = line.decode()
            task = _decode(text)
            if len(text) > 2 * _MOST_BRACKETS_UNMEASURED and _is_too_deep(text, task):
                raise RecursionError
            if "\\ud" in text or "\\uD" in text:
                json.dumps(task, ensure_ascii=False).encode()
            if '"$type"' in text:
                task = from_tagged(task, self._tensor)
            if mismatch := self._check(task):
                raise mismatch.error()
        except UnicodeDecodeError:
            raise ValueError("is not UTF-8 text; save the file as UTF-8") from None
        except UnicodeEncodeError:
            raise ValueError("has text with a lone surrogate, which is not Unicode") from None
        except json.JSONDecodeError as error:
            raise _not_json(error) from None
        except RecursionError:
            raise ValueError(f"is nested more than {_MAX_DEPTH} levels deep") from None
        except ValidationError:
            if line.lstrip()[:1] == b"[" and len(self) == 1:
                raise _NotLines(f"is one JSON array; {_ONE_A_LINE}") from None
            raise
        return task

    def _problem(self, number: int, error: ValueError) -> Problem:
        place = error.pointer if isinstance(error, ValidationError) else ""
        cause = str(error).removeprefix(f"{place}: " if place else "")
        return Problem(self._name(), number, place, cause)

    def _error(self, cause: str, number: int | None = None) -> SchemaError:
        return SchemaError.about(self._name(), cause, number)

    def _name(self) -> str:
        from codegen._documents import display_name

        return display_name(self.path)


class _NotLines(ValueError):
    """The whole file has another form, so its further lines would only repeat this."""


_ONE_A_LINE: Final = "a task file has one whole task on each line, with nothing between them"


def _not_json(error: json.JSONDecodeError) -> ValueError:
    line = error.doc.strip()
    if error.msg == "Extra data" and "\r" in line:
        return _NotLines("ends its lines with CR alone; save it with LF or CRLF")
    if line.startswith("```"):
        return ValueError("is a Markdown fence; remove it")
    if line in ("[", "{", "[{"):
        return _NotLines(f"starts a value that goes on below; {_ONE_A_LINE}")
    cause = f"is not JSON: {error.msg.removesuffix(' at')} (column {min(error.pos, len(error.doc.rstrip())) + 1})"
    if line.startswith(("//", "#")):
        return ValueError(f"{cause}; JSON has no comments")
    return ValueError(f"{cause}; {_ONE_A_LINE}" if error.msg == "Extra data" else cause)


def _is_too_deep(text: str, task: Unchecked) -> bool:
    if text.count("[") + text.count("{") <= _MOST_BRACKETS_UNMEASURED:
        return False
    level = [task]
    for _ in range(_MAX_DEPTH + 1):
        holders = (each for each in level if type(each) in (list, dict))
        level = [i for each in holders for i in (each.values() if type(each) is dict else each)]
    return bool(level)


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(entries := dict(pairs)) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise ValueError(f"the key {key!r} is given twice")
            seen.add(key)
    return entries


def _constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON number; write null for a missing value")


_decode: Final = json.JSONDecoder(object_pairs_hook=_object, parse_constant=_constant).decode


def _stamp(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns
