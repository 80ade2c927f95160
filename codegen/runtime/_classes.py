"""Joins a generated class to its check and its builder."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from itertools import repeat
from typing import NamedTuple

from codegen.runtime._errors import Check
from codegen.runtime._formats import load_formats
from codegen.runtime._model import Build, Model, Unchecked, draft_of
from codegen.runtime._space import Schema


class _Binding(NamedTuple):
    cls: type
    schema: Schema[Unchecked]
    draft: Callable[[], Unchecked]
    keys: Mapping[str, str]
    parts: tuple[str, ...]

    def complete(self) -> None:
        from codegen.runtime._constructors import complete

        complete(self.cls)


def bind(
    cls: Unchecked, check: Check, build: Build, /, *, keys: Mapping[str, str] = {}, parts: str = ""
) -> Callable[[], Unchecked]:
    """Give a class `from_plain` and a checking constructor. Returns its writable twin.

    For a JsonModel, `keys` has the key of each attribute that is named otherwise, and `parts` names
    the attributes whose instances the check can be told to pass over.
    """
    draft = draft_of(cls)
    cls.__binding__ = _Binding(cls, Schema(check, build), draft, keys, tuple(parts.split()))
    return draft


def prepare_classes(classes: Iterable[Unchecked]) -> None:
    """Do now what the first call of each generated class would, for a process that will fork."""
    load_formats()
    for cls in classes:
        own = vars(cls) if type(cls) is type else {}
        if "__binding__" in own and "__attrs_post_init__" not in own:
            own["__binding__"].complete()


def functions_of(cls: type[Model]) -> tuple[Check, Build]:
    """The check and the builder of a class that another module defines."""
    return cls.__binding__.schema.check, cls.__binding__.schema.build


def is_built(value: object) -> bool:
    """Whether `value` is an instance or a list that holds one, as no plain value is."""
    if isinstance(value, list):
        return any(map(isinstance, value, repeat(Model)))
    return isinstance(value, Model)


def others(value: Mapping[str, object], known: frozenset[str]) -> dict[str, Unchecked]:
    """The properties that have no attribute."""
    if known.issuperset(value):
        return {}
    return {key: item for key, item in value.items() if key not in known}


def fill(draft: object, constants: Mapping[str, object]) -> None:
    for name, constant in constants.items():
        setattr(draft, name, constant)


def values_of(instance: object, names: Iterable[str]) -> dict[str, Unchecked]:
    return {name: getattr(instance, name) for name in names}
