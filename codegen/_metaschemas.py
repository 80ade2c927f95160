"""Checks the generator's input against the schemas that describe it.

A compiled check answers for a clean file; jsonschema, which is slow to import and to run, is
asked only to list the mistakes of one that is not.
"""

from __future__ import annotations

import functools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from codegen import _drafts
from codegen._documents import Document, Location
from codegen._drafts import Dialect
from codegen._emit.checker import checker_of
from codegen._options import Options
from codegen._problems import SchemaError
from codegen._reader import Reader
from codegen._references import Index, Site
from codegen._views import Views
from codegen.runtime import Check, Unchecked, show, suggestion

if TYPE_CHECKING:
    from jsonschema import ValidationError

_BUNDLED = "https://evopolicygym.invalid/schemas/"
_SPACE = f"{_BUNDLED}space.schema.json"
BENCHMARK = f"{_BUNDLED}benchmark.schema.json"
SETTINGS = f"{_BUNDLED}codegen-settings.schema.json"
_PYTHON_TYPE_NAMES = {"float": "number", "int": "integer", "str": "string", "bool": "boolean"} | {
    "list": "array",
    "dict": "object",
}
_TENSOR = "write `tensor: {dtype: float32, shape: [3]}`"
_FOREIGN_TYPES = {
    "tensor": _TENSOR,
    "box": _TENSOR,
    "discrete": "write `type: integer` with `minimum` and `maximum`, or an `enum`",
    "enum": "write `enum: [a, b]`",
    "bytes": "write `bytes: {maxLength: 256}`",
    "tuple": "write `tuple: [A, B]`",
}


@functools.cache
def _bundled() -> dict[str, Unchecked]:
    package = Path(__file__).parent
    # A wheel has the schemas inside this package; a checkout has them beside it.
    folder = package / "schemas" if (package / "schemas").is_dir() else package.parent / "schemas"
    return {_BUNDLED + path.name: json.loads(path.read_bytes()) for path in folder.glob("*.json")}


@functools.cache
def _compiled(uri: str) -> Check:
    resources = _bundled() if uri.startswith(_BUNDLED) else None
    # Nothing is above a metaschema, and real schemas have references that are not strictly URIs.
    index = Index(
        Dialect.JSON, lambda site: None, resources, options=Options(asserts_formats=False)
    )
    site = index.add(Document("", "", {"$ref": uri}), _drafts.LATEST)
    node = Reader(index, joins_copies=True).read(site)
    if index.problems:
        raise SchemaError(index.problems)
    return checker_of(Views(Dialect.JSON).of([node]))


def mistakes(uri: str, value: object) -> Iterator[tuple[Location, str, bool]]:
    """Each mistake's place and cause, and whether it is only an unknown keyword."""
    if _compiled(uri)(value) is None:
        return
    import jsonschema
    from referencing import Registry, Resource

    resources = [(key, Resource.from_contents({**s, "$id": key})) for key, s in _bundled().items()]
    registry = Registry[Unchecked]().with_resources(resources)
    validator = jsonschema.Draft202012Validator({"$ref": uri}, registry=registry)
    instance: Unchecked = value
    for error in validator.iter_errors(instance):
        yield from _explain(error)


def inspect(site: Site, index: Index, dialect: Dialect, allows_unknown_keywords: bool) -> None:
    """Report a schema's mistakes, and take them out so that later stages can find more."""
    uri = site.draft.uri if dialect is Dialect.JSON else _SPACE
    if allows_unknown_keywords and site.draft.uri != _drafts.LATEST.uri:
        uri = site.draft.uri
    for location, cause, is_unknown_keyword in list(mistakes(uri, site.schema)):
        if not (is_unknown_keyword and allows_unknown_keywords):
            keyword = _remove(site.schema, location, index)
            # Draft 4 wants a name in `required`, but an empty list can only mean none.
            is_empty = keyword == "required" and cause.startswith("[] ")
            is_harmless = dialect is Dialect.JSON and (keyword in _drafts.ANNOTATIONS or is_empty)
            (index.warnings if is_harmless else index.problems).append(
                site.problem(cause, *location)
            )


def _remove(schema: dict[str, Unchecked], location: Location, index: Index) -> str | None:
    """Give the keyword that was at fault."""
    owner, rest, value = schema, location, schema
    for position, step in enumerate(location[:-1], start=1):
        try:
            value = value[step]  # type: ignore[index]
        except (KeyError, IndexError, TypeError):
            return None
        if id(value) in index.sites:
            owner, rest = value, location[position:]
    if len(rest) == 2 and rest[0] in _drafts.HOLDS_SCHEMAS:
        owner[str(rest[0])][rest[1]] = True
    elif rest:
        owner.pop(str(rest[0]), None)
    return str(rest[0]) if rest else None


def _refused_tags(error: ValidationError) -> dict[object, str]:
    """The `$type` of each alternative that the value's own `$type` rules out, by its index."""
    return {
        inner.relative_schema_path[0]: str(inner.validator_value)
        for inner in error.context
        if inner.validator == "const" and list(inner.path) == ["$type"]
    }


def _explain(error: ValidationError) -> Iterator[tuple[Location, str, bool]]:
    location: Location = tuple(error.absolute_path)
    schema: Unchecked = error.schema
    wanted: Unchecked = error.validator_value
    found: Unchecked = error.instance
    if "propertyNames" in list(error.schema_path)[-2:] and error.validator == "anyOf":
        hint = suggestion(found, wanted[0]["enum"]) or (
            "; a field goes under `properties`, and a keyword of your own starts with `x-`"
        )
        if found in ("dtype", "shape"):
            hint = "; it goes inside `tensor`"
        yield (*location, found), f"unknown keyword {found!r}{hint}", True
    elif isinstance(found, dict) and "$type" in found and (tags := _refused_tags(error)):
        # Of a PolicyValue's alternatives, the one to speak of is the one that the value names.
        untagged = {e.relative_schema_path[0] for e in error.context if e.validator is None}
        named = [
            inner
            for inner in error.context
            if inner.relative_schema_path[0] not in {*tags, *untagged}
            and (inner.path or inner.validator != "type")
        ]
        if not named:
            cause = f"{show(found['$type'])} is not one of {', '.join(tags.values())}"
            remedy = "an object with a `$type` of its own is written {$type: dict, entries}"
            yield (*location, "$type"), f"{cause}; {remedy}", False
        for inner in named:
            yield from _explain(inner)
    elif error.context:
        # The alternative to speak of is one that the value at least has the type for.
        fitting = [e for e in error.context if e.path or e.validator != "type"] or error.context
        yield from _explain(max(fitting, key=lambda inner: len(inner.path)))
    elif error.validator == "additionalProperties":
        known = schema.get("properties", {})
        for key in (key for key in found if key not in known):
            yield (*location, key), f"unknown key {key!r}{suggestion(key, known)}", False
    elif error.validator == "required":
        unknown = [key for key in found if key not in schema.get("properties", {})]
        for key in wanted:
            is_misspelt = schema.get("additionalProperties") is False and suggestion(key, unknown)
            if key not in found and not is_misspelt:
                yield location, f"the key {key!r} is missing", False
    elif error.validator == "enum":
        hint = suggestion(str(found), map(str, wanted))
        if "null" in wanted and found is None:
            hint = ' (write "null" in quotes)'
        elif "null" in wanted and str(found) in _PYTHON_TYPE_NAMES:
            hint = f" (did you mean {_PYTHON_TYPE_NAMES[found]!r}?)"
        elif "null" in wanted and str(found).lower() in _FOREIGN_TYPES:
            hint = f"; {_FOREIGN_TYPES[found.lower()]}"
        yield location, f"{show(found)} is not one of {', '.join(map(str, wanted))}{hint}", False
    elif error.validator == "type":
        kinds = " or ".join(wanted) if isinstance(wanted, list) else wanted
        kinds = "a schema" if kinds == "object or boolean" else f"a value of type {kinds}"
        hint = _misplacement(location, kinds, found)
        yield location, f"expected {kinds}, found {show(found)}{hint}", False
    else:
        yield location, error.message.replace(repr(found), show(found)), False


def _misplacement(location: Location, expected: str, found: object) -> str:
    """What was likely meant by a value of the wrong type."""
    key = location[-1] if location else None
    if expected != "a schema":
        is_flag = key == "required" and isinstance(found, bool)
        return "; list the names in the `required` of the object around it" if is_flag else ""
    if location[-2:-1] == ("properties",) and key in _drafts.LATEST.keywords:
        return f"; `{key}` is read as a field's name here, so check its indentation"
    if isinstance(found, list) and not any(isinstance(item, dict) for item in found):
        return "; for a choice of values, write `enum: [...]`"
    return ""
