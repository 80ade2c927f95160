"""A schema together with the functions compiled from it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Generic, TypeVar

from codegen.runtime._errors import Check, Rejected, explain, too_deep, validate
from codegen.runtime._model import Unchecked, plain
from codegen.runtime._numpy_values import unboxed

_T = TypeVar("_T")


class PlainPolicy:
    """A Policy over generated types, seen as a Policy over plain values."""

    def __init__(self, act: Callable[[_T], object], observations: Space[_T]) -> None:
        self._act: Callable[[Unchecked], object] = act
        self._structure = observations.structure

    def act(self, observation: object) -> Unchecked:
        return plain(self._act(self._structure(observation)))


class Space(Generic[_T]):
    """The values that a benchmark allows in one place, and their typed form."""

    __slots__ = ("_structure", "check", "schema")

    def __init__(
        self, schema: dict[str, Unchecked], check: Check, structure: Callable[[object], _T]
    ) -> None:
        self.schema = schema
        self.check = check
        self._structure = structure

    def is_valid(self, value: object) -> bool:
        try:
            return self.check(value) is None
        except RecursionError:
            return False

    def validate(self, value: object) -> None:
        """Raise ValidationError unless `value` is in the space."""
        validate(self.check, value)

    def structure(self, value: object) -> _T:
        """Check a plain value and give its typed form."""
        try:
            return self._structure(value)
        except (Rejected, RecursionError):
            raise explain(self.check, value) from None

    def unstructure(self, typed: _T) -> Unchecked:
        """Give a fresh plain copy, checked anew since a list inside may have been changed."""
        try:
            value = plain(typed)
            mismatch = self.check(value) and self.check(value := unboxed(value))
        except RecursionError:
            raise too_deep(typed) from None
        if mismatch:
            raise mismatch.error()
        return value
