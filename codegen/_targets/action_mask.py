"""Whether a file's `action_mask` names a field that has one flag for each action."""

from __future__ import annotations

import math

from codegen._listing import MOST_LISTED, listed_values
from codegen._resolved import Form, Resolved
from codegen.runtime import suggestion


def mask_mistake(field: str, observations: Resolved, actions: Resolved) -> str | None:
    if (listed := listed_values(actions)) is None:
        return f"a mask needs an action_space that is an `enum`, or up to {MOST_LISTED:,} integers"
    for form in observations.intended_forms:
        if form.kind != "object" or field not in form.required:
            hint = suggestion(field, form.required) if form.kind == "object" else ""
            return f"{field!r} must be a required property of every observation{hint}"
        if not all(_has_flags(each, len(listed)) for each in form.at(field).intended_forms):
            return (
                f"{field!r} must be a list or a tensor of exactly {len(listed)} flags, one for "
                "each action: booleans, or integers from 0 to 1"
            )
    return None


def _has_flags(form: Form, count: int) -> bool:
    if form.kind == "tensor" and form.tensor:
        return math.prod(form.tensor.shape) == count and "float" not in form.tensor.dtype
    if form.kind != "array" or form.length != (count, count):
        return False
    items = (listed_values(form.item(at)) for at in range(min(count, len(form.prefix) + 1)))
    return all(values and all(value in (0, 1) for value in values) for values in items)
