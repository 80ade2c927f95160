"""A record's fields in a form that MessagePack holds without loss, and back.

How a field is packed follows from its type, and one that has its default is left out. So a new
optional field needs no code here, and changes no stored byte and no digest while it is unset.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from functools import cache, partial, reduce
from itertools import compress
from operator import attrgetter, iadd, is_not
from types import NoneType
from typing import Any, Final, NamedTuple, TypeAlias, TypeVar, get_args, get_origin, get_type_hints

import attrs

from evopolicygym._base import packing
from evopolicygym._records.trajectories import Transition
from evopolicygym._records.transitions import Columns
from evopolicygym.errors import InputError
from evopolicygym.policy import TensorValue

MAX_DEPTH: Final = 100

Fields: TypeAlias = dict[str, Any]

_T = TypeVar("_T")
_Coder: TypeAlias = Callable[[Any], Any]

_MANY: Final = 8
_CONTAINERS: Final = frozenset({list, tuple, dict})


def to_fields(record: object, apart: tuple[str, ...] = ()) -> Fields:
    """The fields that are set, other than those that are kept `apart`."""
    defaults, compared, read, packers, _ = _layout(type(record), apart)
    given = read(record)
    fields = dict(
        compress(zip(defaults, given, strict=True), map(is_not, given, defaults.values()))
    )
    for name in compared:
        if name in fields and fields[name] == defaults[name]:
            del fields[name]
    return _apply(packers, fields)


def from_fields(kind: type[_T], fields: Fields, **apart: object) -> _T:
    return kind(**_apply(_layout(kind).unpackers, fields), **apart)


def to_columns(columns: Columns) -> Fields:
    packers, packed = _layout(Transition).packers, dict(columns)
    for name in packers.keys() & packed.keys():
        pack, column = packers[name], packed[name]
        packed[name] = tuple(_lossless(column) if pack is _pack_value else _each(pack, column))
    return packed


def from_columns(columns: Fields) -> Columns:
    unpackers = _layout(Transition).unpackers
    return {
        name: tuple(_each(unpackers[name], column) if name in unpackers else column)
        for name, column in columns.items()
    }


def _apply(coders: Mapping[str, _Coder], fields: Fields) -> Fields:
    for name in coders.keys() & fields.keys():
        if (value := fields[name]) is not None:
            fields[name] = coders[name](value)
    return fields


def _each(coder: _Coder, items: Collection[Any]) -> list[Any]:
    return [None if item is None else coder(item) for item in items]


class _Layout(NamedTuple):
    defaults: Mapping[str, object]
    """For every field, in order; `attrs.NOTHING` where it is required."""
    compared: tuple[str, ...]
    """The fields that may equal their default without being that very object."""
    read: Callable[[object], tuple[Any, ...]]
    packers: Mapping[str, _Coder]
    unpackers: Mapping[str, _Coder]


def _make_layout(kind: type, apart: tuple[str, ...] = ()) -> _Layout:
    defaults = {each.name: each.default for each in attrs.fields(kind) if each.name not in apart}
    hints = get_type_hints(kind)
    coders = {name: _coders(hints[name]) for name in defaults}
    read = attrgetter(*defaults)
    return _Layout(
        defaults,
        tuple(name for name, default in defaults.items() if default not in (None, attrs.NOTHING)),
        read if len(defaults) > 1 else lambda record: (read(record),),
        {name: pack for name, (pack, _) in coders.items() if pack},
        {name: unpack for name, (_, unpack) in coders.items() if unpack},
    )


_layout: Final[Callable[..., _Layout]] = cache(_make_layout)


def _coders(hint: Any) -> tuple[_Coder | None, _Coder | None]:
    """What packs and what unpacks a value of this type. None where it can stay as it is."""
    origin, members = get_origin(hint), get_args(hint)
    if attrs.has(hint):
        return to_fields, partial(from_fields, hint)
    if origin is tuple:
        pack, unpack = _coders(members[0])
        return (
            partial(_each, pack) if pack else None,
            (lambda items: tuple(_each(unpack, items))) if unpack else tuple,
        )
    if origin is Mapping:
        pack, unpack = _coders(members[1])
        return (
            (lambda entries: _apply(dict.fromkeys(entries, pack), dict(entries))) if pack else dict,
            (lambda entries: _apply(dict.fromkeys(entries, unpack), entries)) if unpack else None,
        )
    if TensorValue in members:
        return _pack_value, None
    if len(members) == 2 and members[1] is NoneType:
        return _coders(members[0])
    return None, None


def _pack_value(value: Any) -> object:
    kind = type(value)
    if kind in packing.SCALARS or (kind is list and packing.SCALARS.issuperset(map(type, value))):
        return value
    return next(iter(_lossless((value,))))


def _lossless(values: Collection[Any]) -> Collection[Any]:
    """The values, with extension types where MessagePack would take a tuple for a list."""
    try:
        return list(map(packing.extended, values)) if _holds_carriers(values) else values
    except UnicodeEncodeError:
        raise InputError(packing.NOT_UNICODE) from None


def _holds_carriers(level: Collection[Any]) -> bool:
    # A level of nesting at a time, so that the loops run in C.
    found = False
    for _ in range(MAX_DEPTH + 1):
        if len(level) > _MANY and _are_numbers(level):
            return found
        kinds = set(map(type, level))
        found = found or tuple in kinds or TensorValue in kinds
        if _CONTAINERS.isdisjoint(kinds):
            return found
        if len(kinds) > 1 or dict in kinds:
            level = [
                item.values() if type(item) is dict else item
                for item in level
                if type(item) in _CONTAINERS
            ]
        level = reduce(iadd, level, [])
    raise InputError(f"it has a value that is nested more than {MAX_DEPTH} deep")


def _are_numbers(values: Collection[Any]) -> bool:
    try:
        sum(values)  # several times quicker than looking at each type
    except TypeError:
        return False
    return True
