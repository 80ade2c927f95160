"""Joins a generated class to its check and its builder.

A constructor runs the check of the plain form, so that each constraint is written once. An
instance inside the new one was checked when it was made: its class is tested, and the check is
told not to descend into it. Making a tree of instances therefore checks each of them once.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from itertools import repeat

import attrs

from codegen.runtime._errors import Check, Mismatch
from codegen.runtime._formats import load_formats
from codegen.runtime._model import Build, Model, Unchecked, draft_of
from codegen.runtime._numpy_values import unbox_or_refuse
from codegen.runtime._type_tests import TypeReader


def bind(cls: Unchecked, check: Check, build: Build) -> Callable[[], Unchecked]:
    """Give a class `from_plain` and a checking constructor. Returns its writable twin."""

    def prepare(self: Model) -> None:
        # Left until now, since most classes of a large module are never called.
        cls.__attrs_post_init__ = _constructor_check(cls, check)
        cls.__attrs_post_init__(self)

    cls.__check__, cls.__build__ = staticmethod(check), staticmethod(build)
    if "__attrs_post_init__" not in vars(cls):
        cls.__attrs_post_init__ = prepare
    return draft_of(cls)


def prepare_classes(classes: Iterable[Unchecked]) -> None:
    """Do now what the first call of each generated class would, for a process that will fork."""
    load_formats()
    found: list[Unchecked] = [each for each in classes if type(each) is type]
    for cls in found:
        if getattr(getattr(cls, "__attrs_post_init__", None), "__module__", None) == __name__:
            cls.__attrs_post_init__ = _constructor_check(cls, cls.__check__)


def functions_of(cls: type[Model]) -> tuple[Check, Build]:
    """The check and the builder of a class that another module defines."""
    return cls.__check__, cls.__build__


def _constructor_check(cls: Unchecked, check: Unchecked) -> Callable[[Model], None]:
    to_plain = cls.to_plain
    outline: Unchecked = getattr(cls, "__outline__", None)
    has_extra = "extra" in attrs.fields_dict(cls)
    reader = TypeReader(check.__globals__)
    every = {field: reader.read(field.type) for field in attrs.fields(cls)}
    typed = {field: kind for field, kind in every.items() if kind.is_built}
    tests = [(field.name, kind.classes, kind.holds) for field, kind in typed.items()]

    def wrong_type(self: Unchecked, name: str) -> Mismatch:
        field = attrs.fields_dict(cls)[name]
        return Mismatch(str(field.type), getattr(self, name), str(field.alias))

    def check_flat(self: Unchecked) -> None:
        if mismatch := check(to_plain(self)):
            unbox_or_refuse(self, mismatch)

    def check_nested(self: Unchecked) -> None:
        for name, classes, holds in tests:
            value = getattr(self, name)
            if not (isinstance(value, classes) or holds(value)):
                return unbox_or_refuse(self, wrong_type(self, name))
        # An extra property may have the key of a part, and so stand in its place.
        is_shallow = outline and not (has_extra and self.extra)
        if mismatch := check(outline(self), False) if is_shallow else check(to_plain(self)):
            unbox_or_refuse(self, mismatch)

    return check_nested if typed else check_flat


def is_built(value: object) -> bool:
    """Whether `value` is an instance or a list that holds one, as no plain value is."""
    return any(map(isinstance, value if isinstance(value, list) else [value], repeat(Model)))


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
