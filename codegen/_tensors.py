"""The `tensor` keyword."""

from __future__ import annotations

import math
from typing import TypeAlias

from codegen.runtime import Unchecked

Bound: TypeAlias = float | tuple[float, ...]

_LARGEST_FLOAT = {"float16": 65504.0, "float32": 3.4028234663852886e38, "float64": math.inf}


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


def tensor_mistake(tensor: dict[str, Unchecked]) -> str | None:
    size = math.prod(map(int, tensor["shape"]))
    for keyword in ("minimum", "maximum"):
        if isinstance(bounds := tensor.get(keyword), list) and len(bounds) != size:
            return f"`{keyword}` has {len(bounds)} bounds, but the shape has {size} elements"
    if (limits := element_bounds(tensor)) is None:
        return None
    count = size if any(isinstance(bound, tuple) for bound in limits) else 1
    lows, highs = (bound if isinstance(bound, tuple) else (bound,) * count for bound in limits)
    if any(low > high for low, high in zip(lows, highs, strict=True)):
        return f"no {tensor['dtype']} lies between `minimum` and `maximum`"
    return None
