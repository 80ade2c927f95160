"""Joins a generated class to its check and its builder.

A constructor runs the check of the plain form, so that each constraint is written once. An
instance inside the new one was checked when it was made: its class is tested, and the check is
told not to descend into it. Making a tree of instances therefore checks each of them once.
"""

from __future__ import annotations

import types
import typing
from collections.abc import Callable, Iterable, Mapping
from itertools import repeat

import attrs

from codegen.runtime._errors import Check, Mismatch
from codegen.runtime._model import Build, Model, Unchecked, draft_of
from codegen.runtime._numpy_values import unbox_or_refuse

_Test = Callable[[Unchecked], bool]

_DEEPEST_TYPE_TEST = 4
_UNTESTED = {"Json": object, "PolicyValue": object}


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


def functions_of(cls: type[Model]) -> tuple[Check, Build]:
    """The check and the builder of a class that another module defines."""
    return cls.__check__, cls.__build__


def _constructor_check(cls: Unchecked, check: Unchecked) -> Callable[[Model], None]:
    to_plain = cls.to_plain
    outline: Unchecked = getattr(cls, "__outline__", None)
    has_extra = "extra" in attrs.fields_dict(cls)
    annotations = _Annotations(check.__globals__)
    typed = [
        (field.name, test, field)
        for field in attrs.fields(cls)
        if (test := annotations.test_if_built(field.type))
    ]

    def check_flat(self: Unchecked) -> None:
        if mismatch := check(to_plain(self)):
            unbox_or_refuse(self, mismatch)

    def check_nested(self: Unchecked) -> None:
        for name, test, field in typed:
            if not test(getattr(self, name)):
                return unbox_or_refuse(self, Mismatch(field.type, getattr(self, name), field.alias))
        # An extra property may have the key of a part, and so stand in its place.
        is_shallow = outline and not (has_extra and self.extra)
        if mismatch := check(outline(self), False) if is_shallow else check(to_plain(self)):
            unbox_or_refuse(self, mismatch)

    return check_nested if typed else check_flat


class _Annotations:
    """Tests for what a plain form no longer shows: which class or tuple a value was."""

    def __init__(self, namespace: dict[str, object]) -> None:
        self._namespace = namespace
        self._known: dict[tuple[object, int], tuple[_Test, bool]] = {}

    def test_if_built(self, annotation: object) -> _Test | None:
        test, is_built = self._test(annotation, 0)
        return test if is_built else None

    def _members(self, annotation: object) -> list[Unchecked]:
        if isinstance(annotation, typing.ForwardRef):
            annotation = annotation.__forward_arg__
        if isinstance(annotation, str):
            annotation = eval(annotation, self._namespace, _UNTESTED)
        if typing.get_origin(annotation) in (typing.Union, types.UnionType):
            return [inner for each in typing.get_args(annotation) for inner in self._members(each)]
        return [annotation]

    def _test(self, annotation: object, depth: int) -> tuple[_Test, bool]:
        if (annotation, depth) not in self._known:
            self._known[annotation, depth] = self._compile(self._members(annotation), depth)
        return self._known[annotation, depth]

    def _compile(self, members: list[Unchecked], depth: int) -> tuple[_Test, bool]:
        accepted: list[type] = []
        containers: list[_Test] = []
        is_built = False
        for member in members:
            origin: Unchecked = typing.get_origin(member)
            arguments = typing.get_args(member)
            if origin is typing.Literal:
                accepted += [kind for each in arguments for kind in _classes(type(each))]
            elif origin in (list, dict) and depth < _DEEPEST_TYPE_TEST:
                test, holds_built = self._test(arguments[-1], depth + 1)
                containers.append(_container_test(origin, test))
                is_built |= holds_built
            else:
                accepted += _classes(origin or member)
        is_built |= any(kind is tuple or issubclass(kind, Model) for kind in accepted)
        classes = tuple(dict.fromkeys(accepted))
        if not containers:
            return _IsInstance(classes).test, is_built
        if len(containers) == 1 and not classes:
            return containers[0], is_built

        def any_member(value: object) -> bool:
            return isinstance(value, classes) or any(test(value) for test in containers)

        return any_member, is_built


class _IsInstance(typing.NamedTuple):
    classes: tuple[type, ...]

    def test(self, value: object) -> bool:
        return isinstance(value, self.classes)


def _classes(kind: object) -> list[type]:
    if kind in (int, float):
        return [int, float]
    return [type(None)] if kind is None else [kind] if isinstance(kind, type) else []


def _container_test(origin: type, test: _Test) -> _Test:
    if origin is dict:
        return lambda value: isinstance(value, dict) and all(map(test, value.values()))
    if owner := getattr(test, "__self__", None):
        classes = repeat(owner.classes)
        return lambda value: isinstance(value, list) and all(map(isinstance, value, classes))
    return lambda value: isinstance(value, list) and all(map(test, value))


def others(value: Mapping[str, object], known: frozenset[str]) -> dict[str, object]:
    """The properties that have no attribute."""
    if known.issuperset(value):
        return {}
    return {key: item for key, item in value.items() if key not in known}


def fill(draft: object, constants: Mapping[str, object]) -> None:
    for name, constant in constants.items():
        setattr(draft, name, constant)


def values_of(instance: object, names: Iterable[str]) -> dict[str, Unchecked]:
    return {name: getattr(instance, name) for name in names}
