"""A schema together with the functions compiled from it."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Generic, TypeVar

from codegen.runtime._errors import Check, ValidationError, too_deep
from codegen.runtime._model import Unchecked, plain, unstructure
from codegen.runtime._numpy_values import unboxed

_T = TypeVar("_T")

CALLS_BEFORE_FUSING = 100
"""Deriving a function takes a millisecond or so, which a few calls would never earn back."""


class PlainPolicy:
    """A Policy over generated types, seen as a Policy over plain values."""

    def __init__(self, act: Callable[[_T], object], observations: Space[_T]) -> None:
        self._act: Callable[[Unchecked], object] = act
        self.observations = observations
        self.on_refusal = getattr(getattr(act, "__self__", None), "on_refusal", None)

    def act(self, observation: object) -> Unchecked:
        return plain(self._act(self.observations.structure(observation)))

    def act_on_valid(self, observation: object) -> Unchecked:
        """`act`, for an observation that is known to be in `observations`."""
        return plain(self._act(self.observations.build(observation)))


class Schema(Generic[_T]):
    """The check and the builder of one schema, whose typed form is its type argument."""

    __slots__ = ("_calls", "build", "check", "structure")

    def __init__(self, check: Check, build: Callable[[object], _T]) -> None:
        self.check = check
        self.build = build
        """Gives the typed form of a value that has passed `check`."""
        self.structure: Callable[[object], _T] = self._structure_and_count
        """Checks a plain value and gives its typed form, or raises ValidationError."""
        self._calls = 0

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.check, self.build)

    def is_valid(self, value: object) -> bool:
        """Whether `value` meets the schema."""
        try:
            return self.check(value) is None
        except RecursionError:
            return False

    def validate(self, value: object) -> None:
        """Raise ValidationError unless `value` meets the schema."""
        try:
            mismatch = self.check(value)
        except RecursionError:
            raise too_deep(value) from None
        if mismatch:
            raise mismatch.error(partial(self.errors, value))

    def errors(self, value: object) -> list[ValidationError]:
        """Every way in which `value` breaks the schema; none if it is valid."""
        try:
            if self.check(value) is None:
                return []
            from codegen.runtime._derived.listing import all_errors

            return all_errors(self.check, value)
        except RecursionError:
            return [too_deep(value)]

    def _structure_and_count(self, value: object) -> _T:
        self._calls += 1
        if self._calls == CALLS_BEFORE_FUSING:
            from codegen.runtime._derived.fusing import fused_structure

            self.structure = fused_structure(self.check, self.build, self._check_then_build)
        return self._check_then_build(value)

    def _check_then_build(self, value: object) -> _T:
        try:
            if not (mismatch := self.check(value)):
                return self.build(value)
        except RecursionError:
            raise too_deep(value) from None
        raise mismatch.error(partial(self.errors, value))

    def unstructure(self, typed: _T) -> Unchecked:
        """Give back the plain value."""
        return unstructure(typed)


class Space(Schema[_T]):
    """The values that a benchmark allows in one place, and their typed form."""

    __slots__ = ("_schema",)

    def __init__(
        self, schema: dict[str, Unchecked] | str, check: Check, build: Callable[[object], _T]
    ) -> None:
        super().__init__(check, build)
        self._schema = schema

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self._schema, self.check, self.build)

    @property
    def schema(self) -> dict[str, Unchecked]:
        """A generated module holds it as JSON text, which few programs need parsed."""
        if isinstance(self._schema, str):
            import json

            self._schema = dict(json.loads(self._schema))
        return self._schema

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
