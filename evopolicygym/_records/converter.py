"""The toolkit's one way from a record to JSON and back."""

from __future__ import annotations

from functools import cache
from types import UnionType
from typing import TYPE_CHECKING, TypeVar, overload

from codegen.runtime import Json, Record, Unchecked, ValidationError
from evopolicygym.errors import InputError

if TYPE_CHECKING:
    import cattrs

_T = TypeVar("_T")


@cache
def converter() -> cattrs.Converter:
    """The cattrs converter, made on first use because cattrs is slow to import."""
    from codegen.runtime.converter import record_converter

    return record_converter()


@overload
def to_json(record: Record) -> dict[str, Json]: ...
@overload
def to_json(record: object) -> Json: ...
def to_json(record: object) -> Json:
    """What `json.dumps` takes, for a record or for lists and dicts of records."""
    document: Json = converter().unstructure(record)
    return document


@overload
def from_json(kind: type[_T], document: object) -> _T: ...
@overload
def from_json(kind: UnionType, document: object) -> Unchecked: ...
def from_json(kind: Unchecked, document: object) -> Unchecked:
    """Check what `json.loads` gave and build a record of this kind, or of this union of kinds.

    Raises InputError with the place of the first fault. Its cause is the ValidationError.
    """
    try:
        return converter().structure(document, kind)
    except ValidationError as error:
        raise InputError(str(error)) from error
