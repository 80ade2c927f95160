"""PolicyValues as bytes, and the frames that carry them between the Host and a Policy.

Values are MessagePack with sorted keys. What a Policy sends is hostile until `decode_untrusted` has
accepted it.
"""

from __future__ import annotations

import struct
from typing import Any

from msgspec import DecodeError

from evopolicygym._base.packing import NOT_UNICODE, SCALARS, encode_sorted, extended
from evopolicygym._base.packing import decode as decode
from evopolicygym.policy import PolicyValue, TensorValue, copy_policy_value

MAX_MESSAGE_BYTES = 64 * 2**20
MAX_DEPTH = 32
MAX_NODES = 65_536

USUAL_FRAME_BYTES = 448  # the first read of a frame; a larger buffer is slower to allocate
HEADER = struct.Struct("<4sI")  # the kind of frame, long enough to tell from noise; the body's size
VALUE = b"\xe9VAL"
READY, BROKEN = b"\xe9RDY", b"\xe9BRK"  # sent before any of the Program's code has run
RAISED, UNSENDABLE = b"\xe9EXC", b"\xe9BAD"

# The Host's first frame holds a pair: a job with its arguments, and the first observation.
PLAY, COMPILE = range(2)

_TOO_DEEP = f"it is nested more than {MAX_DEPTH} deep"
_TOO_MANY = f"it has more than {MAX_NODES:,} parts (a tensor counts as one)"


def opening(job: int, *arguments: object) -> bytes:
    """The first frame's body, up to the encoded observation that completes it."""
    return encode_sorted([(job, *arguments), None])[:-1]


def encode(value: PolicyValue) -> bytes:
    """Encode a valid PolicyValue. Raises ValueError if it is over a limit."""
    try:
        if type(value) not in SCALARS and _measure(value, 0, [MAX_NODES - 1]):
            value = extended(value)
        body = encode_sorted(value)
    except UnicodeEncodeError:
        raise ValueError(NOT_UNICODE) from None
    if len(body) > MAX_MESSAGE_BYTES:
        raise ValueError(f"it takes {len(body):,} bytes; the limit is {MAX_MESSAGE_BYTES:,}")
    return body


def encode_plain(value: PolicyValue) -> bytes:
    """`encode` without a walk, for a value whose schema bounds it and has no tuple or tensor."""
    try:
        body = encode_sorted(value)
    except UnicodeEncodeError:
        return encode(value)
    return body if len(body) <= MAX_NODES else encode(value)


def encode_unbounded(value: dict[str, PolicyValue]) -> bytes:
    """For the context, whose schemas are deeper and wordier than the values they describe."""
    return encode_sorted(extended(value))


def _measure(value: Any, depth: int, allowance: list[int]) -> bool:
    """Count a container against the limits, and say whether it holds a tuple or a tensor."""
    kind = type(value)
    if kind is TensorValue:
        return True
    allowance[0] -= len(value)
    if allowance[0] < 0:
        raise ValueError(_TOO_MANY)
    if depth >= MAX_DEPTH and value:
        raise ValueError(_TOO_DEEP)
    found = kind is tuple
    for item in value.values() if kind is dict else value:
        if type(item) not in SCALARS and _measure(item, depth + 1, allowance):
            found = True
    return found


def decode_untrusted(body: bytes) -> PolicyValue:
    """Decode what a Policy sent. Raises ValueError unless it is a PolicyValue within the limits."""
    try:
        if len(body) > MAX_NODES:
            _count_nodes(body)
        value = decode(body)
        if type(value) is int:  # the usual action; MessagePack has the same range for it
            return value
        value = copy_policy_value(value)
        if len(body) > MAX_DEPTH and type(value) not in SCALARS:
            _measure(value, 0, [MAX_NODES - 1])
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    except (DecodeError, TypeError, IndexError, OverflowError, MemoryError):
        raise ValueError("it is malformed") from None
    checked: PolicyValue = value
    return checked


# For MessagePack's tags from 0xc4 on: the bytes that follow, of which some give a further length.
_SIZED = {0xC4: 1, 0xC5: 2, 0xC6: 4, 0xD9: 1, 0xDA: 2, 0xDB: 4}
_FIXED = {0xCA: 4, 0xCB: 8, 0xDC: 2, 0xDD: 4, 0xDE: 2, 0xDF: 4}
_FIXED |= {0xCC + i: 1 << i % 4 for i in range(8)}
# Both of our extensions hold MessagePack, so only their headers are skipped.
_FIXED |= {0xC7: 2, 0xC8: 3, 0xC9: 5} | dict.fromkeys(range(0xD4, 0xD9), 1)


def _count_nodes(body: bytes) -> None:
    """Refuse a flood of tiny values unbuilt: one byte on the wire can take sixty in memory."""
    position = 0
    for _ in range(16 * MAX_NODES):  # keys and tensors' shapes are items here, but not parts
        if position >= len(body):
            return
        tag = body[position]
        position += 1
        if width := _SIZED.get(tag):
            position += width + int.from_bytes(body[position : position + width])
        else:
            position += tag - 0xA0 if 0xA0 <= tag <= 0xBF else _FIXED.get(tag, 0)
    raise ValueError(_TOO_MANY)
