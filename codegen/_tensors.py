"""The `tensor` keyword."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from codegen.runtime import Unchecked

Bound: TypeAlias = float | tuple[float, ...]

_LARGEST_FLOAT = {"float16": 65504.0, "float32": 3.4028234663852886e38, "float64": math.inf}


class Tensor(NamedTuple):
    """What a space's `tensor` keyword asks for.

    A bound is inclusive: one for all elements, or one for each in row-major order.

    Where the schema gives none, it is that of the dtype, or infinite.
    """

    dtype: str
    shape: tuple[int, ...]
    minimum: Bound
    maximum: Bound


def byte_size(dtype: str, shape: Iterable[int]) -> int:
    return math.prod(shape) * int(dtype.lstrip("uintfloab") or 8) // 8


def _range(dtype: str) -> tuple[float, float]:
    if dtype in _LARGEST_FLOAT:
        return -math.inf, math.inf
    if dtype == "bool":
        return 0, 1
    bits = int(dtype.lstrip("uint"))
    return (0, 2**bits - 1) if dtype.startswith("u") else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def element_bounds(tensor: dict[str, Unchecked]) -> tuple[Bound, Bound] | None:
    """The bounds as values of the dtype, or None where the dtype already keeps to them."""
    dtype = tensor["dtype"]
    lowest, highest = _range(dtype)

    def clamp(bound: Unchecked, is_lower: bool) -> Unchecked:
        if isinstance(bound, list):
            return tuple(clamp(item, is_lower) for item in bound)
        if bound is None:
            return lowest if is_lower else highest
        if dtype in _LARGEST_FLOAT:
            is_beyond = abs(bound) > min(_LARGEST_FLOAT[dtype], 1.7976931348623157e308)
            return (math.inf if bound > 0 else -math.inf) if is_beyond else float(bound)
        return max(math.ceil(bound), lowest) if is_lower else min(math.floor(bound), highest)

    bounds = clamp(tensor.get("minimum"), True), clamp(tensor.get("maximum"), False)
    return None if bounds == (lowest, highest) else bounds


def common_tensor(rules: list[dict[str, Unchecked]]) -> Tensor | None:
    """What meets all these `tensor` keywords; None if there are none, or if they disagree."""
    types = {(rule["dtype"], tuple(map(int, rule["shape"]))) for rule in rules}
    if len(types) != 1:
        return None
    dtype, shape = types.pop()

    def tightest(pick: Unchecked, bounds: tuple[Bound, ...]) -> Unchecked:
        if not any(isinstance(bound, tuple) for bound in bounds):
            return pick(bounds)
        rows = (b if isinstance(b, tuple) else (b,) * math.prod(shape) for b in bounds)
        return tuple(map(pick, zip(*rows, strict=True)))

    lows, highs = zip(*(element_bounds(rule) or _range(dtype) for rule in rules), strict=True)
    low, high = tightest(max, lows), tightest(min, highs)
    return None if _is_crossed(low, high) else Tensor(dtype, shape, low, high)


def _is_crossed(*limits: Bound) -> bool:
    count = max(len(bound) if isinstance(bound, tuple) else 1 for bound in limits)
    lows, highs = (bound if isinstance(bound, tuple) else (bound,) * count for bound in limits)
    return any(low > high for low, high in zip(lows, highs, strict=False))


def tensor_mistake(tensor: dict[str, Unchecked]) -> str | None:
    size = math.prod(map(int, tensor["shape"]))
    for keyword in ("minimum", "maximum"):
        if isinstance(bounds := tensor.get(keyword), list) and len(bounds) != size:
            return f"`{keyword}` has {len(bounds)} bounds, but the shape has {size} elements"
    if (limits := element_bounds(tensor)) and _is_crossed(*limits):
        return f"no {tensor['dtype']} lies between `minimum` and `maximum`"
    return None
