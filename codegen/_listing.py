"""The values of a space that has few enough to count."""

from __future__ import annotations

from codegen._resolved import Resolved
from codegen.runtime import Json, identity

MOST_LISTED = 2**16


def listed_values(space: Resolved) -> list[Json] | None:
    """List the values of a schema that allows only enums and bounded integers, or else give None.

    Enums are in the order written, and integers rise.
    """
    values: list[Json] = []
    for form in space.intended_forms:
        low, high = form.bounds if form.kind == "integer" else (None, None)
        if form.values is not None:
            values += form.values
        elif low is not None and high is not None and high - low < MOST_LISTED:
            values += range(int(low), int(high) + 1)
        else:
            return None
    return list({identity(value): value for value in values if space.accepts(value)}.values())
