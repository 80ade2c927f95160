"""A Gymnasium space, with the way from PolicyValues into it and back."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from operator import index
from typing import NamedTuple

import numpy
from gymnasium import Space, spaces

from codegen.runtime import Unchecked
from evopolicygym.errors import InputError
from evopolicygym.policy import TensorValue


class UnsupportedSpaceError(InputError):
    """A part of a space has no counterpart on the other side."""

    def __init__(self, place: str, reason: str) -> None:
        super().__init__(place, reason)
        self.place = place
        """The part, as a path into the value: `action_space/cards/0`."""
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.place}: {self.reason}"


class Codec(NamedTuple):
    """A Gymnasium space, with the functions that convert values into it and back.

    `decode` raises TypeError, ValueError or LookupError where it could only guess or round.
    """

    space: Space[Unchecked]
    encode: Callable[[Unchecked], Unchecked]
    """From a PolicyValue to Gymnasium's form."""
    decode: Callable[[Unchecked], Unchecked]
    """From Gymnasium's form to a PolicyValue."""
    is_numeric: bool = False
    """Whether the two forms hold the same numbers, so that a list of them may be one array."""
    offset: Unchecked = 0
    """What those numbers are less by in Gymnasium's form, where a Discrete starts at 0."""


def integer_codec(space: Space[Unchecked]) -> Codec:
    return Codec(space, int, index, is_numeric=True)


def counted_codec(count: int, first: int) -> Codec:
    """Consecutive integers from 0 on, since trainers one-hot encode a Discrete as it is."""
    space: Space[Unchecked] = spaces.Discrete(count)
    return Codec(space, lambda n: int(n) - first, lambda n: index(n) + first, True, first)


def text_codec(space: Space[Unchecked]) -> Codec:
    return Codec(space, str, str.__str__)  # which, unlike str(), refuses what is no text


def list_codec(space: Space[Unchecked], offset: Unchecked = 0) -> Codec:
    """Arrays as nested lists, or as a number where they have no dimension."""
    if numpy.any(offset):
        return Codec(
            space,
            lambda value: numpy.array(value, space.dtype) - offset,
            lambda array: (as_array(array, space.dtype).reshape(offset.shape) + offset).tolist(),
            True,
            offset,
        )
    return Codec(
        space,
        lambda value: numpy.array(value, space.dtype),
        lambda array: as_array(array, space.dtype).tolist(),
        is_numeric=True,
    )


def tensor_codec(space: Space[Unchecked]) -> Codec:
    return Codec(
        space,
        TensorValue.to_numpy,
        lambda array: TensorValue.from_numpy(as_array(array, space.dtype)),
    )


def tuple_codec(items: Sequence[Codec], carrier: Callable[[Unchecked], object] = tuple) -> Codec:
    return Codec(
        spaces.Tuple(item.space for item in items),
        lambda value: tuple(item.encode(part) for item, part in zip(items, value, strict=True)),
        lambda value: carrier(item.decode(part) for item, part in zip(items, value, strict=True)),
    )


def dict_codec(fields: Mapping[str, Codec]) -> Codec:
    return Codec(
        spaces.Dict([(key, field.space) for key, field in fields.items()]),  # a dict is sorted
        lambda value: {key: field.encode(value[key]) for key, field in fields.items()},
        lambda value: {key: field.decode(value[key]) for key, field in fields.items()},
    )


def as_array(value: Unchecked, dtype: Unchecked) -> Unchecked:
    """Raises TypeError or ValueError where an integer or a boolean would be changed."""
    array = numpy.asarray(value)
    if array.dtype == dtype:
        return array
    if array.dtype.kind not in "biuf":
        raise TypeError(f"expected numbers, found {array.dtype}")
    converted = array.astype(dtype)
    if converted.dtype.kind != "f" and not numpy.array_equal(converted, array):
        raise ValueError(f"{dtype} cannot hold {array}")
    return converted
