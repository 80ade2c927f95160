"""The JSON form of the values that JSON lacks: objects with a `$type`.

They are `bytes` {base64}, `tuple` {items} and `tensor` {dtype, shape, base64}. A dict that has a
`$type` key of its own would be mistaken for one of them, so it is wrapped as `dict` {entries}.
"""

from __future__ import annotations

from binascii import a2b_base64, b2a_base64
from collections.abc import Callable, Mapping
from typing import TypeAlias

from codegen.runtime._model import _SCALARS, Json, Unchecked

TensorClass: TypeAlias = Callable[[str, tuple[int, ...], bytes], object]


def to_tagged(value: Unchecked) -> Json:
    """A fresh copy of a valid PolicyValue, or of a mapping of them, that `json.dumps` takes."""
    if isinstance(value, list):
        return [item if type(item) in _SCALARS else to_tagged(item) for item in value]
    if value is None or isinstance(value, (float, int, str)):
        return value
    if isinstance(value, (dict, Mapping)):
        entries: dict[str, Json] = dict(value)
        if not _SCALARS.issuperset(map(type, entries.values())):
            for key, item in value.items():
                if type(item) not in _SCALARS:
                    entries[key] = to_tagged(item)
        return {"$type": "dict", "entries": entries} if "$type" in entries else entries
    if isinstance(value, tuple):
        return {"$type": "tuple", "items": to_tagged(list(value))}
    if isinstance(value, bytes):
        return {"$type": "bytes", "base64": _base64(value)}
    data = _base64(value.data)
    return {"$type": "tensor", "dtype": value.dtype, "shape": [*value.shape], "base64": data}


def from_tagged(document: object, tensor: TensorClass) -> Unchecked:
    """The inverse of `to_tagged`, with `tensor(dtype, shape, data)` for each tensor.

    Raises ValueError for a malformed `$type` object. Everything else is copied unchecked.
    """
    if isinstance(document, list):
        return [item if type(item) in _SCALARS else from_tagged(item, tensor) for item in document]
    if not isinstance(document, dict):
        return document
    if "$type" in document:
        match document:
            case {"$type": "tuple", "items": list(items)} if len(document) == 2:
                return tuple(from_tagged(items, tensor))
            case {"$type": "bytes", "base64": str(text)} if len(document) == 2:
                return a2b_base64(text, strict_mode=True)
            case {
                "$type": "tensor",
                "dtype": str(dtype),
                "shape": list(shape),
                "base64": str(text),
            } if len(document) == 4:
                return tensor(dtype, tuple(map(_length, shape)), a2b_base64(text, strict_mode=True))
            case {"$type": "dict", "entries": dict(entries)} if len(document) == 2:
                document = entries
            case _:
                raise ValueError(
                    f"an object with $type {document['$type']!r} and the keys {sorted(document)} "
                    "is none of bytes {base64}, tuple {items}, tensor {dtype, shape, base64} and "
                    "dict {entries}"
                )
    return {
        key: item if type(item) in _SCALARS else from_tagged(item, tensor)
        for key, item in document.items()
    }


def _base64(data: bytes) -> str:
    return b2a_base64(data, newline=False).decode()


def _length(written: Unchecked) -> int:
    if type(written) not in (int, float) or written < 0 or written % 1 != 0:
        raise ValueError(f"shape must hold non-negative integers, not {written!r}")
    return int(written)  # as JSON Schema has it, 2.0 is an integer
