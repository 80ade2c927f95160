"""How a check says no.

A check returns None or a Mismatch. Unions try checks that are expected to fail, so a Mismatch
only holds references; its text is made when it becomes a ValidationError.
"""

from __future__ import annotations

import reprlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import filterfalse
from typing import TypeAlias

Check: TypeAlias = Callable[[object], "Mismatch | None"]
_Lister: TypeAlias = Callable[[], "list[ValidationError]"]

_SHALLOW = "a value that is not cyclic, and nested within Python's recursion limit"
_MOST_NAMES_SHOWN = 12


class ValidationError(ValueError):
    """A value breaks its schema at the JSON Pointer `pointer`."""

    __slots__ = ("_list_all",)  # and so is not pickled

    def __init__(self, pointer: str, expected: str, found: object) -> None:
        super().__init__(pointer, expected, found)
        self.pointer = pointer
        self.expected = expected
        self.found = found
        self._list_all: _Lister | None = None

    @property
    def errors(self) -> list[ValidationError]:
        """Every error of the value that was refused. They are looked for when this is read."""
        return (self._list_all and self._list_all()) or [self]

    def __str__(self) -> str:
        place = f"{self.pointer}: " if self.pointer else ""
        return f"{place}expected {self.expected}, found {show(self.found)}{self._remedy()}"

    def _remedy(self) -> str:
        if type(self.found).__module__ != "numpy":
            return ""
        if "tensor" in self.expected:
            return "; convert it with TensorValue.from_numpy()"
        return f"; convert it with .{'tolist' if getattr(self.found, 'ndim', 0) else 'item'}()"


class FieldError(ValidationError, TypeError):
    """A record was given a field of the wrong type or value."""

    def __init__(self, field: str, expected: str, found: object) -> None:
        super().__init__(field, expected, found)


class Mismatch:
    """What a check expected, what it found, and where."""

    __slots__ = ("expected", "found", "path")

    def __init__(self, expected: str, found: object, *path: str | int) -> None:
        self.expected = expected
        self.found = found
        self.path = path

    def under(self, *path: str | int) -> Mismatch:
        """Place this mismatch inside the value that holds the one checked."""
        self.path = path + self.path
        return self

    def expectation(self) -> str:
        return self.expected

    def error(self, list_all: _Lister | None = None) -> ValidationError:
        error = ValidationError(pointer(self.path), self.expectation(), self.found)
        error._list_all = list_all
        return error


class _UnexpectedProperty(Mismatch):
    __slots__ = ("known",)
    known: Collection[str]

    def expectation(self) -> str:
        names = sorted(self.known)
        if hint := suggestion(str(self.found), names):
            return f"a known property{hint}"
        if 0 < len(names) <= _MOST_NAMES_SHOWN:
            return f"only the properties {', '.join(map(repr, names))}"
        return self.expected


class _NoAlternative(Mismatch):
    __slots__ = ("alternatives",)
    alternatives: list[Mismatch]

    def expectation(self) -> str:
        wishes = dict.fromkeys(
            mismatch.expectation() for mismatch in self.alternatives[:_MOST_NAMES_SHOWN]
        )
        return ", or ".join(wishes)


def missing(value: Collection[str], name: str, known: frozenset[str] | None = None) -> Mismatch:
    """Blame a missing property, or else an unknown one, which is likely its misspelling."""
    if known is not None and not known.issuperset(value):
        return unexpected(value, known)
    return Mismatch(f"an object with the property {name!r}", value)


def unexpected(names: Iterable[str], known: Collection[str]) -> Mismatch:
    """Blame the first of `names` that is not known."""
    name = next(filterfalse(known.__contains__, names))
    mismatch = _UnexpectedProperty("no such property", name, name)
    mismatch.known = known
    return mismatch


def wrong_tag(value: Mapping[str, object], name: str, expected: str) -> Mismatch:
    """Blame the property that picks the member of a union."""
    return Mismatch(expected, value[name], name) if name in value else missing(value, name)


def wrong_constant(value: Mapping[str, object], constants: Mapping[str, object]) -> Mismatch | None:
    """Blame the first property that is present and differs from its constant."""
    for name, constant in constants.items():
        found = value.get(name, constant)
        kinds = (int, float) if type(constant) in (int, float) else (type(constant),)
        if not (type(found) in kinds and found == constant):
            return Mismatch(show(constant), found, name)
    return None


def index_of(items: Sequence[object], item: object, start: int = 0) -> int:
    """Find an item by identity, so that loops over valid data need not count."""
    return next(index for index in range(start, len(items)) if items[index] is item)


def any_of(value: object, *checks: Check) -> Mismatch | None:
    failures = []
    for check in checks:
        mismatch = check(value)
        if mismatch is None:
            return None
        failures.append(mismatch)
    return _closest(failures)


def one_of(value: object, *checks: Check) -> Mismatch | None:
    failures = []
    for check in checks:
        if mismatch := check(value):
            failures.append(mismatch)
    matches = len(checks) - len(failures)
    if matches == 1:
        return None
    if matches == 0:
        return _closest(failures)
    return Mismatch(f"a match for exactly one alternative, not {matches}", value)


def _closest(failures: list[Mismatch]) -> Mismatch:
    """Speak of the alternatives that got furthest into the value."""
    best = failures[0]
    for mismatch in failures:
        if len(mismatch.path) > len(best.path):
            best = mismatch
    rivals = [other for other in failures if other.path == best.path and other.found is best.found]
    if len(rivals) == 1:
        return best
    merged = _NoAlternative("", best.found, *best.path)
    merged.alternatives = rivals
    return merged


def too_deep(value: object) -> ValidationError:
    return ValidationError("", _SHALLOW, value)


def pointer(path: Iterable[object]) -> str:
    return "".join("/" + str(part).replace("~", "~0").replace("/", "~1") for part in path)


def suggestion(word: str, candidates: Iterable[str], cutoff: float = 0.7) -> str:
    """Give " (did you mean ...?)" if a candidate is close to `word`, else nothing."""
    import difflib

    close = difflib.get_close_matches(word[:200], list(candidates), n=1, cutoff=cutoff)
    return f" (did you mean {close[0]!r}?)" if close else ""


class _Brief(reprlib.Repr):
    def repr_int(self, value: int, level: int) -> str:
        # Python refuses to print very long integers.
        return repr(value) if value.bit_length() < 128 else f"a {value.bit_length()}-bit integer"

    def repr_instance(self, value: object, level: int) -> str:
        if all(hasattr(value, name) for name in ("dtype", "shape", "data")):
            dtype, shape = (getattr(value, name) for name in ("dtype", "shape"))
            if shape:
                return f"{type(value).__name__}(dtype={dtype}, shape={shape})"
        return super().repr_instance(value, level)


def show(value: object) -> str:
    """A short form of any value, however large or cyclic."""
    brief = _Brief()
    brief.maxlevel, brief.maxstring, brief.maxother, brief.maxdict = 2, 60, 80, 6
    text = brief.repr(value)
    if isinstance(value, list | tuple | str | bytes | dict) and "..." in text:
        return f"{text} (length {len(value)})"
    return text
