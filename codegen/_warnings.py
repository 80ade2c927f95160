"""What a plain schema says in vain: keys that its draft does not know, and so ignores."""

from __future__ import annotations

import functools
from collections.abc import Iterator

from codegen import _drafts
from codegen._problems import Problem
from codegen._references import Index, Site
from codegen.runtime import suggestion

_CONTAINERS = frozenset({"$defs", "definitions"})
_EVERY_KEYWORD = frozenset[str]().union(*(draft.keywords for draft in _drafts.DIALECTS))
_ANCHORS = frozenset({"$anchor", "$dynamicAnchor", "$recursiveAnchor"})
_KNOWN = _EVERY_KEYWORD | _drafts.ANNOTATIONS | _ANCHORS | {"$schema", "$id", "id", "$vocabulary"}
_EXTENSIONS = ("x-", "markdown", "allowComments", "allowTrailingCommas", "fileMatch")
"""How the keys start that are meant for editors and other tools."""
_SUCCESSORS = {
    "additionalItems": "`items` beside `prefixItems`",
    "const": "an `enum` of one value",
    "dependencies": "`dependentRequired` or `dependentSchemas`",
    "dependentRequired": "`dependencies`",
    "dependentSchemas": "`dependencies`",
    "divisibleBy": "`multipleOf`",
    "extends": "`allOf`",
    "disallow": "`not`",
    "nullable": 'a `type` list with "null"',
    "prefixItems": "a list as `items`",
}


def warnings(index: Index) -> list[Problem]:
    """Slips that leave a plain schema usable. Each is told once for a file, with a count."""
    places: dict[tuple[str, str], list[Problem]] = {}
    for site in index.sites.values():
        for key, cause in _slips(site):
            places.setdefault((site.document.name, cause), []).append(site.problem(cause, key))
    found = list(index.warnings)
    for first, *others in places.values():
        more = f" (here and in {len(others)} more place{'s' * (len(others) > 1)})" * bool(others)
        found.append(first._replace(cause=first.cause + more))
    return sorted(found, key=lambda problem: (problem.file, problem.line or 0, problem.pointer))


def _slips(site: Site) -> Iterator[tuple[str, str]]:
    draft, schema = site.draft, site.schema
    if "//json-schema.org/" in site.document.uri:
        return
    for key in sorted(schema.keys() - draft.keywords - _drafts.ANNOTATIONS - _CONTAINERS):
        is_foreign = (
            key in _EVERY_KEYWORD or key in _SUCCESSORS or (draft.legacy and key in _ANCHORS)
        )
        if is_foreign or (key in ("id", "$id") and key != draft.id_keyword):
            remedy = f"; write {_SUCCESSORS[key]}" if key in _SUCCESSORS else ""
            yield key, f"`{key}` is not a keyword of {draft.title}, and is ignored{remedy}"
        elif key not in _KNOWN and (hint := _near_keyword(key, draft.keywords)):
            yield key, f"{key!r} is not a keyword, and is ignored{hint}"
    if "nullable" in draft.keywords and schema.get("nullable") is True:
        if "$ref" in schema:
            yield "nullable", "`nullable` is ignored beside `$ref`; put the `$ref` in an `allOf`"
        elif None not in schema.get("enum", [None]):
            yield "nullable", "null is refused despite `nullable`, since `enum` does not list it"


@functools.cache
def _near_keyword(key: str, keywords: frozenset[str]) -> str:
    return suggestion(key, (word for word in keywords if abs(len(word) - len(key)) < 2))


def not_a_schema(root: Site) -> Problem | None:
    """For a root that constrains nothing: the mistake, if unknown keys hold most of the file."""
    unknown = [key for key in root.schema if key not in _KNOWN and not key.startswith(_EXTENSIONS)]
    if 2 * sum(_size(root.schema[key]) for key in unknown) <= _size(root.schema):
        return None
    shown = ", ".join(map(repr, unknown[:5])) + ", ..." * (len(unknown) > 5)
    hint = _near_keyword(unknown[0], root.draft.keywords)
    return root.problem(
        f"would accept every value, since it has no keyword that constrains one, and these keys are "
        f"unknown: {shown}{hint}; give a JSON Schema, or an OpenAPI 3 document"
    )


def _size(value: object) -> int:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return 1 + sum(map(_size, inner))
