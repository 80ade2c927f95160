"""The types that generated code shares, and the way back from typed values to plain ones."""

from __future__ import annotations

import enum
from collections.abc import Callable
from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    Final,
    Self,
    TypeAlias,
    TypeVar,
    cast,
    dataclass_transform,
)

import attrs

from codegen.runtime._errors import Check, Mismatch, too_deep
from codegen.runtime._numpy_values import unboxed

_T = TypeVar("_T")

Json: TypeAlias = bool | int | float | str | list["Json"] | dict[str, "Json"] | None
"""Any JSON value."""

NonObject: TypeAlias = bool | int | float | str | list[Json] | None
"""What else a schema admits when it has `properties` but no `type`."""

Unchecked: TypeAlias = Any
"""A value inside a generated function, whose type that function is there to establish."""

Build: TypeAlias = Callable[[Unchecked], Unchecked]
"""Gives the typed form of a plain value that has passed its check."""

_SCALARS: Final = frozenset({type(None), bool, int, float, str})


class Absent(enum.Enum):
    """The type of ABSENT, which stands for a missing property where null has a meaning."""

    ABSENT = "absent"

    def __repr__(self) -> str:
        return "ABSENT"

    def __bool__(self) -> bool:
        return False


ABSENT: Final = Absent.ABSENT


class Model:
    """The base of every class generated from an object schema."""

    __slots__ = ()
    if TYPE_CHECKING:
        __check__: ClassVar[staticmethod[[object], Mismatch | None]]
        __build__: ClassVar[staticmethod[[object], Unchecked]]

    def __attrs_post_init__(self) -> None:
        """Check the fields. `bind` gives each class its own."""

    @classmethod
    def from_plain(cls, value: object) -> Self:
        """Check `value` and build an instance from it, or raise ValidationError."""
        typed: Self = structure(cls.__check__, cls.__build__, value)
        if type(typed) is cls:
            return typed
        fields: Unchecked = attrs.fields(cast("Unchecked", type(typed)))
        return cls(**{field.alias: getattr(typed, field.name) for field in fields})

    def to_plain(self) -> Unchecked:
        """Give this instance as a fresh dict."""
        raise NotImplementedError


class JsonModel(Model):
    """A class of a plain schema that holds instances."""

    __slots__ = ()

    def __outline__(self) -> dict[str, Unchecked]:
        """The plain form, except that the instances in it are left as they are."""
        raise NotImplementedError

    def to_plain(self) -> dict[str, Json]:
        entries = self.__outline__().items()
        return {key: item if type(item) in _SCALARS else to_json(item) for key, item in entries}


def structure(check: Check, build: Build, value: object) -> Unchecked:
    """The typed form of `value`, or ValidationError."""
    try:
        if not (mismatch := check(value)):
            return build(value)
    except RecursionError:
        raise too_deep(value) from None
    raise mismatch.error()


def draft_of(cls: type) -> Callable[[], Unchecked]:
    """Make a writable twin of a frozen class.

    Filling a twin and then setting its `__class__` is several times quicker than the frozen
    `__init__`, and does not repeat the checks that were just made.
    """
    namespace = {
        "__slots__": (),
        "__init__": object.__init__,
        "__setattr__": object.__setattr__,
        "__delattr__": object.__delattr__,
    }
    return type(f"_{cls.__name__}Draft", (cls,), namespace)


def plain(value: Unchecked) -> Unchecked:
    """Copy a typed value of a space into dicts, lists and tuples."""
    kind = type(value)
    if kind is list:
        if _SCALARS.issuperset(map(type, value)):
            return value.copy()
        return [item if type(item) in _SCALARS else plain(item) for item in value]
    if kind in _SCALARS:
        return value
    if isinstance(value, Model):
        return value.to_plain()
    if kind is dict:
        if _SCALARS.issuperset(map(type, value.values())):
            return value.copy()
        return {key: item if type(item) in _SCALARS else plain(item) for key, item in value.items()}
    if kind is tuple:
        return tuple([plain(item) for item in value])
    return value


def given(arguments: dict[str, object]) -> Unchecked:
    """The arguments that were passed, as plain values."""
    return unboxed({key: plain(value) for key, value in arguments.items() if value is not ABSENT})


def sole_config(config: _T | None, kind: type[_T], *keywords: object) -> _T | None:
    """A constructor's `config`, which must be of this kind and come without keywords."""
    if config is None:
        return None
    if not isinstance(config, kind):
        wanted = f"{kind.__module__}.{kind.__name__}"
        raise TypeError(f"config must be a {wanted} or None, not {type(config).__name__}")
    if any(keyword is not ABSENT for keyword in keywords):
        raise TypeError("give either a config or keywords, not both")
    return config


def to_json(value: Unchecked) -> Unchecked:
    """Copy a typed value of a plain schema into dicts and lists."""
    if type(value) in _SCALARS:
        return value
    if isinstance(value, Model):
        return value.to_plain()
    if isinstance(value, (list, tuple)):
        return [item if type(item) in _SCALARS else to_json(item) for item in value]
    if isinstance(value, dict):
        return {key: to_json(item) for key, item in value.items()}
    return value


def unstructure(typed: object) -> Json:
    try:
        value: Json = to_json(typed)
    except RecursionError:
        raise too_deep(typed) from None
    return value


@dataclass_transform(frozen_default=True)
def generic_record(cls: type[_T]) -> type[_T]:
    """`attrs.frozen(init=False)`, under which mypy refuses a covariant type variable."""
    return attrs.frozen(init=False)(cls)
