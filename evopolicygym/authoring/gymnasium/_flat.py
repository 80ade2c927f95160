"""A flat vector as named, typed fields, and back. The fields take its elements in written order."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import groupby, islice
from math import prod
from typing import Final, TypeAlias

import numpy

from codegen.runtime import Unchecked, identity
from evopolicygym.encoding.codecs import UnsupportedSpaceError, as_array
from evopolicygym.policy import TensorValue

Layout: TypeAlias = Unchecked
"""As `codegen.layouts.layout_of` gives it."""
Convert: TypeAlias = Callable[[Unchecked], Unchecked]

_FLAGS: Final = {0: False, 1: True}


def size_of(layout: Layout, place: str) -> int:
    """How many elements of a vector it takes."""
    match layout:
        case "number" | "integer" | "boolean" | {"enum": _}:
            return 1
        case {"tensor": _, "shape": shape}:
            return int(prod(shape))
        case {"object": fields}:
            return sum(size_of(part, f"{place}/{key}") for key, part in fields.items())
        case {"array": items} | {"tuple": items}:
            return sum(size_of(part, f"{place}/{at}") for at, part in enumerate(items))
        case {"items": item, "length": int(length)}:
            return length * size_of(item, f"{place}/0")
    raise UnsupportedSpaceError(
        place, "the simulator has numbers here, which cannot be text, a union or of varying length"
    )


def vector_reader(layout: Layout) -> Convert:
    """From a list of numbers. One that does not fit is left as it is, for the space to refuse."""
    match layout:
        case {"items": "number"}:
            return lambda numbers: numbers
        case {"object": fields} if set(map(str, fields.values())) == {"number"}:
            keys = tuple(fields)
            return lambda numbers: dict(zip(keys, numbers, strict=False))
    take = _taker(layout)
    return lambda numbers: take(iter(numbers))


def _taker(layout: Layout) -> Callable[[Iterator[Unchecked]], Unchecked]:
    match layout:
        case "integer":
            return lambda rest: int(n) if (n := next(rest)) % 1 == 0 else n
        case "boolean":
            return lambda rest: _FLAGS.get(n := next(rest), n)
        case {"enum": values}:
            by_position = dict(enumerate(values))
            return lambda rest: by_position.get(n := next(rest), n)
        case {"tensor": dtype, "shape": shape}:
            count, kind = prod(shape), numpy.dtype(dtype)
            return lambda rest: TensorValue.from_numpy(
                as_array(list(islice(rest, count)), kind).reshape(shape)
            )
        case {"object": fields}:
            return _object_taker(fields)
        case {"items": "number", "length": length}:
            return lambda rest: list(islice(rest, length))
        case {"items": item, "length": length}:
            take_item = _taker(item)
            return lambda rest: [take_item(rest) for _ in range(length)]
        case {"array": items} | {"tuple": items}:
            carrier, takers = tuple if "tuple" in layout else list, list(map(_taker, items))
            return lambda rest: carrier([take(rest) for take in takers])
    return next


def _object_taker(fields: dict[str, Layout]) -> Callable[[Iterator[Unchecked]], Unchecked]:
    # `zip` asks for a key first, so it takes no number beyond a run of them.
    runs: list[tuple[Unchecked, Unchecked]] = []
    for is_number, run in groupby(fields, key=lambda key: fields[key] == "number"):
        names = tuple(run)
        runs += [(names, None)] if is_number else [(key, _taker(fields[key])) for key in names]
    if len(runs) == 1 and runs[0][1] is None:
        keys = runs[0][0]
        return lambda rest: dict(zip(keys, rest))  # noqa: B905 (a keyword would double the time)

    def take_object(rest: Iterator[Unchecked]) -> dict[str, Unchecked]:
        value: dict[str, Unchecked] = {}
        for key, take in runs:
            if take:
                value[key] = take(rest)
            else:
                value.update(zip(key, rest))  # noqa: B905
        return value

    return take_object


def vector_writer(layout: Layout) -> Convert:
    """From a plain value to a list of numbers."""
    match layout:
        case {"items": "number" | "integer" | "boolean"}:
            return lambda value: value
        case {"enum": values}:
            positions = {identity(value): at for at, value in enumerate(values)}
            return lambda value: [positions[identity(value)]]
        case {"tensor": _}:
            return lambda value: value.to_numpy().ravel().tolist()
        case {"items": item}:
            write_item = vector_writer(item)
            return lambda value: [number for part in value for number in write_item(part)]
        case {"object": parts} | {"array": parts} | {"tuple": parts}:
            pairs = parts.items() if isinstance(parts, dict) else enumerate(parts)
            writers = [(key, vector_writer(part)) for key, part in pairs]
            return lambda value: [number for key, write in writers for number in write(value[key])]
    return lambda value: [value]
