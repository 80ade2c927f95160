"""NumPy scalars, which simulators give where a space has a number, a boolean or a string."""

from __future__ import annotations

import sys
from typing import Any

import attrs

from codegen.runtime._errors import Mismatch


def unboxed(value: Any) -> Any:
    """`value` with Python's scalars for NumPy's, or `value` itself if it holds none."""
    numpy = sys.modules.get("numpy")  # not loaded means that no such value exists
    if numpy is None:
        return value
    if isinstance(value, numpy.generic):
        # A long double has no exact Python form.
        fits = value.dtype.kind in "biuU" or (value.dtype.kind == "f" and value.itemsize <= 8)
        return value.item() if fits else value
    if type(value) not in (list, tuple, dict):
        return value
    items = list(value.values()) if type(value) is dict else value
    converted = [unboxed(item) for item in items]
    if all(new is old for new, old in zip(converted, items, strict=True)):
        return value
    return type(value)(zip(value, converted, strict=True) if type(value) is dict else converted)


def unbox_or_refuse(instance: Any, mismatch: Mismatch) -> None:
    """Give a new instance that failed its check a second one, if it held NumPy scalars."""
    changed = False
    for field in attrs.fields(type(instance)):
        value = getattr(instance, field.name)
        if (converted := unboxed(value)) is not value:
            object.__setattr__(instance, field.name, converted)
            changed = True
    if not changed:
        raise mismatch.error()
    instance.__attrs_post_init__()
