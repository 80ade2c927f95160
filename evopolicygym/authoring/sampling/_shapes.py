"""A schema as a list of alternatives, each free of references and combinators."""

from __future__ import annotations

from itertools import islice
from urllib.parse import unquote

from codegen.runtime import Unchecked
from evopolicygym._episode.spaces import Schema, subschema

_MOST_ALTERNATIVES = 1024
_COMBINATORS = ("$ref", "allOf", "anyOf", "oneOf")
_KIND_BY_KEYWORD = {
    "properties": "object",
    "items": "array",
    "prefixItems": "array",
    "maxLength": "string",
    "minimum": "number",
    "maximum": "number",
}


class Shapes:
    def __init__(self, root: Schema) -> None:
        self._root = root
        # Each entry holds on to its schema, so that the id stays that schema's.
        self._known: dict[int, tuple[object, list[Schema]]] = {}

    def of(self, schema: Schema | bool) -> list[Schema]:
        """The alternatives of a part of the root, each with one `type`. `false` has none."""
        if id(schema) not in self._known:
            shapes = [
                {**shape, "type": kind} for shape in self._expand(schema) for kind in _kinds(shape)
            ]
            self._known[id(schema)] = schema, shapes
        return self._known[id(schema)][1]

    def _expand(self, schema: Schema | bool) -> list[Schema]:
        if isinstance(schema, bool):
            return [{}] if schema else []
        factors = [self._expand(part) for part in schema.get("allOf", ())]
        if schema.get("$ref", "").partition("/")[0] == "#":
            factors.append(self._expand(subschema(self._root, unquote(schema["$ref"][1:]))))
        for keyword in ("anyOf", "oneOf"):
            if keyword in schema:
                factors.append([shape for part in schema[keyword] for shape in self._expand(part)])
        shapes = [{key: value for key, value in schema.items() if key not in _COMBINATORS}]
        for factor in factors:
            merged = (_merge(shape, other) for shape in shapes for other in factor)
            shapes = list(islice(merged, _MOST_ALTERNATIVES))
        return shapes


def _merge(first: Schema, second: Schema) -> Schema:
    merged = second | first
    for key in first.keys() & second.keys():
        ours, theirs = first[key], second[key]
        if key == "properties":
            both = {name: {"allOf": [ours[name], theirs[name]]} for name in ours if name in theirs}
            merged[key] = theirs | ours | both
        elif key == "required":
            merged[key] = [*ours, *theirs]
        elif key.startswith(("min", "exclusiveMin")):
            merged[key] = max(ours, theirs)
        elif key.startswith(("max", "exclusiveMax")):
            merged[key] = min(ours, theirs)
    return merged


def _kinds(shape: Schema) -> list[str]:
    for keyword in ("const", "enum", "tensor", "bytes", "tuple"):
        if keyword in shape:
            return [keyword]
    kinds: Unchecked = shape.get("type") or next(
        (kind for keyword, kind in _KIND_BY_KEYWORD.items() if keyword in shape), "null"
    )
    return [kinds] if isinstance(kinds, str) else list(kinds)


def item_schema(shape: Schema, index: int) -> Unchecked:
    """The schema of an array's or a tuple's item."""
    prefix = shape.get("tuple") or shape.get("prefixItems", ())
    return prefix[index] if index < len(prefix) else shape.get("items", True)
