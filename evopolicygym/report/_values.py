"""Observations and actions as the JSON that the page's script reads, each of bounded size.

What JSON has no form of is an object whose key `$` says what it is. A key of the user's that starts
with `$` gets a second one.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import islice
from typing import Final

import numpy as np
from PIL import Image

from evopolicygym._base.json_values import Json
from evopolicygym._base.text import clip
from evopolicygym.policy import PolicyValue, TensorValue
from evopolicygym.report._film import data_url
from evopolicygym.report._privacy import Redactor
from evopolicygym.report._text import count

MOST_CHARACTERS: Final = 50_000
MOST_ITEMS: Final = 1_024
"""Of a list, a dict or a tensor."""
MOST_PARTS: Final = 10_000
"""Of a whole value. A hundred characters of text count as one."""
_THUMBNAIL: Final = (160, 160)
_DARKEST_PICTURE: Final = 32  # three channels that stay below it hold codes, and not colours
_LARGEST_EXACT: Final = 2**53


class Encoder:
    def __init__(self, hidden: Redactor) -> None:
        self._hidden = hidden
        self._room = 0
        self._by_type: dict[type, Callable[..., Json]] = {
            float: _float,
            int: self._integer,
            str: self.text,
            list: self._list,
            tuple: self._list,
            dict: self._dict,
            bytes: lambda value: _note(count(len(value), "byte")),
            TensorValue: self._tensor,
        }

    def value(self, value: PolicyValue) -> Json:
        self._room = MOST_PARTS
        return self._part(value)

    def text(self, text: str) -> str:
        text = self._hidden.text(text)
        self._room -= min(len(text), MOST_CHARACTERS) // 100
        if (rest := len(text) - MOST_CHARACTERS) <= 0:
            return text
        half = MOST_CHARACTERS // 2
        return f"{text[:half]}\n[{count(rest, 'character')} not on this page]\n{text[-half:]}"

    def _part(self, value: object) -> Json:
        self._room -= 1
        encode = self._by_type.get(type(value))
        return encode(value) if encode else None if value is None else bool(value)

    def _integer(self, value: int) -> Json:
        shown = self._hidden.integer(value)
        is_exact = isinstance(shown, str) or abs(shown) < _LARGEST_EXACT
        return shown if is_exact else {"$": "number", "text": str(value)}

    def _list(self, items: list[PolicyValue]) -> Json:
        kept = [self._part(item) for item in items[:MOST_ITEMS] if self._room > 0]
        if rest := len(items) - len(kept):
            kept.append(_note(f"{rest:,} more, not on this page"))
        return kept

    def _dict(self, items: dict[str, PolicyValue]) -> Json:
        kept = {
            self._key(key): self._part(item)
            for key, item in islice(items.items(), MOST_ITEMS)
            if self._room > 0
        }
        if rest := len(items) - len(kept):
            kept["…"] = _note(f"{rest:,} more, not on this page")
        return kept

    def _key(self, key: str) -> str:
        return escaped_key(clip(self._hidden.text(key), 500, "ends") if len(key) > 4 else key)

    def _tensor(self, tensor: TensorValue) -> Json:
        array = tensor.to_numpy()
        about: dict[str, Json] = {"dtype": tensor.dtype, "shape": list(tensor.shape)}
        is_rgb = (
            array.dtype == np.uint8 and array.shape[2:] == (3,) and array.size > MOST_ITEMS // 4
        )
        is_rgb = is_rgb and array.max() >= _DARKEST_PICTURE
        if not (is_rgb or (array.ndim in (2, 3) and array.size > MOST_ITEMS)):
            values = array.ravel()[:MOST_ITEMS].tolist()
            return {"$": "tensor", **about, "values": [self._part(each) for each in values]}
        self._room -= MOST_ITEMS
        if not is_rgb:
            part = ""
            if array.ndim == 3:
                is_first = array.shape[0] < min(array.shape[1:])
                array, part = (array[0], "[0], ") if is_first else (array[..., 0], "[:, :, 0], ")
            halves = np.nan_to_num(array.astype(float)) / 2  # whose span cannot overflow
            low, high = float(halves.min()), float(halves.max())
            array = ((halves - low) / (high - low or 1) * 255).astype(np.uint8)
            about["shading"] = f"; {part}from black at {2 * low:.4g} to white at {2 * high:.4g}"
        picture = Image.fromarray(array)
        picture.thumbnail(_THUMBNAIL)
        return {"$": "picture", **about, "url": data_url(picture)}


def escaped_key(key: str) -> str:
    return f"${key}" if key.startswith("$") else key


def _float(value: float) -> Json:
    """To seven digits, which is all that float32 has."""
    if not math.isfinite(value):
        return {"$": "number", "text": str(value)}
    return value if value.is_integer() else float(f"{value:.7g}")


def _note(text: str) -> dict[str, Json]:
    return {"$": "note", "text": text}
