"""PolicyValues as JSON, without loss.

The carriers that JSON lacks become objects with a `$type`: `bytes` {base64}, `tuple` {items} and
`tensor` {dtype, shape, base64}. A dict that has a `$type` key of its own would be mistaken for one
of them, so it is wrapped as `dict` {entries}.
"""

from __future__ import annotations

from base64 import b64decode, b64encode
from collections.abc import Mapping
from typing import TypeAlias

from evopolicygym.policy import PolicyValue, TensorValue, copy_policy_value

Json: TypeAlias = bool | int | float | str | list["Json"] | dict[str, "Json"] | None


def to_json(value: PolicyValue | Mapping[str, PolicyValue]) -> Json:
    """The form of `value` that `json.dumps` takes."""
    if value is None or isinstance(value, (float, int, str)):
        return value
    if isinstance(value, list):
        return [to_json(item) for item in value]
    if isinstance(value, tuple):
        return {"$type": "tuple", "items": [to_json(item) for item in value]}
    if isinstance(value, bytes):
        return {"$type": "bytes", "base64": b64encode(value).decode()}
    if isinstance(value, TensorValue):
        data = b64encode(value.data).decode()
        return {"$type": "tensor", "dtype": value.dtype, "shape": [*value.shape], "base64": data}
    entries = {key: to_json(item) for key, item in value.items()}
    return {"$type": "dict", "entries": entries} if "$type" in entries else entries


def from_json(document: object) -> PolicyValue:
    """The inverse of `to_json`. Raises ValueError for what is not the form of a PolicyValue."""
    try:
        return copy_policy_value(_decode(document))
    except TypeError as error:
        raise ValueError(str(error)) from None
    except RecursionError:
        raise ValueError("the value is nested too deeply") from None


def _decode(document: object) -> object:
    if isinstance(document, list):
        return [_decode(item) for item in document]
    if not isinstance(document, dict):
        return document
    match document:
        case {"$type": "tuple", "items": list(items), **rest} if not rest:
            return tuple(_decode(item) for item in items)
        case {"$type": "bytes", "base64": str(text), **rest} if not rest:
            return b64decode(text, validate=True)
        case {
            "$type": "tensor",
            "dtype": str(dtype),
            "shape": list(shape),
            "base64": str(text),
            **rest,
        } if not rest:
            return TensorValue(dtype, tuple(shape), b64decode(text, validate=True))
        case {"$type": "dict", "entries": dict(entries), **rest} if not rest:
            document = entries
        case {"$type": kind}:
            raise ValueError(
                f"an object with $type {kind!r} and the keys {sorted(document)} is none of bytes "
                "{base64}, tuple {items}, tensor {dtype, shape, base64} and dict {entries}"
            )
    return {key: _decode(item) for key, item in document.items()}
