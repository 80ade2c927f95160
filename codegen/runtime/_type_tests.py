"""Tests for what a plain form no longer shows: of which class a value was, or that it was a tuple."""

from __future__ import annotations

import types
import typing
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from codegen.runtime._model import Absent, Model, Unchecked

_Test: TypeAlias = Callable[[Unchecked], bool]

_DEEPEST = 4
_SCALARS = frozenset({type(None), bool, int, float, str, Absent})
_UNTESTED = {"Json": object, "PolicyValue": object}


class Type(NamedTuple):
    """The values that are of one of the `classes`, or else are a container that `holds` accepts."""

    classes: tuple[type, ...]
    holds: _Test
    is_built: bool
    """Whether it has a generated class or a tuple in it. If not, the check says everything."""
    items: tuple[tuple[type, Type], ...]
    """Each kind of container that `holds` accepts, with the type of what is in it."""

    @property
    def is_scalar(self) -> bool:
        return not self.items and _SCALARS.issuperset(self.classes)

    def admits(self, value: object) -> bool:
        return isinstance(value, self.classes) or self.holds(value)


class TypeReader:
    """Reads the annotations of one generated module."""

    def __init__(self, namespace: dict[str, object]) -> None:
        self._namespace = namespace
        self._known: dict[tuple[object, int], Type] = {}

    def read(self, annotation: object, depth: int = 0) -> Type:
        if (annotation, depth) not in self._known:
            self._known[annotation, depth] = self._union(self._members(annotation), depth)
        return self._known[annotation, depth]

    def _members(self, annotation: object) -> list[Unchecked]:
        if isinstance(annotation, typing.ForwardRef):
            annotation = annotation.__forward_arg__
        if isinstance(annotation, str):
            annotation = eval(annotation, self._namespace, _UNTESTED)
        if typing.get_origin(annotation) in (typing.Union, types.UnionType):
            return [inner for each in typing.get_args(annotation) for inner in self._members(each)]
        return [annotation]

    def _union(self, members: list[Unchecked], depth: int) -> Type:
        classes: list[type] = []
        containers: list[tuple[type, Type]] = []
        is_built = False
        for member in members:
            origin: Unchecked = typing.get_origin(member)
            arguments = typing.get_args(member)
            if origin is typing.Literal:
                classes += [kind for each in arguments for kind in _classes(type(each))]
            elif origin in (list, dict) and depth < _DEEPEST:
                item = self.read(arguments[-1], depth + 1)
                containers.append((origin, item))
                is_built |= item.is_built
            else:
                classes += _classes(origin or member)
        is_built |= any(kind is tuple or issubclass(kind, Model) for kind in classes)
        holds = _any_of([_container_test(*each) for each in containers])
        return Type(tuple(dict.fromkeys(classes)), holds, is_built, tuple(containers))


def _classes(kind: object) -> list[type]:
    if kind in (int, float):
        return [int, float]
    return [type(None)] if kind is None else [kind] if isinstance(kind, type) else []


def _container_test(origin: type, item: Type) -> _Test:
    if origin is dict:
        return lambda value: isinstance(value, dict) and all(map(item.admits, value.values()))
    classes, holds = item.classes, item.holds

    def test(value: object) -> bool:
        if not isinstance(value, list):
            return False
        for each in value:  # noqa: SIM110 (`all` takes twice as long on short lists)
            if not (isinstance(each, classes) or holds(each)):
                return False
        return True

    return test


def _any_of(tests: list[_Test]) -> _Test:
    return tests[0] if len(tests) == 1 else lambda value: any(test(value) for test in tests)
