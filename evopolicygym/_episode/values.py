"""The limits of an observation or an action, and the one form in which either is handed over.

That form is MessagePack with sorted keys. Whoever decodes it, in this process or in another, has a
copy of their own with the same order of keys. Every Policy's process imports this module.
"""

from __future__ import annotations

from gc import get_referents
from typing import Final

from evopolicygym._base.packing import NOT_UNICODE, SCALARS, encode_sorted, extended
from evopolicygym.policy import PolicyValue, TensorValue

MAX_BYTES: Final = 64 * 2**20
MAX_DEPTH: Final = 64
MAX_PARTS: Final = 2**21

TOO_DEEP: Final = f"it is nested more than {MAX_DEPTH} deep"
TOO_MANY: Final = f"it has more than {MAX_PARTS:,} parts (a tensor counts as one)"

IMMUTABLE: Final = SCALARS | {TensorValue}
"""The values that need no copy, and have no keys to sort."""

_NATIVE: Final = SCALARS | {list, dict}
_CARRIERS: Final = _NATIVE | {tuple, TensorValue}


def encode(value: PolicyValue, is_native: bool = False) -> bytes:
    """Encode a valid PolicyValue. Raises ValueError if it is over a limit.

    With `is_native`, the caller knows that it holds no tuple or tensor, and is not too deep.
    """
    is_extended = not is_native and type(value) not in SCALARS and measure(value)
    try:
        body = encode_sorted(extended(value) if is_extended else value)
    except UnicodeEncodeError:
        raise ValueError(NOT_UNICODE) from None
    if is_native and len(body) > MAX_PARTS:  # each part takes a byte at least
        measure(value)
    if len(body) > MAX_BYTES:
        raise ValueError(f"it takes {len(body):,} bytes; the limit is {MAX_BYTES:,}")
    return body


def measure(value: PolicyValue) -> bool:
    """Whether `value` holds a tuple or a tensor. Raises ValueError if it is too large or deep.

    It goes a level at a time, since the garbage collector lists the items of any number of
    containers in one call, several times as quickly as a loop.
    """
    if type(value) is list and len(value) < MAX_PARTS and SCALARS.issuperset(map(type, value)):
        return False  # a small simulator's vector
    if type(value) is TensorValue:
        return True
    is_extended = type(value) is tuple
    level, parts, depth = get_referents(value), 1, 0
    while level:
        parts += len(level)
        depth += 1
        if parts > MAX_PARTS or depth > MAX_DEPTH:
            raise ValueError(TOO_MANY if parts > MAX_PARTS else TOO_DEEP)
        kinds = set(map(type, level))
        if kinds <= SCALARS:
            break
        if not kinds <= _NATIVE:
            if strangers := kinds - _CARRIERS:
                raise ValueError(f"{strangers.pop().__name__} is not a PolicyValue")
            is_extended = True
            level = [item for item in level if type(item) is not TensorValue]
        level = get_referents(*level)
    return is_extended
