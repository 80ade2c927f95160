"""Candidates for a value just outside a schema: one change to a value inside it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from codegen.runtime import INT_MAX, INT_MIN, Unchecked
from evopolicygym.policy import TensorValue

if TYPE_CHECKING:
    from codegen import Form, Resolved, Tensor

_LONGEST = 100_000
_ITEMS_CHANGED = 4


def misses(schema: Resolved, value: Unchecked) -> Iterator[Unchecked]:
    yield None
    yield [value]
    yield 0 if isinstance(value, str) else "unknown"
    for form in schema.intended_forms:
        if type(value) in (int, float):
            yield from _numbers(form, value)
        elif isinstance(value, str):
            yield from (value + "?", value.swapcase(), *_resized(form, value, "x"))
        elif isinstance(value, bytes):
            yield from _resized(form, value, b"\0")
        elif isinstance(value, TensorValue) and form.tensor:
            yield from _tensors(form.tensor, value)
        elif isinstance(value, list | tuple) and form.kind in ("array", "tuple"):
            yield from _sequences(form, value)
        elif isinstance(value, dict) and value.keys() >= set(form.required):
            yield value | {"unknown": 0}
            for name, item in value.items():
                yield {key: other for key, other in value.items() if key != name}
                if name in form.properties:
                    for miss in misses(form.properties[name], item):
                        yield value | {name: miss}


def _numbers(form: Form, value: float) -> Iterator[float]:
    listed: list[Unchecked] = [item for item in form.values or () if type(item) in (int, float)]
    low, high = (min(listed), max(listed)) if listed else form.bounds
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


def _resized(form: Form, value: Unchecked, filler: Unchecked) -> Iterator[Unchecked]:
    shortest, longest = form.length
    if shortest:
        yield value[: shortest - 1]
    if longest is not None and longest < _LONGEST:
        yield value + filler * (longest + 1 - len(value))


def _sequences(form: Form, value: Unchecked) -> Iterator[Unchecked]:
    yield from (value[:-1], value + value[-1:], *_resized(form, value, value[-1:]))
    if len(value) > 1:
        yield value[:-1] + value[:1]  # a repeat, for uniqueItems
    for index in range(min(len(value), _ITEMS_CHANGED)):
        for miss in misses(form.item(index), value[index]):
            yield type(value)([*value[:index], miss, *value[index + 1 :]])


def _tensors(tensor: Tensor, value: TensorValue) -> Iterator[TensorValue]:
    import numpy

    array = value.to_numpy()
    yield TensorValue.from_numpy(numpy.append(array, numpy.zeros(1, array.dtype)))
    yield TensorValue.from_numpy(numpy.zeros(array.shape, "f4" if array.dtype != "f4" else "i4"))
    if not array.size or array.dtype.kind == "b":
        return
    limits: Unchecked = (numpy.finfo if array.dtype.kind == "f" else numpy.iinfo)(array.dtype)
    for bound, sign in ((tensor.minimum, -1), (tensor.maximum, 1)):
        beyond = (bound[0] if isinstance(bound, tuple) else bound) + sign
        if float(limits.min) <= beyond <= float(limits.max) and abs(beyond) < 2**53:
            changed = array.copy()
            changed.flat[0] = beyond
            yield TensorValue.from_numpy(changed)
