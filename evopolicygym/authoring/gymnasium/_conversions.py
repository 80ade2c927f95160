"""Between a simulator's values and those of a benchmark file, wherever their structures match."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from math import prod

import numpy
from gymnasium import Space, spaces

from codegen.runtime import Unchecked, suggestion, unboxed
from evopolicygym.authoring.gymnasium._flat import (
    Convert,
    Layout,
    size_of,
    vector_reader,
    vector_writer,
)
from evopolicygym.authoring.gymnasium._to_schemas import codec_of
from evopolicygym.benchmark import InvalidAction
from evopolicygym.encoding.codecs import UnsupportedSpaceError, as_array
from evopolicygym.errors import BenchmarkError
from evopolicygym.policy import TensorValue

_NUMERIC = (spaces.Box, spaces.MultiDiscrete, spaces.MultiBinary, spaces.Discrete)
_INTEGERS = (int, numpy.int64)


def observation_reader(
    layout: Layout, space: Space[Unchecked], from_info: Sequence[str]
) -> Callable[[Unchecked, Mapping[str, Unchecked]], Unchecked]:
    """From an observation and its `info` to a plain value, which is yet to be checked."""
    if not from_info:
        read = _reader(layout, space, "observation_space")
        return lambda state, info: read(state)
    fields = dict(layout["object"])
    extras = [(key, _number_reader(fields.pop(key), None, f"info/{key}")) for key in from_info]
    read = _reader({"object": fields}, space, "observation_space")

    def read_both(state: object, info: Mapping[str, Unchecked]) -> Unchecked:
        value = read(state)
        for key, read_extra in extras:
            if key not in info:
                raise BenchmarkError(f"the simulator's info has no {key!r} for the observation")
            value[key] = read_extra(info[key])
        return value

    return read_both


def plain_info(value: Unchecked) -> Unchecked:
    """An entry of `info` with lists for its arrays, and None for a number that is not finite."""
    value = value.tolist() if isinstance(value, numpy.ndarray) else unboxed(value)
    if isinstance(value, dict):
        return {str(key): plain_info(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(plain_info, value))
    return None if isinstance(value, float) and value - value != 0 else value


def _reader(layout: Layout, space: Space[Unchecked], place: str) -> Convert:
    if parts := _parts(layout, space, place):
        readers = [(key, at, _reader(*rest)) for key, at, *rest in parts]
        if "object" in layout:
            return lambda state: {
                key: read(state if at is None else state[at]) for key, at, read in readers
            }
        carrier = tuple if "tuple" in layout else list
        return lambda state: carrier([read(state[at]) for _, at, read in readers])
    if isinstance(space, _NUMERIC):
        return _number_reader(layout, prod(space.shape or ()), place)
    return codec_of(space).decode


def _number_reader(layout: Layout, count: int | None, place: str) -> Convert:
    size = _require_size(layout, count, place)
    if isinstance(layout, dict) and "tensor" in layout:
        dtype, shape = numpy.dtype(layout["tensor"]), tuple(layout["shape"])

        def read_tensor(state: object) -> TensorValue:
            array = as_array(state, dtype)
            is_as_declared = array.shape == shape or array.size != size
            return TensorValue.from_numpy(array if is_as_declared else array.reshape(shape))

        return read_tensor
    read = vector_reader(layout)

    def read_numbers(state: object) -> Unchecked:
        numbers = numpy.asarray(state).ravel().tolist()
        if len(numbers) != size:
            raise BenchmarkError(f"{place} has {size} numbers, but was given {len(numbers)}")
        return read(numbers)

    if layout == "integer":
        return lambda state: int(state) if type(state) in _INTEGERS else read_numbers(state)
    return read_numbers


def action_writer(
    layout: Layout, space: Space[Unchecked], form: str | None, place: str = "action_space"
) -> Convert | None:
    """From a plain action to the simulator's; None if they are the same.

    A vector goes as `form`: `list`, `tuple` or a dtype, which is by default the space's own.
    """
    if parts := _parts(layout, space, place):
        writers = [(key, at, action_writer(a, b, form, c) or _same) for key, at, a, b, c in parts]
        if writers[0][1] is None:
            return lambda action: writers[0][2](action[writers[0][0]])
        if isinstance(space, spaces.Dict):
            if lacking := [key for key in space if key not in layout["object"]]:
                raise UnsupportedSpaceError(place, f"the simulator needs {lacking[0]!r} too")
            return lambda action: {at: write(action[key]) for key, at, write in writers}
        return lambda action: tuple([write(action[key]) for key, _, write in writers])
    if not isinstance(space, _NUMERIC):
        return _contained(space, place)
    _require_size(layout, prod(space.shape or ()), place)
    write, shape, dtype = vector_writer(layout), space.shape or (), form or space.dtype
    if isinstance(space, spaces.Discrete):
        start = int(space.start) if isinstance(layout, dict) and "enum" in layout else 0
        return None if layout == "integer" else lambda action: start + int(write(action)[0])
    if form in ("list", "tuple"):
        return write if form == "list" else lambda action: tuple(write(action))
    if isinstance(layout, dict) and "tensor" in layout:
        return lambda action: action.to_numpy().astype(dtype, copy=False).reshape(shape)
    if len(shape) == 1:
        return lambda action: numpy.array(write(action), dtype)
    return lambda action: numpy.array(write(action), dtype).reshape(shape)


def _contained(space: Space[Unchecked], place: str) -> Convert:
    """No schema can say all that such a space asks, as that a graph's edges join its nodes."""
    encode = codec_of(space).encode

    def write(action: object) -> object:
        if (native := encode(action)) not in space:
            raise InvalidAction(f"{place} is not in the simulator's {type(space).__name__} space")
        return native

    return write


def _same(value: object) -> object:
    return value


def _require_size(layout: Layout, count: int | None, place: str) -> int:
    if (size := size_of(layout, place)) != count and count is not None:
        reason = f"the file has {size} numbers here, but the simulator has {count}"
        raise UnsupportedSpaceError(place, reason)
    return size


def _parts(layout: Layout, space: Space[Unchecked], place: str) -> list[Unchecked]:
    """For each part: its key here, its key in the simulator, and its layout, space and place.

    An object's only property may stand for the simulator's whole value, which has the key None.
    """
    match layout:
        case {"object": fields}:
            ours: Unchecked = fields
        case {"tuple": items} | {"array": items}:
            ours = dict(enumerate(items))
        case {"items": item, "length": int(length)} if isinstance(space, spaces.Tuple):
            ours = dict.fromkeys(range(length), item)
        case _:
            return []
    theirs: Unchecked
    if isinstance(space, spaces.Dict):
        if unknown := [key for key in ours if key not in space.spaces]:
            hint = suggestion(str(unknown[0]), space.spaces) or f"; it has {', '.join(space)}"
            raise UnsupportedSpaceError(place, f"the simulator has no {unknown[0]!r}{hint}")
        theirs = [(key, space[key]) for key in ours]
    elif isinstance(space, spaces.Graph) and "nodes" in ours:
        return []
    elif "object" in layout and len(ours) == 1:
        theirs = [(None, space)]
    elif isinstance(space, spaces.Tuple):
        if len(ours) != len(space):
            reason = f"the file has {len(ours)} parts here, but the simulator has {len(space)}"
            raise UnsupportedSpaceError(place, reason)
        theirs = enumerate(space.spaces)
    else:
        return []
    pairs = zip(ours.items(), theirs, strict=True)
    return [(key, at, part, inner, f"{place}/{key}") for (key, part), (at, inner) in pairs]
