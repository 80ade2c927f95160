"""The types that generated code shares, and the way back from typed values to plain ones."""

from __future__ import annotations

import enum
import functools
import operator
import reprlib
from collections.abc import Callable
from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    Final,
    Self,
    TypeAlias,
    TypeVar,
    dataclass_transform,
)

import attrs

from codegen.runtime._errors import too_deep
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
"""Stands for a property that is missing, where None would mean null."""


if TYPE_CHECKING:
    from attrs import frozen as frozen
else:
    frozen = attrs.frozen(eq=False, repr=False)
    """`attrs.frozen`, less the methods that Model has. Compiling those is half of an import."""


class Model:
    """The base of every class generated from an object schema."""

    __slots__ = ()
    if TYPE_CHECKING:
        __binding__: ClassVar[Unchecked]

    def __attrs_post_init__(self) -> None:
        """Check the fields. Each class gets its own when it is first called."""
        if "__attrs_post_init__" not in vars(self.__binding__.cls):
            self.__binding__.complete()
        self.__binding__.cls.__attrs_post_init__(self)

    @classmethod
    def from_plain(cls, value: object) -> Self:
        """Check `value` and build an instance from it, or raise ValidationError."""
        typed: Self = cls.__binding__.schema.structure(value)
        if type(typed) is cls:
            return typed
        return cls(**{field.alias: getattr(typed, field.name) for field in _fields(type(typed))})

    def to_plain(self) -> Unchecked:
        """Give this instance as a fresh dict."""
        raise NotImplementedError

    if not TYPE_CHECKING:  # where each class has these from attrs

        def __eq__(self, other):
            if type(other) is not type(self):
                return NotImplemented
            values = _getter(self.__binding__.cls, False)
            return values(self) == values(other)

        def __hash__(self):
            return hash(_getter(self.__binding__.cls, True)(self))

        def __repr__(self):
            fields = (f"{each.alias}={getattr(self, each.name)!r}" for each in _fields(type(self)))
            return f"{type(self).__name__}({', '.join(fields)})"

        __repr__ = reprlib.recursive_repr()(__repr__)


def _fields(cls: Unchecked) -> tuple[Unchecked, ...]:
    return tuple(attrs.fields(cls))


@functools.lru_cache(maxsize=4096)
def _getter(cls: type, is_for_hash: bool) -> Callable[[object], object]:
    names = [each.name for each in _fields(cls) if not (is_for_hash and each.hash is False)]
    return operator.attrgetter("__class__", *names)


class JsonModel(Model):
    """A class of a plain schema whose plain form is a dict."""

    __slots__ = ()

    def to_plain(self) -> dict[str, Json]:
        """Give this instance as a fresh dict. Each class gets its own when it is first needed."""
        if "to_plain" not in vars(self.__binding__.cls):
            self.__binding__.complete()
        plain: dict[str, Json] = self.__binding__.cls.to_plain(self)
        return plain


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
