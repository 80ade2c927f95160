"""What a Policy imports: the values that cross its boundary, its context and its protocol.

A Program's `policy.py` defines `make_policy(context)`, which returns an object with
`act(observation)`. This module needs the standard library only, so that it starts fast.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import isfinite, prod
from typing import TYPE_CHECKING, Any, Final, Protocol, TypeAlias, runtime_checkable

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike, NDArray
    from typing_extensions import TypeVar
else:
    from typing import TypeVar

__all__ = [
    "POLICY_ABI_VERSION",
    "TENSOR_ITEM_SIZES",
    "Policy",
    "PolicyContext",
    "PolicyScalar",
    "PolicyValue",
    "ReadOnlyMapping",
    "TensorValue",
    "copy_policy_value",
]

POLICY_ABI_VERSION: Final = "policy/v2"
"""The version of the interface between the Host and a Policy."""

TENSOR_ITEM_SIZES: Final[Mapping[str, int]] = {
    "bool": 1,
    **{f"{kind}{8 * size}": size for kind in ("uint", "int") for size in (1, 2, 4, 8)},
    **{f"float{8 * size}": size for size in (2, 4, 8)},
}
"""The bytes that one element takes, for each dtype that a tensor may have."""

_INT_MIN: Final = -(2**63)
_INT_MAX: Final = 2**64 - 1


def _has_all_bits(mask: int) -> bytes:
    return bytes(byte & mask == mask for byte in range(256))


# A float is NaN or infinite when every exponent bit is set. For each size, tables that tell so
# from its last byte and from the one before, so that a tensor is checked without NumPy or a loop.
_EXPONENT_TABLES: Final = {
    2: (_has_all_bits(0x7C), _has_all_bits(0x00)),
    4: (_has_all_bits(0x7F), _has_all_bits(0x80)),
    8: (_has_all_bits(0x7F), _has_all_bits(0xF0)),
}


def _all_finite(data: bytes, size: int) -> bool:
    last_table, previous_table = _EXPONENT_TABLES[size]
    last = data[size - 1 :: size].translate(last_table)
    if 1 not in last:
        return True
    previous = data[size - 2 :: size].translate(previous_table)
    return not int.from_bytes(last) & int.from_bytes(previous)


@dataclass(frozen=True, slots=True, repr=False)
class TensorValue:
    """A dense, immutable array: little-endian elements in row-major order.

    `TensorValue.from_numpy(array)` and `tensor.to_numpy()` convert without loss, and
    `numpy.asarray(tensor)` gives a read-only view without copying.
    """

    dtype: str
    shape: tuple[int, ...]
    data: bytes

    def __post_init__(self) -> None:
        dtype, shape, data = self.dtype, self.shape, self.data
        if type(dtype) is not str or dtype not in TENSOR_ITEM_SIZES:
            raise ValueError(f"dtype must be one of {', '.join(TENSOR_ITEM_SIZES)}, not {dtype!r}")
        if type(shape) is not tuple:
            raise TypeError(f"shape must be a tuple, not {_type_name(shape)}")
        for length in shape:
            if type(length) is not int or length < 0:
                raise ValueError(f"shape must hold non-negative integers, not {length!r}")
        if type(data) is not bytes:
            raise TypeError(f"data must be bytes, not {_type_name(data)}")
        size = TENSOR_ITEM_SIZES[dtype]
        if len(data) != prod(shape) * size:
            raise ValueError(
                f"a {dtype} tensor of shape {shape} takes {prod(shape) * size} bytes, "
                f"not {len(data)}"
            )
        if dtype == "bool" and data.translate(None, b"\0\1"):
            raise ValueError("the bytes of a bool tensor must be 0 or 1")
        if dtype[0] == "f" and not _all_finite(data, size):
            raise ValueError("the elements of a float tensor must be finite")

    @classmethod
    def from_numpy(cls, array: ArrayLike) -> TensorValue:
        """Copy an array of any layout or byte order. Raises ValueError for NaN or infinity."""
        import numpy

        array = numpy.asarray(array)
        dtype = array.dtype
        # `dtype.name` is computed in Python and costs more than copying a small array.
        name = _NUMPY_NAMES.get((dtype.kind, dtype.itemsize)) or dtype.name
        return cls(name, array.shape, array.astype(dtype.newbyteorder("<"), copy=False).tobytes())

    def to_numpy(self) -> NDArray[Any]:
        """A new, writable array with this dtype, shape and content."""
        return self.__array__(copy=True)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        import numpy

        stored = numpy.dtype(self.dtype).newbyteorder("<")
        view = numpy.frombuffer(self.data, stored).reshape(self.shape)
        return view.astype(self.dtype if dtype is None else dtype, copy=bool(copy))

    def __repr__(self) -> str:
        data = repr(self.data) if len(self.data) <= 64 else f"<{len(self.data)} bytes>"
        return f"TensorValue(dtype={self.dtype!r}, shape={self.shape!r}, data={data})"


_NUMPY_NAMES: Final = {(name[0], size): name for name, size in TENSOR_ITEM_SIZES.items()}

PolicyScalar: TypeAlias = bool | int | float | str | bytes | None
"""A PolicyValue that has no parts."""
PolicyValue: TypeAlias = (
    PolicyScalar
    | TensorValue
    | list["PolicyValue"]
    | tuple["PolicyValue", ...]
    | dict[str, "PolicyValue"]
)
"""What may cross a Policy's boundary. Types are exact, floats finite and integers 64-bit."""

_ALWAYS_VALID: Final = frozenset({type(None), bool, str, bytes, TensorValue})


def copy_policy_value(value: object) -> PolicyValue:
    """Check `value` and return a deep copy with the same carriers and key order.

    Raises TypeError for any other type (subclasses and NumPy scalars too) or for a key that is no
    str, and ValueError for NaN, infinity, an integer outside 64 bits or a value that contains
    itself. The message says where in `value` the fault is.
    """
    try:
        copied: PolicyValue = _copy(value)
    except _Refusal as refusal:
        place = "".join(f"/{part}" for part in reversed(refusal.path))
        raise refusal.kind(f"at {place}: {refusal.reason}" if place else refusal.reason) from None
    except RecursionError:
        raise ValueError("a PolicyValue cannot contain itself or nest this deeply") from None
    return copied


class _Refusal(Exception):
    """Gathers the path to a bad value on the way out, so that good values pay nothing for it."""

    def __init__(self, kind: type[Exception], reason: str) -> None:
        self.kind = kind
        self.reason = reason
        self.path: list[str | int] = []


def _copy(value: Any) -> Any:
    # Scalars are tested inline in both loops: a call for each would double the time.
    kind = type(value)
    if kind is dict:
        entries = value.copy()
        for key, item in value.items():
            if type(key) is not str:
                raise _Refusal(TypeError, f"dict keys must be str, not {_type_name(key)}")
            kind = type(item)
            if not (
                kind is str
                or (kind is int and _INT_MIN <= item <= _INT_MAX)
                or (kind is float and isfinite(item))
                or kind in _ALWAYS_VALID
            ):
                try:
                    entries[key] = _copy(item)
                except _Refusal as refusal:
                    refusal.path.append(key)
                    raise
        return entries
    if kind is list or kind is tuple:
        for item in value:
            inner = type(item)
            if not (
                (inner is float and isfinite(item))
                or inner is str
                or (inner is int and _INT_MIN <= item <= _INT_MAX)
                or inner in _ALWAYS_VALID
            ):
                break
        else:
            return value[:]
        items = []
        try:
            for item in value:
                items.append(_copy(item))
        except _Refusal as refusal:
            refusal.path.append(len(items))
            raise
        return items if kind is list else tuple(items)
    if kind is int:
        if not _INT_MIN <= value <= _INT_MAX:
            raise _Refusal(ValueError, "an integer must fit in 64 bits")
    elif kind is float:
        if not isfinite(value):
            raise _Refusal(ValueError, f"a float must be finite, not {value}")
    elif kind not in _ALWAYS_VALID:
        raise _Refusal(TypeError, f"{_type_name(value)} is not a PolicyValue{_advice(value)}")
    return value


def _advice(value: object) -> str:
    if hasattr(type(value), "to_plain"):
        return "; a Policy over generated types needs `return typed(MyPolicy())`"
    if type(value).__module__ != "numpy":
        return ""
    if type(value).__name__ == "ndarray":
        return "; convert it with TensorValue.from_numpy() or .tolist()"
    return "; convert it with .item()"


def _type_name(value: object) -> str:
    kind = type(value)
    return f"{kind.__module__}.{kind.__qualname__}".removeprefix("builtins.")


class ReadOnlyMapping(Mapping[str, PolicyValue]):
    """A checked copy of a mapping of PolicyValues. Reading a value gives a fresh copy of it."""

    __slots__ = ("_entries",)
    _entries: dict[str, PolicyValue]

    def __init__(self, entries: Mapping[str, object]) -> None:
        if not isinstance(entries, Mapping):
            raise TypeError(f"expected a mapping of str to PolicyValue, not {_type_name(entries)}")
        copied = copy_policy_value(dict(entries))
        assert isinstance(copied, dict)
        self._entries = copied

    def __getitem__(self, key: str) -> PolicyValue:
        return copy_policy_value(self._entries[key])

    def __contains__(self, key: object) -> bool:
        return key in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def copy(self) -> dict[str, PolicyValue]:
        """A plain dict with the same entries, to change or to serialize."""
        return dict(self)

    def __repr__(self) -> str:
        return f"ReadOnlyMapping({self._entries!r})"


@dataclass(frozen=True, slots=True)
class PolicyContext:
    """What `make_policy` is told: the Benchmark's public facts, and a seed for this Episode."""

    observation_space: PolicyValue
    """What the Policy will see, as the Benchmark publishes it."""
    action_space: PolicyValue
    """What the Policy may do, as the Benchmark publishes it."""
    metadata: Mapping[str, PolicyValue]
    """Public facts that hold for every Episode."""
    environment_parameters: Mapping[str, PolicyValue]
    """The Benchmark's parameters, as its spec publishes them."""
    policy_seed: int
    """The seed for the Policy's own random choices. It is not the Environment's."""

    def __post_init__(self) -> None:
        if type(self.policy_seed) is not int or not 0 <= self.policy_seed <= _INT_MAX:
            raise ValueError("policy_seed must be an unsigned 64-bit integer")
        for name in ("observation_space", "action_space"):
            object.__setattr__(self, name, copy_policy_value(getattr(self, name)))
        for name in ("metadata", "environment_parameters"):
            object.__setattr__(self, name, ReadOnlyMapping(getattr(self, name)))


if TYPE_CHECKING:
    _ObservationT = TypeVar("_ObservationT", contravariant=True, default=PolicyValue)
    _ActionT = TypeVar("_ActionT", covariant=True, default=PolicyValue)
else:  # defaults need Python 3.13 or typing_extensions, and matter to type checkers only
    _ObservationT = TypeVar("_ObservationT", contravariant=True)
    _ActionT = TypeVar("_ActionT", covariant=True)


@runtime_checkable
class Policy(Protocol[_ObservationT, _ActionT]):
    """Plays one Episode. Without type arguments, it takes and returns PolicyValues."""

    def act(self, observation: _ObservationT, /) -> _ActionT:
        """Choose the action to take after `observation`."""
        ...
