"""A schema together with the functions compiled from it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Generic, TypeVar

from codegen.runtime._errors import Check, too_deep, validate
from codegen.runtime._model import Unchecked, plain, unstructure
from codegen.runtime._numpy_values import unboxed

_T = TypeVar("_T")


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
    """The check and the builder of one schema, whose typed form is `_T`."""

    __slots__ = ("build", "check")

    def __init__(self, check: Check, build: Callable[[object], _T]) -> None:
        self.check = check
        self.build = build
        """Gives the typed form of a value that has passed `check`."""

    def is_valid(self, value: object) -> bool:
        try:
            return self.check(value) is None
        except RecursionError:
            return False

    def validate(self, value: object) -> None:
        """Raise ValidationError unless `value` meets the schema."""
        validate(self.check, value)

    def structure(self, value: object) -> _T:
        """Check a plain value and give its typed form."""
        try:
            if not (mismatch := self.check(value)):
                return self.build(value)
        except RecursionError:
            raise too_deep(value) from None
        raise mismatch.error()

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
