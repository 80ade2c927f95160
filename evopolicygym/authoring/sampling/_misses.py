"""Candidates for a value just outside a schema: one change to a value inside it."""

from __future__ import annotations

import math
from collections.abc import Iterator

from codegen._tensors import element_bounds
from codegen.runtime import INT_MAX, INT_MIN, Unchecked
from evopolicygym._episode.spaces import Schema
from evopolicygym.authoring.sampling._draw import number_bounds
from evopolicygym.authoring.sampling._shapes import Shapes, item_schema
from evopolicygym.policy import TensorValue

_LONGEST = 100_000
_ITEMS_CHANGED = 4


def misses(shapes: Shapes, schema: Schema | bool, value: Unchecked) -> Iterator[Unchecked]:
    yield None
    yield [value]
    yield 0 if isinstance(value, str) else "unknown"
    for shape in shapes.of(schema):
        if type(value) in (int, float):
            yield from _numbers(shape, value)
        elif isinstance(value, str):
            yield from (value + "?", value.swapcase(), *_resized(shape, "Length", value, "x"))
        elif isinstance(value, bytes):
            yield from _resized(shape.get("bytes", {}), "Length", value, b"\0")
        elif isinstance(value, TensorValue) and "tensor" in shape:
            yield from _tensors(shape["tensor"], value)
        elif isinstance(value, list | tuple) and shape["type"] in ("array", "tuple"):
            yield from _sequences(shapes, shape, value)
        elif isinstance(value, dict) and value.keys() >= set(shape.get("required", ())):
            yield value | {"unknown": 0}
            for name, item in value.items():
                yield {key: other for key, other in value.items() if key != name}
                if name in shape.get("properties", ()):
                    for miss in misses(shapes, shape["properties"][name], item):
                        yield value | {name: miss}


def _numbers(shape: Schema, value: float) -> Iterator[float]:
    listed = [item for item in shape.get("enum", ()) if type(item) in (int, float)]
    low, high = (min(listed), max(listed)) if listed else number_bounds(shape)
    candidates = [value + 0.5, value + 1]
    for edge, sign in ((low, -1), (high, 1)):
        if edge is not None:
            candidates.append(edge + sign)
            if isinstance(edge, float):
                # Not the next float: a bound kept in float32 may fairly differ by that much.
                candidates.append(edge + sign * 1e-3 * max(abs(edge), 1e-3))
    for number in candidates:
        if math.isfinite(number) if isinstance(number, float) else INT_MIN <= number <= INT_MAX:
            yield number


def _resized(shape: Schema, noun: str, value: Unchecked, filler: Unchecked) -> Iterator[Unchecked]:
    if shortest := int(shape.get(f"min{noun}", 0)):
        yield value[: shortest - 1]
    if (longest := int(shape.get(f"max{noun}", _LONGEST))) < _LONGEST:
        yield value + filler * (longest + 1 - len(value))


def _sequences(shapes: Shapes, shape: Schema, value: Unchecked) -> Iterator[Unchecked]:
    yield from (value[:-1], value + value[-1:], *_resized(shape, "Items", value, value[-1:]))
    if len(value) > 1:
        yield value[:-1] + value[:1]  # a repeat, for uniqueItems
    for index in range(min(len(value), _ITEMS_CHANGED)):
        for miss in misses(shapes, item_schema(shape, index), value[index]):
            yield type(value)([*value[:index], miss, *value[index + 1 :]])


def _tensors(tensor: Schema, value: TensorValue) -> Iterator[TensorValue]:
    import numpy

    array = value.to_numpy()
    yield TensorValue.from_numpy(numpy.append(array, numpy.zeros(1, array.dtype)))
    yield TensorValue.from_numpy(numpy.zeros(array.shape, "f4" if array.dtype != "f4" else "i4"))
    bounds = element_bounds(tensor)
    if bounds is None or not array.size or array.dtype.kind == "b":
        return
    limits: Unchecked = (numpy.finfo if array.dtype.kind == "f" else numpy.iinfo)(array.dtype)
    for bound, sign in zip(bounds, (-1, 1), strict=True):
        beyond = (bound[0] if isinstance(bound, tuple) else bound) + sign
        if float(limits.min) <= beyond <= float(limits.max) and abs(beyond) < 2**53:
            changed = array.copy()
            changed.flat[0] = beyond
            yield TensorValue.from_numpy(changed)
