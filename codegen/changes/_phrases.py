"""Where a keyword stands, and words for the values that it refuses."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence

from codegen._emit.wording import describe_kinds
from codegen._nodes import Kind, Node
from codegen._problems import Problem
from codegen._views import View
from codegen.changes._logic import Step
from codegen.changes._ways import Way
from codegen.runtime import Unchecked, to_tagged

MOST_NAMED = 8
_LONGEST_SHOWN = 120
_AS_WRITTEN = {
    "enum": ("const",),
    "type": ("const", "enum", "tensor", "bytes", "tuple"),
    "prefixItems": ("items",),
    "dependentRequired": ("dependencies",),
    "dependentSchemas": ("dependencies",),
}
_LIMITS = {
    "minimum": "a number below {}",
    "maximum": "a number above {}",
    "exclusiveMinimum": "a number of {} or less",
    "exclusiveMaximum": "a number of {} or more",
    "multipleOf": "a number that is no multiple of {}",
    "minLength": "a text of fewer than {} characters",
    "maxLength": "a text of more than {} characters",
    "pattern": "a text that does not match {}",
    "format": "a text without the format {}",
    "minItems": "an array of fewer than {} items",
    "maxItems": "an array of more than {} items",
    "uniqueItems": "an array with repeated items",
    "minContains": "an array with fewer than {} items that meet `contains`",
    "maxContains": "an array with more than {} items that meet `contains`",
    "minProperties": "an object of fewer than {} properties",
    "maxProperties": "an object of more than {} properties",
    "bytes": "bytes outside {}",
    "tensor": "a tensor outside {}",
    "enum": "a value that is not among {}",
}
_OTHERS = {
    "not": "a value that meets `not`",
    "contains": "an array with no item that meets `contains`",
    "propertyNames": "a property whose name does not meet `propertyNames`",
    "discriminator": "an object whose tag names no alternative",
    "tuple": "a tuple of another length",
}


def shown(value: Unchecked, longest: int = _LONGEST_SHOWN) -> str:
    text = json.dumps(to_tagged(value), ensure_ascii=False)
    text = text if text.isprintable() else json.dumps(to_tagged(value))
    if len(text) <= longest:
        return text
    # A change is accepted by its message, so two values must not read the same.
    return f"{text[:longest]}... (digest {digest(text)})"


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def listed(values: Sequence[Unchecked]) -> str:
    return f"the value{'s' * (len(values) > 1)} {', '.join(sorted(map(shown, values)))}"


def keyword_at(node: Node, steps: Sequence[Step], cause: str) -> Problem:
    """The place of a keyword, as its draft spells it."""
    if not node.site:
        return Problem("", None, "", cause)
    schema = node.site.schema
    if steps[:1] == ("items",) and isinstance(schema.get("items"), list):
        steps = ("additionalItems",)
    for keyword in (*steps[:1], *_AS_WRITTEN.get(str(steps[0]), ())) if steps else ():
        if keyword in schema:
            inner = () if keyword == "required" else steps[1:2]
            return node.site.problem(cause, keyword, *inner)
    return node.site.problem(cause)


def describe_case(view: View) -> str:
    """What sets one alternative of a union apart."""
    if view.enum:
        return listed(view.enum) if len(view.enum) <= MOST_NAMED else f"any of {shown(view.enum)}"
    enums = {key: view.properties[key].enum or () for key in view.required}
    if view.kinds is Kind.OBJECT and (tags := {k: e[0] for k, e in enums.items() if len(e) == 1}):
        return f"an object with {shown(tags)}"
    is_any = view.kinds == view.views.universe
    return f"{'a value' if is_any else describe_kinds(view.kinds)} that meets no alternative"


def phrase(node: Node, way: Way, path: Sequence[Step]) -> str:
    """The values that fail `node` in this way, at the end of `path`."""
    match way.steps:
        case () if not way.inner:
            where = f" at {shown(path[-1])}" if path else ""
            return f"some values{where}, where any would do"
        case (str(keyword), *_) if keyword in _LIMITS:
            return _LIMITS[keyword].format(shown(node.limits[keyword]))
        case ("required", key):
            return f"an object without {shown(key)}"
        case ("dependentRequired", key, other):
            return f"an object with {shown(key)} but without {shown(other)}"
        case ("type",):
            return f"what is not {describe_kinds(node.kinds)}" if node.kinds else "any value"
        case ("oneOf", second, first):
            return f"a value that meets both alternatives {first} and {second}"
        case (str(keyword), *_) if not way.inner:
            return _OTHERS[keyword]
        case (str(keyword), *_) if keyword.endswith(("roperties", "tems", "tuple")):
            noun = "the property" if isinstance(path[-1], str) else "an item at"
            return f"{noun} {shown(path[-1])}"
    return "any value that this applies to"
