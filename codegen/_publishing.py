"""Spaces as they are published, so that any JSON Schema validator can check their values.

In JSON, a tensor, bytes or a tuple is an object with a `$type`. Beside each `tensor`, `bytes` and
`tuple` keyword, which other validators ignore, stand the standard keywords for that object, which
this compiler ignores. Publishing does not load the compiler, since every evaluation does it.
"""

from __future__ import annotations

from codegen import _drafts
from codegen._tensors import byte_size
from codegen.runtime import Unchecked

KEYWORDS = frozenset({"type", "properties", "required", "additionalProperties"})


def has_json_form(schema: dict[str, Unchecked]) -> bool:
    match schema:
        case {"type": "object", "properties": {"$type": {"const": str(carrier)}}}:
            return carrier in _drafts.CARRIER_KEYWORDS and carrier in schema
    return False


def published(schema: Unchecked) -> Unchecked:
    if not isinstance(schema, dict):
        return schema
    result = dict(schema)
    # Beside any other `type` a carrier allows no value, and must go on allowing none.
    carriers = schema.keys() & _drafts.CARRIER_KEYWORDS
    if carriers and ("type" not in schema or has_json_form(schema)):
        carrier = min(carriers)
        fields = {"$type": {"const": carrier}, **_fields(carrier, schema[carrier])}
        result |= {
            "type": "object",
            "properties": fields,
            "required": list(fields),
            "additionalProperties": False,
        }
        known = _drafts.LATEST.keywords - KEYWORDS
    else:
        known = _drafts.LATEST.keywords
    for (*outer, last), child in _drafts.subschemas(schema, known):
        holder: Unchecked = result
        for keyword in map(str, outer):
            if result[keyword] is schema[keyword]:
                result[keyword] = schema[keyword].copy()
            holder = result[keyword]
        holder[last] = published(child)
    return result


def _fields(carrier: str, rule: Unchecked) -> dict[str, Unchecked]:
    if carrier == "tuple":
        items = {"prefixItems": list(map(published, rule))} if rule else {}
        return {"items": {"type": "array", **items, "minItems": len(rule), "maxItems": len(rule)}}
    if carrier == "bytes":
        return {"base64": _base64(rule)}
    shape = list(map(int, rule["shape"]))
    size = byte_size(rule["dtype"], shape)
    data = _base64({"minLength": size, "maxLength": size})
    return {"dtype": {"const": rule["dtype"]}, "shape": {"const": shape}, "base64": data}


def _base64(sizes: dict[str, int]) -> dict[str, Unchecked]:
    lengths = {keyword: 4 * ((int(size) + 2) // 3) for keyword, size in sizes.items()}
    return {"type": "string", "contentEncoding": "base64", **lengths}
