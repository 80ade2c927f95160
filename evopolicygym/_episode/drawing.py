"""What an Environment's optional `render()` may give."""

from __future__ import annotations

from typing import TypeAlias

from codegen.runtime import Unchecked
from evopolicygym.policy import TensorValue

Drawing: TypeAlias = TensorValue | str
"""Text, or a picture: a uint8 tensor of height, width, and red, green and blue."""

MOST_CHARACTERS = 2**16
MOST_PIXELS = 2**24


def as_drawing(given: Unchecked) -> Drawing:
    """Raises ValueError for what is neither text nor a picture, or is too large."""
    if isinstance(given, str):
        if len(given) > MOST_CHARACTERS:
            raise ValueError(f"render() gave more than {MOST_CHARACTERS:,} characters")
        return given.encode(errors="replace").decode()
    match str(getattr(given, "dtype", type(given).__name__)), tuple(getattr(given, "shape", ())):
        case "uint8", (height, width, 3) if 0 < height * width <= MOST_PIXELS:
            return given if type(given) is TensorValue else TensorValue.from_numpy(given)
        case kind, shape:
            raise ValueError(
                f"render() must give text, or uint8 RGB of up to {MOST_PIXELS:,} pixels with the "
                f"shape (height, width, 3), not {kind}{f' {shape}' if shape else ''}"
            )
