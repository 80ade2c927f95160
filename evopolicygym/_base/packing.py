"""PolicyValues as MessagePack, for a Policy's pipes, the store and the digests of trajectories.

MessagePack would take a tuple for a list and has no tensor, so both are extension types. The bytes
are stored and hashed, and must never change. Limits of size and depth are the caller's to check.
Every Policy's process imports this module.
"""

from __future__ import annotations

from typing import Any, Final

from msgspec import msgpack

from evopolicygym.policy import PolicyValue, TensorValue

SCALARS: Final = frozenset({type(None), bool, int, float, str, bytes})
NOT_UNICODE: Final = "it has text with a lone surrogate, which is not Unicode"
"""What it means when an encoder, or `extended`, raises UnicodeEncodeError."""

_TUPLE, _TENSOR = 1, 2

# Both take a value that holds no tuple or tensor, or one that has been through `extended`.
encode: Final = msgpack.Encoder().encode
encode_sorted: Final = msgpack.Encoder(order="deterministic").encode


def extended(value: Any) -> Any:
    """A copy of a valid value, with an extension type for each tuple and tensor."""
    kind = type(value)
    if kind is dict:
        return {
            key: item if type(item) in SCALARS else extended(item) for key, item in value.items()
        }
    if kind is TensorValue:
        return msgpack.Ext(_TENSOR, encode((value.dtype, value.shape, value.data)))
    if kind is list or kind is tuple:
        items = [item if type(item) in SCALARS else extended(item) for item in value]
        # Sorted, since `encode_sorted` cannot reach into an extension's bytes later.
        return items if kind is list else msgpack.Ext(_TUPLE, encode_sorted(items))
    return value


def _decode_extension(code: int, data: memoryview) -> PolicyValue:
    if code == _TUPLE and type(items := decode(data)) is list:
        return tuple(items)
    if code == _TENSOR:
        return TensorValue(*_decode_tensor(data))
    raise ValueError("it is malformed")


decode: Final = msgpack.Decoder(ext_hook=_decode_extension).decode
"""Builds plain data and runs no code, but may give what is no PolicyValue, such as NaN."""

_decode_tensor: Final = msgpack.Decoder(tuple[str, tuple[int, ...], bytes]).decode
