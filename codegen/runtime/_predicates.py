"""The tests and conversions that are too long to write out in generated code."""

from __future__ import annotations

import functools
import numbers
from collections.abc import Callable, Hashable, Sequence
from typing import Final, TypeGuard

from codegen.runtime._errors import FieldError
from codegen.runtime._model import Unchecked

INT_MIN: Final = -(2**63)
INT_MAX: Final = 2**64 - 1


def is_whole(value: object) -> TypeGuard[float]:
    """JSON Schema counts 2.0 as an integer."""
    return type(value) is float and value.is_integer()


def is_int64(value: object) -> TypeGuard[int]:
    return type(value) is int and INT_MIN <= value <= INT_MAX


def is_multiple(value: float, divisor: float) -> bool:
    """Divide the numbers as they are written in decimal, so that 0.3 is a multiple of 0.1."""
    numerator, denominator = _decimal_ratio(value)
    divisor_numerator, divisor_denominator = _divisor_ratio(divisor)
    return (numerator * divisor_denominator) % (denominator * divisor_numerator) == 0


def _decimal_ratio(value: float) -> tuple[int, int]:
    if type(value) is int:
        return value, 1
    digits, _, exponent = repr(value).partition("e")
    whole, _, fraction = digits.partition(".")
    shift = len(fraction) - int(exponent or 0)
    return (
        (int(whole + fraction), 10**shift) if shift > 0 else (int(whole + fraction) * 10**-shift, 1)
    )


_divisor_ratio = functools.lru_cache(maxsize=256, typed=True)(_decimal_ratio)


def identity(value: object) -> Hashable:
    """A key that is equal exactly where JSON values are: 1 is 1.0, but not true."""
    if isinstance(value, bool):
        return (bool, value)
    if isinstance(value, list):
        return (list, *map(identity, value))
    if isinstance(value, tuple):
        return (tuple, *map(identity, value))
    if isinstance(value, dict):
        return frozenset((key, identity(item)) for key, item in value.items())
    return value if isinstance(value, Hashable) else (object, id(value))


def all_unique(items: Sequence[object]) -> bool:
    try:
        if len(set(items)) == len(items):
            return True
    except TypeError:
        pass
    return len(set(map(identity, items))) == len(items)


def is_among(value: object, candidates: Sequence[object]) -> bool:
    return identity(value) in map(identity, candidates)


def element_check(
    dtype: str, minimum: float | Sequence[float], maximum: float | Sequence[float]
) -> Callable[[bytes], bool]:
    """Give a function that tells whether a tensor's data keeps to the bounds.

    It compares in the tensor's own type, so that a float32 bound admits its own edge.
    """
    if dtype == "uint8" and isinstance(minimum, int) and isinstance(maximum, int):
        allowed = bytes(range(minimum, maximum + 1))
        return lambda data: not data.translate(None, allowed)

    import numpy

    element = numpy.dtype(dtype).newbyteorder("<")
    low, high = numpy.array(minimum, element), numpy.array(maximum, element)

    def is_within(data: bytes) -> bool:
        elements = numpy.frombuffer(data, element)
        return not (numpy.count_nonzero(elements < low) or numpy.count_nonzero(elements > high))

    return is_within


def integers(items: Sequence[Unchecked]) -> list[int]:
    """Whole numbers as ints. A sum is the quickest way to learn that none is a float."""
    try:
        if type(sum(items)) is int:
            return list(items)
    except OverflowError:
        pass
    return list(map(int, items))


def to_float(value: int) -> float:
    """The same number as a float, unless that would round it."""
    rounded = float(value)
    return rounded if rounded == value else value


def to_real(value: object) -> Unchecked:
    """A record's number as a float. Anything else is left for the field's check to refuse."""
    if type(value) is not float and isinstance(value, numbers.Real) and not isinstance(value, bool):
        try:
            return float(value)
        except OverflowError:
            pass
    return value


def to_tuple(field: str, items: Unchecked) -> tuple[Unchecked, ...]:
    try:
        iterator = iter(items)
    except TypeError:
        raise FieldError(field, "an iterable", items) from None
    return items if type(items) is tuple else tuple(iterator)
