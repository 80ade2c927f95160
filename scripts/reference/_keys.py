"""A page for each kind of file that users write, from its schema.

The schemas are read as they are written, because `codegen.resolve_schema` keeps neither defaults
nor the branches of an `if`, nor which references lead to a space.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from scripts.reference._markdown import Page, code, first_sentence, table

_Schema: TypeAlias = Mapping[str, Any]

# Each page's schema, and the page of the manual that explains such a file.
_PAGES = {
    "benchmark-file.md": ("benchmark", "../benchmark-file.md"),
    "space.md": ("space", "../benchmark-file.md#spaces"),
    "suite-file.md": ("suite", "../suites.md"),
    "generator-settings.md": ("codegen-settings", "../generator.md"),
}
_KNOWN = {
    "space.schema.json": "[space](space.md)",
    "#meta": "[space](space.md)",
    "policy-value.schema.json": "[PolicyValue](evopolicygym.policy.md#type-policyvalue)",
    "#/$defs/Formula": "[formula](../formulas.md)",
}
_SINGULAR = r"\b(mapping|integer|number|null|space(?=])|PolicyValue)\b"
_TYPES = {"string": "text", "array": "list", "object": "mapping"}


def key_pages(root: Path) -> Iterator[Page]:
    for file, (name, guide) in _PAGES.items():
        reader = _Reader(root / f"schemas/{name}.schema.json")
        title, description = reader.schema["title"], reader.schema["description"]
        source = f"schemas/{name}.schema.json"
        origin = f"These keys come from [`{source}`](../../{source}). [The manual]({guide}) has examples."
        blocks = [description, origin, *reader.sections(reader.schema, "")]
        yield Page(file, title, first_sentence(description), blocks, reader.undescribed)


class _Reader:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.schema: _Schema = json.loads(path.read_text("utf-8"))
        self.undescribed: list[str] = []

    def sections(self, schema: _Schema, place: str) -> Iterator[str]:
        """The table of one mapping's keys, and then those of the mappings inside it."""
        rows, inner = [], []
        for key, written in schema["properties"].items():
            value, path = self._followed(written), f"{place}.{key}".lstrip(".")
            if not (description := value.get("description", "")):
                self.undescribed.append(f"schemas/{self._path.name}: {path} has no description")
            default = code(json.dumps(value["default"])) if "default" in value else ""
            if key in schema.get("required", ()):
                default = "required"
            name = code(key)
            if found := self._mapping_in(value, path):
                inner.append(found)
                name = f"[{name}](#{''.join(c for c in found[1].lower() if c not in '.[]$')})"
            rows.append((name, self._kind(value), default, description))
        if place:
            yield f"## {code(place)}"
        yield table(("Key", "Value", "Default", "Meaning"), rows)
        for found in inner:
            yield from self.sections(*found)

    def _mapping_in(self, schema: _Schema, path: str) -> tuple[_Schema, str] | None:
        if "properties" in schema:
            return schema, path
        for keyword, step in (("items", "[]"), ("additionalProperties", ".NAME")):
            if isinstance(part := schema.get(keyword), dict):
                return self._mapping_in(self._followed(part), path + step)
        return None

    def _followed(self, schema: _Schema) -> _Schema:
        reference = schema.get("$ref", "")
        if "#/" not in reference or reference in _KNOWN:
            return schema
        file, pointer = reference.split("#/")
        target = json.loads(self._path.with_name(file).read_text("utf-8")) if file else self.schema
        for step in pointer.split("/"):
            target = target[step]
        return {**target, **{key: value for key, value in schema.items() if key != "$ref"}}

    def _kind(self, schema: _Schema) -> str:
        """What the value may be, in a few words."""
        schema = self._followed(schema)
        if known := _KNOWN.get(schema.get("$ref") or schema.get("$dynamicRef", "")):
            return known
        if "enum" in schema:
            return _either([code(value) for value in schema["enum"]])
        if "type" not in schema:
            return _either([self._kind(schema[key]) for key in ("else", "then") if key in schema])
        types = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
        words = _either([_TYPES.get(each) or each for each in types])
        if isinstance(part := schema.get("items") or schema.get("additionalProperties"), dict):
            return f"{words} of " + re.sub(_SINGULAR, r"\1s", self._kind(part))
        if "minimum" in schema and schema.get("maximum", 1e100) < 1e9:
            return f"{words} ({schema['minimum']:,} to {schema['maximum']:,})"
        return f"{words} ≥ {schema['minimum']}" if schema.get("minimum", -1) >= 0 else words


def _either(choices: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(choices[:-1]), *choices[-1:]]))
