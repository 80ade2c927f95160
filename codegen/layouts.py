"""The structure of a space's values, as plain data that needs no compiler to read."""

from __future__ import annotations

from codegen._resolved import Form, Resolved
from codegen.runtime import Unchecked


def layout_of(space: Resolved) -> Unchecked:
    """What a simulator's values are converted by. The space must not contain itself.

    A layout is `number`, `integer`, `boolean`, `string`, or `any` for what has no one structure.
    Or it is a mapping: `{"enum": values}`, `{"tensor": dtype, "shape": lengths}`, `{"object":
    layouts by key}`, `{"tuple": layouts}`, `{"array": layouts}`, or `{"items": layout, "length":
    n}` for an array of like items, where `length` is None if it varies.
    """
    forms = space.intended_forms
    if forms and all(form.values is not None for form in forms):
        values = [value for form in forms for value in form.values or ()]
        kinds = set(map(type, values))
        if kinds <= {int, float} or kinds == {bool}:
            return "boolean" if bool in kinds else "number" if float in kinds else "integer"
        return {"enum": values}
    return _of_form(forms[0]) if len(forms) == 1 else "any"


def _of_form(form: Form) -> Unchecked:
    match form.kind:
        case "number" | "integer" | "string":
            return form.kind
        case "tensor" if form.tensor:
            return {"tensor": form.tensor.dtype, "shape": list(form.tensor.shape)}
        case "object":
            return {
                "object": {k: layout_of(part) for k, part in form.properties.items() if part.forms}
            }
        case "tuple":
            return {"tuple": list(map(layout_of, form.prefix))}
        case "array":
            shortest, longest = form.length
            if not form.prefix:
                length = shortest if shortest == longest else None
                return {"items": layout_of(form.items), "length": length}
            if shortest == longest:
                items = [layout_of(form.item(at)) for at in range(shortest)]
                is_even = items and all(item == items[0] for item in items)
                return {"items": items[0], "length": shortest} if is_even else {"array": items}
    return "any"
