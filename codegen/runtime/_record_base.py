"""The base of records: classes that are built from Python values, and have a JSON form."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from types import UnionType
from typing import Union, get_args, get_origin

import attrs

from codegen.runtime._model import Unchecked


def _field(attribute: attrs.Attribute[object]) -> object:
    import dataclasses

    default, kw_only = attribute.default, attribute.kw_only
    if default is attrs.NOTHING:
        return dataclasses.field(kw_only=kw_only)
    if isinstance(default, Mapping):  # which a dataclass refuses as a plain default
        return dataclasses.field(default_factory=lambda: default, kw_only=kw_only)
    return dataclasses.field(default=default, kw_only=kw_only)


@cache
def _dataclass_twin(record: type) -> type:
    import dataclasses  # brings in `inspect`, which would slow the start of every Policy

    fields = [(each.name, each.type, _field(each)) for each in attrs.fields(record)]
    return dataclasses.make_dataclass(record.__name__, fields, frozen=True)


class _FromTwin:
    """An attribute of a dataclass with the same fields, which is made on first use."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type) -> object:
        if not attrs.has(owner):
            raise AttributeError(self._name)
        return getattr(_dataclass_twin(owner), self._name)


class Record:
    """The base of every record, and of the hand-written class that has a record's rules."""

    __slots__ = ()
    # These let `dataclasses.replace`, `fields` and `asdict` take a record, as attrs' functions do.
    __dataclass_fields__ = _FromTwin()
    __dataclass_params__ = _FromTwin()

    def _check(self) -> None:
        """Raise ValueError for what a schema cannot state. It runs last in the constructor."""


def is_record(annotation: object) -> bool:
    kind = get_origin(annotation) or annotation
    return isinstance(kind, type) and issubclass(kind, Record)


def members(annotation: object) -> tuple[Unchecked, ...]:
    """The members of a union, or else the type alone."""
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
