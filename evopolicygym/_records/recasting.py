"""Make a record of another kind from what is already at hand, field by field."""

from __future__ import annotations

from functools import cache
from typing import TypeVar, get_args, get_type_hints

import attrs

_T = TypeVar("_T")


def recast(kind: type[_T], /, *sources: object, **given: object) -> _T:
    """A `kind` whose fields are `given`, or else the attributes of the first source that has them.

    Where a field holds records, its values are recast likewise. The constructor checks the result.
    """
    cls: type = kind
    for name, inner in _fields(cls).items():
        if name not in given:
            for source in sources:
                if (value := getattr(source, name, attrs.NOTHING)) is not attrs.NOTHING:
                    given[name] = value
                    break
        if inner and name in given:
            given[name] = _as(inner, given[name])
    return kind(**given)


def _as(kind: type, value: object) -> object:
    if type(value) is tuple or type(value) is list:
        return tuple(_as(kind, item) for item in value)
    return value if value is None or type(value) is kind else recast(kind, value)


@cache
def _fields(kind: type) -> dict[str, type | None]:
    """Each field, with the kind of the records that it holds."""
    hints = get_type_hints(kind)
    return {name: _record_in(hints[name]) for name in attrs.fields_dict(kind)}


def _record_in(annotation: object) -> type | None:
    if isinstance(annotation, type) and attrs.has(annotation):
        return annotation
    members = [each for each in get_args(annotation) if each not in (..., type(None))]
    return _record_in(members[0]) if len(members) == 1 else None
