"""What Python needs beyond a record's schema, from `NAME.wiring.toml` beside it."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping
from pathlib import Path

from codegen import _metaschemas
from codegen._documents import display_name
from codegen._nodes import Node
from codegen._problems import Problem, SchemaError
from codegen._references import Site
from codegen.runtime import Unchecked, pointer, suggestion

_FORMAT = "https://evopolicygym.invalid/schemas/wiring.schema.json"


class Wiring:
    def __init__(self) -> None:
        self._tables: dict[int, dict[str, Unchecked]] = {}

    def read(self, schema: Path, sites: Mapping[str, Site]) -> None:
        """Take in the wiring of one file, which has these named schemas."""
        path = schema.with_name(f"{schema.name.partition('.')[0]}.wiring.toml")
        if not path.exists():
            return
        try:
            tables = tomllib.loads(path.read_text("utf-8-sig"))
        except (OSError, ValueError) as error:
            raise SchemaError.about(display_name(path), f"cannot be read: {error}") from None
        mistakes = [(at, cause) for at, cause, _ in _metaschemas.mistakes(_FORMAT, tables)]
        for name, table in {} if mistakes else tables.items():
            if name not in sites:
                mistakes.append(((name,), f"is not in {schema.name}{suggestion(name, sites)}"))
                continue
            self._tables[id(sites[name].schema)] = table
            properties = sites[name].schema.get("properties", {})
            for key, options in table.get("fields", {}).items():
                if key in properties:
                    self._tables[id(properties[key])] = options
                else:
                    cause = f"is no property of {name}{suggestion(key, properties)}"
                    mistakes.append(((name, "fields", key), cause))
        if mistakes:
            file = display_name(path)
            raise SchemaError(Problem(file, None, pointer(at), cause) for at, cause in mistakes)

    def at(self, site: Site | None) -> dict[str, Unchecked]:
        return self._tables.get(id(site.schema), {}) if site else {}

    def of(self, *nodes: Node) -> dict[str, Unchecked]:
        """The wiring of these nodes, over that of the definitions that they refer to."""
        merged: dict[str, Unchecked] = {}
        for node in nodes:
            merged |= self.of(*node.parts[:1]) | self.at(node.site)
        return merged
