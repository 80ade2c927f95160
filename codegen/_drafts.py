"""What each draft of JSON Schema calls a keyword, and which keywords hold schemas."""

from __future__ import annotations

import enum
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from codegen.runtime import Unchecked

if TYPE_CHECKING:
    from codegen._documents import Location


class Dialect(enum.Enum):
    """Which Python values a schema speaks of."""

    JSON = enum.auto()
    """What `json.loads` gives."""
    SPACE = enum.auto()
    """PolicyValues: exact types, 64-bit integers, and tensors, bytes and tuples too."""
    RECORD = enum.auto()
    """The fields of the kernel's records: as SPACE, but an integer is an int."""


class Draft(NamedTuple):
    name: str
    uri: str
    keywords: frozenset[str]
    legacy: bool = False
    """Keywords beside `$ref` are ignored, and an anchor is written as an id."""
    id_keyword: str = "$id"


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_CORE = _words("$ref $dynamicRef $defs definitions title description default readOnly")
VOCABULARIES = {
    "core": _CORE,
    "applicator": _words(
        "allOf anyOf oneOf not if then else properties patternProperties additionalProperties "
        "propertyNames dependentSchemas prefixItems items contains"
    ),
    "unevaluated": _words("unevaluatedItems unevaluatedProperties"),
    "validation": _words(
        "type enum const multipleOf minimum maximum exclusiveMinimum exclusiveMaximum "
        "minLength maxLength pattern minItems maxItems uniqueItems minContains maxContains "
        "minProperties maxProperties required dependentRequired"
    ),
}
CARRIER_KEYWORDS = _words("tensor bytes tuple")

_2020 = frozenset[str]().union(*VOCABULARIES.values())
_2019 = _2020 - _words("prefixItems $dynamicRef") | _words("additionalItems $recursiveRef")
_7 = (_2019 | {"dependencies"}) - _words(
    "$defs $recursiveRef dependentSchemas dependentRequired minContains maxContains "
    "unevaluatedItems unevaluatedProperties"
)
_6 = _7 - _words("if then else")
_4 = _6 - _words("const contains propertyNames")

LATEST = Draft("2020-12", "https://json-schema.org/draft/2020-12/schema", _2020)
DRAFTS = (
    LATEST,
    Draft("2019-09", "https://json-schema.org/draft/2019-09/schema", _2019),
    Draft("7", "http://json-schema.org/draft-07/schema", _7, legacy=True),
    Draft("6", "http://json-schema.org/draft-06/schema", _6, legacy=True),
    Draft("4", "http://json-schema.org/draft-04/schema", _4, legacy=True, id_keyword="id"),
)

HOLDS_SCHEMAS_BY_NAME = _words(
    "$defs definitions properties patternProperties dependentSchemas dependencies"
)
HOLDS_SCHEMAS = HOLDS_SCHEMAS_BY_NAME | _words(
    "allOf anyOf oneOf not if then else additionalProperties propertyNames prefixItems items "
    "additionalItems contains unevaluatedItems unevaluatedProperties tuple"
)


def draft_named(name: str | None) -> Draft:
    by_name = {draft.name: draft for draft in DRAFTS}
    if name is not None and str(name) not in by_name:
        raise ValueError(f"draft must be one of {', '.join(by_name)}, not {name!r}")
    return by_name[str(name)] if name else LATEST


def draft_at(uri: str) -> Draft | None:
    """The draft that a `$schema` names, with either scheme and with or without its `#`."""
    address = uri.partition("://")[2].rstrip("#")
    if address == "json-schema.org/schema":
        return LATEST
    return next((draft for draft in DRAFTS if draft.uri.endswith(f"//{address}")), None)


def subschemas(
    schema: dict[str, Unchecked], keywords: frozenset[str]
) -> Iterator[tuple[Location, dict[str, Unchecked]]]:
    """Each object directly inside `schema` that stands where a schema belongs."""
    for keyword, value in schema.items():
        if keyword not in HOLDS_SCHEMAS or keyword not in keywords:
            continue
        children: list[tuple[Location, object]]
        if isinstance(value, list):
            children = [((keyword, index), item) for index, item in enumerate(value)]
        elif isinstance(value, dict) and keyword in HOLDS_SCHEMAS_BY_NAME:
            children = [((keyword, name), item) for name, item in value.items()]
        else:
            children = [((keyword,), value)]
        yield from ((step, child) for step, child in children if isinstance(child, dict))
