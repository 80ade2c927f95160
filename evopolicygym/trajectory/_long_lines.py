"""A line of JSON that is too long to hold, read a transition at a time."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, Final

import attrs

from codegen.runtime import ValidationError
from evopolicygym._records.converter import converter
from evopolicygym._records.paging import CHUNK_BYTES
from evopolicygym._records.trajectories import Event, Transition
from evopolicygym._records.transitions import Transitions, as_transitions, paged_transitions
from evopolicygym.errors import InputError
from evopolicygym.trajectory._records import from_record

MAX_CHARACTERS: Final = 2**30
"""Of what must be held at once: a transition, or else a whole document."""
TOKEN: Final = re.compile(r"\S")

_SURROGATE_ESCAPE: Final = re.compile(r"\\u[dD][89a-fA-F]")
_decode: Final = json.JSONDecoder().raw_decode


def decode_at(text: str, start: int) -> tuple[Any, int]:
    """The value that begins there, and its end. Raises JSONDecodeError or InputError."""
    try:
        value, end = _decode(text, start)
    except json.JSONDecodeError:
        raise
    except ValueError:
        raise InputError("it has an integer with thousands of digits") from None
    if _SURROGATE_ESCAPE.search(text, start, end) and (
        first_surrogate(json.dumps(value, ensure_ascii=False)) is not None
    ):
        raise InputError("it has text with a lone surrogate, which is not Unicode")
    return value, end


def first_surrogate(text: str) -> int | None:
    try:
        text.isascii() or text.encode()
    except UnicodeEncodeError as error:
        return error.start
    return None


def not_json(error: json.JSONDecodeError, column: int) -> InputError:
    cause = error.msg.removesuffix(" at").removesuffix(" starting")
    return InputError(f"it is not JSON: {cause} (column {column})")


class LongLine:
    """Given the start of a line of objects, and a `readline` that gives the rest."""

    def __init__(self, start: str, readline: Callable[[int], str]) -> None:
        self._readline = readline
        self._text, self._at, self._dropped = "", 0, 0
        self._take_in(start)

    def __iter__(self) -> Iterator[object]:
        """A Trajectory for each object that has transitions, and any other as it is."""
        while self._peek():
            fields = {}
            for _ in self._entries("{", "}"):
                if self._peek() != '"':
                    raise self._expected("a property name")
                name = self._value()
                self._skip(":")
                is_long = name == "transitions" and self._peek() == "["
                fields[name] = self._transitions() if is_long else self._value()
            yield _assemble(fields) if type(fields.get("transitions")) is Transitions else fields

    def _transitions(self) -> Transitions:
        def pieces() -> Iterator[Transitions]:
            piece: list[Transition] = []
            start = self._dropped + self._at
            for index in self._entries("[", "]"):
                if piece and self._dropped + self._at - start > CHUNK_BYTES:
                    yield as_transitions(piece)
                    piece, start = [], self._dropped + self._at
                piece.append(_structure(Transition, self._value(), f"/transitions/{index}"))
            yield as_transitions(piece)

        return paged_transitions(pieces())

    def _entries(self, opening: str, closing: str) -> Iterator[int]:
        """Stops before each entry of an object or an array, for the caller to read it."""
        self._skip(opening)
        index = 0
        while self._peek() != closing:
            if index:
                self._skip(",")
            yield index
            index += 1
        self._skip(closing)

    def _value(self) -> Any:
        self._peek()
        while True:
            try:
                value, end = decode_at(self._text, self._at)
                # What seems whole may be the start of a number: "1" of "1e-5".
                if end + 2 < len(self._text) or self._has_ended:
                    self._at = end
                    return value
            except json.JSONDecodeError as error:
                # More text can mend only a string that is open, or a fault near the end.
                is_open = error.msg.startswith("Unterminated") or error.pos + 16 > len(self._text)
                if self._has_ended or not is_open:
                    raise not_json(error, self._dropped + error.pos + 1) from None
            self._read_more()

    def _peek(self) -> str:
        """The next character that is no space, or nothing at the line's end."""
        while not (token := TOKEN.search(self._text, self._at)):
            self._at = len(self._text)
            if self._has_ended:
                return ""
            self._read_more()
        self._at = token.start()
        return token[0]

    def _skip(self, mark: str) -> None:
        if self._peek() != mark:
            raise self._expected(repr(mark))
        self._at += 1

    def _expected(self, what: str) -> InputError:
        return InputError(
            f"it is not JSON: Expecting {what} (column {self._dropped + self._at + 1})"
        )

    def _read_more(self) -> None:
        if (held := len(self._text) - self._at) >= MAX_CHARACTERS:
            raise InputError(f"one value may have {MAX_CHARACTERS:,} characters at most")
        self._take_in(self._readline(max(held, CHUNK_BYTES)))

    def _take_in(self, more: str) -> None:
        if first_surrogate(more) is not None:
            raise InputError("it is not UTF-8 text")
        self._dropped += self._at
        self._text, self._at = self._text[self._at :] + more, 0
        self._has_ended = not more or more.endswith("\n")


def _structure(kind: Any, value: object, place: str) -> Any:
    try:
        return converter().structure(value, kind)
    except ValidationError as error:
        raise InputError(
            str(type(error)(place + error.pointer, error.expected, error.found))
        ) from None


def _assemble(fields: dict[str, Any]) -> object:
    head = from_record({**fields, "transitions": [], "events": []})
    events = _structure(tuple[Event, ...], fields.get("events", []), "/events")
    try:
        return attrs.evolve(head, transitions=fields["transitions"], events=events)
    except ValueError as error:
        raise InputError(str(error)) from None
