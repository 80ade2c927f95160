"""Where a space asks for tensors and tuples, as plain data that needs no compiler to read."""

from __future__ import annotations

from codegen._resolved import Form, Resolved
from codegen.runtime import Unchecked


def carriers_of(root: Resolved) -> list[list[dict[str, Unchecked]]]:
    """The places that lead to a tensor or a tuple, the root first; empty if there are none.

    A place lists its options. Each has a `kind`; a tensor has its `dtype` and `shape`. For an
    array, a tuple or an object, `at` maps each index or key to the number of its place, and `rest`
    lists the places of any others; None is a place that leads to neither. `length`, `required` and
    `tags` (the constants allowed at a key) tell the options apart.
    """
    numbers: dict[Resolved, int | None] = {}
    places: list[Resolved] = []

    def number(place: Resolved) -> int | None:
        if place not in numbers:
            numbers[place] = None
            if place.asks_for("tensor", "tuple"):
                numbers[place] = len(places)
                places.append(place)
        return numbers[place]

    def option(form: Form) -> dict[str, Unchecked]:
        if form.kind == "tensor" and form.tensor:
            return {"kind": "tensor", "dtype": form.tensor.dtype, "shape": [*form.tensor.shape]}
        if form.kind == "object":
            parts = form.properties
            rest = [form.others, *(each for _, each in form.pattern_properties)]
            limits: dict[str, Unchecked] = {"required": [*form.required]}
        else:
            parts = {str(index): item for index, item in enumerate(form.prefix)}
            rest, limits = [form.items], {"length": [*form.length]}
        entry = limits | {
            "at": {key: number(part) for key, part in parts.items()},
            "tags": {key: tags for key, part in parts.items() if (tags := _tags(part))},
            "rest": [number(each) for each in rest if each.forms],
        }
        return {"kind": form.kind} | {key: value for key, value in entry.items() if value}

    number(root)
    containers = ("tensor", "tuple", "array", "object")
    return [[option(f) for f in place.intended_forms if f.kind in containers] for place in places]


def _tags(part: Resolved) -> list[Unchecked]:
    """The constants that tell the members of a union apart."""
    if any(form.kind != "enum" for form in part.forms):
        return []
    return [value for form in part.forms for value in form.values or ()]
