"""One version of a benchmark file, and what it comes to for a choice of its parameters."""

from __future__ import annotations

import ast
import copy
import json
import math
from collections.abc import Hashable, Iterator
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import TypeAlias

from codegen._compilation import Compilation
from codegen._documents import Document
from codegen._drafts import Dialect
from codegen._listing import listed_values
from codegen._nodes import Node, descendants
from codegen._options import Options
from codegen._resolved import Resolved, Resolver
from codegen._targets.benchmark_file import TYPE_NAMES, BenchmarkFile
from codegen._views import Views
from codegen.following import FOLLOWS, WHEN, Values, settle
from codegen.formulas import fill, is_formula, names_in, places
from codegen.runtime import Unchecked, identity

Choice: TypeAlias = dict[str, Unchecked]
"""A value for each of some parameters."""

_MOST_CHOICES = 256
_DERIVED_FACTS = ("profiles", "derived", "formulas", "following_spaces", "tools")
_UNSTATED = {"splits": ["train", "validation", "test"], "metadata": {}}


class Edition:
    def __init__(self, path: Path, written: Document, options: Options) -> None:
        self.file = BenchmarkFile(path, options=options)
        self.written = written
        self._options = options
        facts = self.file.facts
        self.profiles: dict[str, dict[str, Choice]] = facts.get("profiles", {})
        self.derived: Choice = facts.get("derived", {})
        [form] = self.file.resolved("parameters").forms
        self.parameters = {key: each for key, each in form.properties.items() if each.forms}
        self.fixed = {
            key
            for key, nodes in self.file.spaces["parameters"].property_nodes.items()
            if any(n.annotations("const") or True in n.annotations("readOnly") for n in nodes)
        }
        self.defaults: Choice = {
            key: values[0]
            for key, nodes in self.file.spaces["parameters"].property_nodes.items()
            if (values := [value for node in nodes for value in node.annotations("default")])
        }
        self.facts: Choice = _UNSTATED | {
            key: value for key, value in facts.items() if key not in _DERIVED_FACTS
        }
        """Every key that holds no schema, whatever it is called, with its formulas."""
        self.facts["seed_domain"] = facts.get("seed_domain", f"{facts['id']}/episode-seed/v1")
        self.facts |= facts.get("formulas", {})
        self._spaces: dict[str, Node] = {}

    def values(self, choice: Choice) -> Values:
        given = {key: value for key, value in choice.items() if key in self.parameters}
        return Values(self.defaults | given, self.profiles, self.derived)

    def fact(self, template: Unchecked, choice: Choice) -> Unchecked:
        """Raises FormulaError."""
        return fill(template, self.values(choice))

    def takes(self, choice: Choice) -> bool:
        return all(self.parameters[k].accepts(v) for k, v in choice.items() if k in self.parameters)

    def space(self, key: str, choice: Choice) -> Node:
        """Raises FormulaError or SchemaError, as the constructor would for these parameters."""
        if not self.following(key):
            return self.file.node(key)
        values, content = self.values(choice), self.file.document.content
        settled = {key: settle(content[key], values, keeps_places=True)}
        definitions = content.get("$defs", {}).items()
        settled["$defs"] = {k: settle(each, values, keeps_places=True) for k, each in definitions}
        if (text := json.dumps(settled)) not in self._spaces:
            variant = copy.copy(self.file.document)
            variant.content = json.loads(json.dumps(content | settled))
            compilation = Compilation(Dialect.SPACE, reads_files=True, options=self._options)
            [site] = compilation.index.add_container(variant, {(key,): TYPE_NAMES[key]})
            self._spaces[text] = compilation.node(site)
            compilation.raise_problems()
        return self._spaces[text]

    def following(self, key: str) -> list[Unchecked]:
        """The templates in a space."""
        return self._following.get(key, [])

    @cached_property
    def _following(self) -> dict[str, list[Unchecked]]:
        keys = [f"{each}_space" for each in self.file.facts.get("following_spaces", ())]
        return {key: list(map(templates_of, descendants([self.file.node(key)]))) for key in keys}

    def meaning(self, template: Unchecked, other: Edition) -> Hashable:
        """Equal only for templates that come to the same under all parameters that both take."""
        sources = ((name, self._source(name, other)) for name in self.names(template))
        return _spelling(template), frozenset((name, _spelling(each)) for name, each in sources)

    def _source(self, name: str, other: Edition) -> Unchecked:
        for parameter, rows in self.profiles.items():
            if all(name in row for row in rows.values()):
                shared = rows.keys() & other.profiles.get(parameter, rows).keys()
                return [{"$formula": parameter}, {key: rows[key][name] for key in shared}]
        return self.derived.get(name)

    def names(self, template: Unchecked) -> list[str]:
        """All that a template reads, directly or not."""
        pending = list({name: None for _, each in places(template) for name in names_in(each)})
        for name in pending:
            read = (name for _, each in places(self._source(name, self)) for name in names_in(each))
            pending += [each for each in dict.fromkeys(read) if each not in pending]
        return pending

    def choices(self, names: list[str]) -> tuple[list[Choice], bool]:
        """Values to try for these of the parameters, and whether they are all that can be given."""
        free = [key for key in self.defaults if key in names and key not in self.fixed]
        unset = (self.parameters.keys() - self.fixed - self.defaults.keys()) & {*names}
        listed = {key: self._listed(key) for key in free}
        if math.prod(len(each or ()) or math.inf for each in listed.values()) <= _MOST_CHOICES:
            rows = product(*([self.defaults[key], *(listed[key] or ())] for key in free))
            distinct = {identity(list(row)): dict(zip(free, row, strict=True)) for row in rows}
            return [self.defaults | each for each in distinct.values()], not unset
        tried = [{key: each} for key in free for each in self._samples(key, listed[key])]
        return [self.defaults | each for each in ({}, *tried)], False

    def _listed(self, key: str) -> list[Unchecked] | None:
        schema = self.parameters[key]
        is_typed = len(schema.forms) == len(schema.intended_forms) and schema.is_complete
        return listed_values(schema) if is_typed else None

    def _samples(self, key: str, listed: list[Unchecked] | None) -> Iterator[Unchecked]:
        schema, default = self.parameters[key], self.defaults[key]
        values = [each for form in schema.forms for each in (*(form.values or ()), *form.bounds)]
        if type(default) in (int, float):
            values += [default + 1, default - 1, default * 2 + 1, default * 10, default / 2, 0]
        values += listed or ()
        usable = {
            identity(each): each for each in values if each is not None and schema.accepts(each)
        }
        yield from list(usable.values())[: None if key in self.profiles else 32]


def resolved(node: Node) -> Resolved:
    return Resolver(Views(Dialect.SPACE)).of([node])


def templates_of(node: Node) -> Choice:
    """The keywords of a widest space that follow the parameters, but for its wording."""
    schema = node.site.schema if node.site and not node.choice else {}
    found = {key: each for key, each in schema.get(FOLLOWS, {}).items() if key != "description"}
    return found | ({WHEN: {"$formula": schema[WHEN]}} if WHEN in schema else {})


def _spelling(template: Unchecked) -> Hashable:
    if is_formula(template) and "$formula" in template:
        return ast.dump(ast.parse(str(template["$formula"]).strip(), mode="eval"))
    if isinstance(template, dict):
        return frozenset((key, _spelling(each)) for key, each in template.items())
    return (
        (list, *map(_spelling, template)) if isinstance(template, list) else (identity(template),)
    )
