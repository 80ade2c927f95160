"""Takes back the rounding of a network's float32, in which 0.1 is above 0.1."""

from __future__ import annotations

from collections.abc import Mapping

import numpy
from gymnasium import Space, spaces

from codegen.runtime import Unchecked

_PRECISION = float(numpy.finfo(numpy.float32).eps)


def unrounded(space: Space[Unchecked], action: Unchecked) -> Unchecked:
    """`action` with the bound in place of each number that only a float32's precision puts past it.

    Anything else is left as it is, for the space to refuse.
    """
    if isinstance(space, spaces.Box) and numpy.dtype(space.dtype).kind == "f":
        array = numpy.asarray(action)
        if array.dtype.kind != "f" or array.size != space.low.size:
            return action
        array = array.reshape(space.shape)
        inside = numpy.minimum(numpy.maximum(array, space.low), space.high)
        if (inside == array).all():
            return action
        scale = numpy.abs(numpy.nan_to_num([space.low, space.high], posinf=0, neginf=0)).max(0)
        nearest = numpy.where(numpy.abs(inside - array) <= _PRECISION * scale, inside, array)
        return nearest.reshape(numpy.shape(action))
    if isinstance(space, spaces.Dict) and isinstance(action, Mapping):
        return {key: unrounded(part, action[key]) for key, part in space.spaces.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(unrounded(*pair) for pair in zip(space.spaces, action, strict=True))
    if isinstance(space, spaces.OneOf):
        return action[0], unrounded(space.spaces[action[0]], action[1])
    return action
