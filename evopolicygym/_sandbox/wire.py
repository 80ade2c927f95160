"""The frames that carry encoded values between the Host and a Policy.

What a Policy sends is hostile until `decode_untrusted` has accepted it.
"""

from __future__ import annotations

import struct

from msgspec import DecodeError

from evopolicygym._base.packing import SCALARS, decode, encode_sorted, extended
from evopolicygym._episode.values import MAX_DEPTH, MAX_PARTS, TOO_DEEP, TOO_MANY, measure
from evopolicygym.policy import PolicyValue, copy_policy_value

USUAL_FRAME_BYTES = 448  # the first read of a frame; a larger buffer is slower to allocate
HEADER = struct.Struct("<4sI")  # the kind of frame, long enough to tell from noise; the body's size
VALUE = b"\xe9VAL"
REFUSED = b"\xe9REF"  # from the Host: why the action was refused, and the observation again
TIMED = b"\xe9TIM"  # a VALUE whose answer is to end with STAMPS, and that answer
STAMPS = struct.Struct("<dd")  # when the Policy had the observation, and when it had the action
READY, BROKEN = b"\xe9RDY", b"\xe9BRK"  # sent before any of the Program's code has run
RAISED, UNSENDABLE = b"\xe9EXC", b"\xe9BAD"

# The Host's first frame holds a pair: a job with its arguments, and the first observation.
PLAY, COMPILE = range(2)


def opening(job: int, *arguments: object) -> bytes:
    """The first frame's body, up to the encoded observation that completes it."""
    return encode_sorted([(job, *arguments), None])[:-1]


def refusal(reason: str) -> bytes:
    """The body of a REFUSED frame, up to the encoded observation that completes it."""
    return encode_sorted([reason, None])[:-1]


def encode_unbounded(value: dict[str, PolicyValue]) -> bytes:
    """For the context, whose schemas are deeper and wordier than the values they describe."""
    return encode_sorted(extended(value))


def decode_untrusted(body: bytes) -> PolicyValue:
    """Decode what a Policy sent. Raises ValueError unless it is a PolicyValue within the limits."""
    try:
        if len(body) > MAX_PARTS:
            _count_parts(body)
        value = decode(body)
        if type(value) is int:  # the usual action; MessagePack has the same range for it
            return value
        value = copy_policy_value(value)
        if len(body) > MAX_DEPTH and type(value) not in SCALARS:
            measure(value)
    except RecursionError:
        raise ValueError(TOO_DEEP) from None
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


def _count_parts(body: bytes) -> None:
    """Refuse a flood of tiny values unbuilt: one byte on the wire can take sixty in memory."""
    position = 0
    for _ in range(2 * MAX_PARTS):  # keys are items here, but not parts
        if position >= len(body):
            return
        tag = body[position]
        position += 1
        if width := _SIZED.get(tag):
            position += width + int.from_bytes(body[position : position + width])
        else:
            position += tag - 0xA0 if 0xA0 <= tag <= 0xBF else _FIXED.get(tag, 0)
    raise ValueError(TOO_MANY)
