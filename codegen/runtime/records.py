"""What generated records need beyond the rest of the runtime, and a Policy does not."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple, ParamSpec, TypeVar

import attrs

from codegen.runtime._errors import FieldError
from codegen.runtime._model import Unchecked, draft_of

_P = ParamSpec("_P")
_T = TypeVar("_T")


class Codec(NamedTuple):
    """In `Annotated`, the way of a value to JSON and back. `from_json` raises ValueError."""

    to_json: Callable[[Unchecked], object]
    from_json: Callable[[Unchecked], object]


class JsonForm(NamedTuple):
    """How a record is written. A key that is no field is a constant tag, or else is derived."""

    types: Mapping[str, object]
    """For each key, in order, the type that cattrs takes its value as."""
    names: Mapping[str, str] = {}
    """The attribute of each key that is named otherwise."""
    omitted: tuple[str, ...] = ()
    """The keys that are left out while they have their default."""
    tags: tuple[str, ...] = ()
    is_open: bool = False
    """Unknown keys are ignored, rather than refused."""


def unchecked(record: Callable[_P, _T]) -> Callable[_P, _T]:
    """The record's constructor without its checks and copies, for fields that have had both.

    Every field may be given by position, so that `map` builds records from columns.
    """
    kind: Unchecked = record
    fields = attrs.fields(kind)
    names = [field.name for field in fields]
    lines = [
        f"def build({', '.join(names)}):",
        "_draft = _new()",
        *(f"_draft.{name} = {name}" for name in names),
        "_draft.__class__ = _kind",
        "return _draft",
    ]
    namespace: dict[str, Unchecked] = {"_new": draft_of(kind), "_kind": kind}
    exec(compile("\n    ".join(lines), f"<unchecked {kind.__name__}>", "exec"), namespace)
    namespace["build"].__defaults__ = tuple(field.default for field in fields)
    build: Callable[_P, _T] = namespace["build"]
    return build


def to_dict(field: str, entries: Unchecked) -> dict[str, Unchecked]:
    """A copy of the mapping that a record was given."""
    if not (isinstance(entries, Mapping) and all(type(key) is str for key in entries)):
        raise FieldError(field, "a mapping with str keys", entries)
    return dict(entries)
