"""Numbers and values as a reader wants them."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator

from evopolicygym._base.text import clip
from evopolicygym.policy import PolicyValue, TensorValue
from evopolicygym.statistics import Interval

_SMALL_TENSOR = 16


def number(value: float | None, digits: int = 4) -> str:
    """So many significant digits, but every digit before the point."""
    if value is None:
        return "–"
    if value == 0:
        return "0"
    if not 1e-4 <= abs(value) < 1e12:
        return f"{value:.{digits}g}".replace("-", "−")
    decimals = max(digits - 1 - math.floor(math.log10(abs(value))), 0)
    text = f"{value:,.{decimals}f}"
    return (text.rstrip("0").rstrip(".") if decimals else text).replace("-", "−")


def signed(value: float) -> str:
    return "+" * (value > 0) + number(value)


def digits_for(interval: Interval | None) -> int:
    """Enough to tell its ends apart."""
    if interval is None or not (interval.mean and 0 < interval.high - interval.low < math.inf):
        return 4
    span = math.log10(abs(interval.mean)) - math.log10(interval.high - interval.low)
    return min(max(math.ceil(span) + 2, 4), 15)


def span(interval: Interval | None) -> str:
    if interval is None:
        return "–"
    digits = digits_for(interval)
    return f"{number(interval.low, digits)} to {number(interval.high, digits)}"


def percent(part: int, whole: int) -> str:
    """Never 0% for some, nor 100% for not all."""
    share = 100 * part / whole
    if 0 < share < 0.1 or 99.9 < share < 100:
        return "<0.1%" if share < 1 else ">99.9%"
    return f"{share:.1f}".removesuffix(".0") + "%"


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'s' * (amount != 1)}"


def brief(value: PolicyValue, length: int = 240) -> str:
    """Text as it is, and anything else much as in JSON. A large value is never walked whole."""
    if isinstance(value, str):
        return clip(value, length, "ends")
    text = ""
    for piece in _pieces(value):
        text += piece
        if len(text) > length:
            break
    return clip(text, length)


def _pieces(value: PolicyValue) -> Iterator[str]:
    if isinstance(value, dict):
        yield "{"
        for index, (key, item) in enumerate(value.items()):
            yield f"{', ' * bool(index)}{key}: "
            yield from _pieces(item)
        yield "}"
    elif isinstance(value, list | tuple):
        yield "["
        for index, item in enumerate(value):
            yield ", " * bool(index)
            yield from _pieces(item)
        yield "]"
    elif isinstance(value, TensorValue):
        if math.prod(value.shape) <= _SMALL_TENSOR:
            yield from _pieces(value.to_numpy().tolist())
        else:
            yield f"<{value.dtype} {'×'.join(map(str, value.shape))}>"
    elif isinstance(value, bytes):
        yield f"<{count(len(value), 'byte')}>"
    else:
        yield f"{value:.4g}" if isinstance(value, float) else json.dumps(value, ensure_ascii=False)
