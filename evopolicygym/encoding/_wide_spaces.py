"""Gymnasium's spaces, where they hold less than a schema may allow."""

from __future__ import annotations

import numpy
from gymnasium import Space, spaces

from codegen.runtime import Unchecked


class AnyText(spaces.Text):
    """Holds text of any characters, which Text cannot list. Samples come from its charset."""

    def contains(self, x: object) -> bool:
        return isinstance(x, str) and self.min_length <= len(x) <= self.max_length


class Integer64Box(spaces.Box):
    """Samples exactly. Box goes through floats, and overflows at the greatest integer."""

    def sample(self, mask: None = None, probability: None = None) -> Unchecked:
        if mask is not None or probability is not None:
            return super().sample(mask, probability)  # which refuses them
        draw: Unchecked = self.np_random.integers
        return numpy.asarray(draw(self.low, self.high, self.shape, self.dtype, endpoint=True))


def box(low: Unchecked, high: Unchecked, dtype: Unchecked) -> Space[Unchecked]:
    """A Box with the shape of its bounds."""
    low, high = numpy.array(low, dtype), numpy.array(high, dtype)
    kind = Integer64Box if low.dtype.name in ("int64", "uint64") else spaces.Box
    return kind(low, high, low.shape, low.dtype.type)
