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
    """The fields of the toolkit's records: as SPACE, but an integer is an int."""


class Draft(NamedTuple):
    name: str
    uri: str
    keywords: frozenset[str]
    legacy: bool = False
    """Keywords beside `$ref` are ignored, and an anchor is written as an id."""
    id_keyword: str = "$id"
    formats: frozenset[str] = frozenset()
    """The formats that it knows. They are asserted if `format` is among its keywords."""

    @property
    def title(self) -> str:
        return f"draft {self.name}" if self.name[0].isdigit() else self.name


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
ANNOTATIONS = _words(
    "$comment title description default examples example deprecated readOnly writeOnly format "
    "contentEncoding contentMediaType contentSchema externalDocs xml"
)

_2020 = frozenset[str]().union(*VOCABULARIES.values())
_2019 = _2020 - _words("prefixItems $dynamicRef") | _words("additionalItems $recursiveRef")
_7 = (_2019 | {"dependencies", "format"}) - _words(
    "$defs $recursiveRef dependentSchemas dependentRequired minContains maxContains "
    "unevaluatedItems unevaluatedProperties"
)
_6 = _7 - _words("if then else")
_4 = _6 - _words("const contains propertyNames")

_FORMATS_4 = _words("date date-time email hostname idn-email ipv4 ipv6 regex time uri")
_FORMATS_6 = _FORMATS_4 | _words("json-pointer uri-reference uri-template")
_FORMATS_7 = _FORMATS_6 | _words("idn-hostname iri iri-reference relative-json-pointer")
FORMATS = _FORMATS_7 | _words("duration uuid")

LATEST = Draft("2020-12", "https://json-schema.org/draft/2020-12/schema", _2020, formats=FORMATS)
DRAFTS = (
    LATEST,
    Draft("2019-09", "https://json-schema.org/draft/2019-09/schema", _2019, formats=FORMATS),
    Draft("7", "http://json-schema.org/draft-07/schema", _7, legacy=True, formats=_FORMATS_7),
    Draft("6", "http://json-schema.org/draft-06/schema", _6, legacy=True, formats=_FORMATS_6),
    Draft("4", "http://json-schema.org/draft-04/schema", _4, True, "id", _FORMATS_4),
)
OPENAPI_30 = Draft(
    "OpenAPI 3.0", DRAFTS[-1].uri, _4 | _words("nullable discriminator"), True, "id", FORMATS
)
OPENAPI_31 = LATEST._replace(name="OpenAPI 3.1", keywords=_2020 | {"discriminator"})
DIALECTS = (*DRAFTS, OPENAPI_30, OPENAPI_31)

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
    if address.startswith("spec.openapis.org/oas/3.") and "/dialect/" in address:
        return OPENAPI_31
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
