"""The guide by which NumPy actions are converted.

A schema's comes from the compiler. A space without `$schema` is prose, which is never enforced and
so is only searched for hints, such as `{"type": "tensor", "dtype": "float32"}`.
"""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import codegen
from codegen import SchemaError, resolve_space
from codegen.runtime import Space
from evopolicygym._episode.actions import Guide, Option
from evopolicygym._episode.contract import AnyContract
from evopolicygym._episode.spaces import Schema, subschema
from evopolicygym.policy import PolicyValue


def action_guide(
    space: Space[Any] | None, description: PolicyValue, contract: AnyContract | None
) -> Guide:
    """`space` is the compiled form of `description`, or None if that is prose."""
    generated = contract.action_carriers if contract else []
    if contract and space is contract.action:
        return generated  # so that an evaluation need not load the compiler
    if space is not None:
        return codegen.carriers_of(resolve_space(space)) or generated
    if not isinstance(description, dict):
        return []
    prose = _Prose(description)
    if prose.has_other_references:
        with suppress(SchemaError):  # it may be a schema that only lacks `$schema`
            return codegen.carriers_of(resolve_space(description))
    return prose.guide


class _Prose:
    def __init__(self, root: Schema) -> None:
        self._root = root
        self._numbers: dict[int, int] = {}
        self._places: list[Schema] = []
        self.has_other_references = False
        self._number(root)
        self.guide = [
            [option for part in self._alternatives(place) for option in self._options(part)]
            for place in self._places  # which grows meanwhile
        ]

    def _number(self, place: object) -> int | None:
        if type(place) is not dict:
            return None
        if id(place) not in self._numbers:
            self._numbers[id(place)] = len(self._places)
            self._places.append(place)
        return self._numbers[id(place)]

    def _alternatives(self, place: Schema) -> list[Schema]:
        found = [place]
        for each in found:
            parts = [p for key in ("oneOf", "anyOf", "allOf") for p in _member(each, key, list)]
            if reference := _member(each, "$ref", str):
                try:
                    parts.append(subschema(self._root, reference.removeprefix("#")))
                except ValueError:
                    self.has_other_references = True
            found += [p for p in parts if type(p) is dict and not any(p is f for f in found)]
        return found

    def _options(self, part: Schema) -> list[Option]:
        is_tensor = part.get("type") == "tensor" or part.get("policy_carrier") == "TensorValue"
        if tensor := part if is_tensor else _member(part, "tensor", dict):
            shape = _member(tensor, "shape", list)
            is_exact = tensor.get("shape") == shape and all(type(size) is int for size in shape)
            return [
                {"kind": "tensor", "dtype": str(tensor.get("dtype"))}
                | ({"shape": shape} if is_exact else {})
            ]
        options: list[Option] = []
        fields = _member(part, "fields", dict) | _member(part, "properties", dict)
        if fields or "additionalProperties" in part:
            tags = {k: [f["const"]] for k, f in fields.items() if type(f) is dict and "const" in f}
            options.append(self._holder("object", fields, part.get("additionalProperties")))
            options[0]["tags"] = tags
        if "tuple" in part or "items" in part or "prefixItems" in part:
            leading = _member(part, "tuple", list) or _member(part, "prefixItems", list)
            items = {str(index): item for index, item in enumerate(leading)}
            kind = "tuple" if "tuple" in part else "array"
            options.append(self._holder(kind, items, part.get("items")))
        return options

    def _holder(self, kind: str, parts: Schema, rest: object) -> Option:
        at = {key: self._number(part) for key, part in parts.items()}
        return {"kind": kind, "at": at, "rest": [self._number(rest)]}


def _member(schema: Schema, keyword: str, kind: type) -> Any:
    """The keyword's value if it is of this kind, and otherwise an empty one."""
    value = schema.get(keyword)
    return value if type(value) is kind else kind()
