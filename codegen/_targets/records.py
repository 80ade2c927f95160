"""The kernel's records: classes that are built from Python values, and check them.

`x-python` names the hand-written code that a record needs; docs/architecture.md lists its keys.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from sys import stdlib_module_names
from typing import NamedTuple

from codegen import _documents, _drafts
from codegen._compilation import Compilation
from codegen._drafts import Dialect
from codegen._emit import wording
from codegen._emit.annotations import Annotations
from codegen._emit.checks import Checks
from codegen._emit.classes import description
from codegen._emit.conditions import size_test
from codegen._emit.formatter import format_module
from codegen._emit.module import IMPORTS
from codegen._emit.scope import Scope
from codegen._emit.text import (
    ALWAYS,
    Lines,
    Test,
    all_of,
    any_of,
    block,
    docstring,
    literal,
    unless,
)
from codegen._nodes import Kind, Node
from codegen._problems import SchemaError
from codegen._references import Site
from codegen._views import View
from codegen.runtime import Unchecked

_DOTTED_NAME = re.compile(r"\b(?:[A-Za-z_]\w*\.)+[A-Za-z_]\w*")


class _Carrier(NamedTuple):
    """How one value is typed, converted and checked."""

    type: str
    accepts: str
    converted: str
    """An expression for the converted value; the variable itself if there is nothing to do."""
    test: Test
    expected: str


def generate_records(module_names: Mapping[Path, str]) -> dict[Path, str]:
    compilation = Compilation(Dialect.RECORD, reads_files=True)
    sites = {
        path: compilation.index.add(_documents.load(path), _drafts.LATEST) for path in module_names
    }
    types = {
        path: _types(compilation, site) for path, site in sites.items() if isinstance(site, Site)
    }
    compilation.raise_problems()
    homes = {
        view: (module_names[path], name) for path in types for name, view in types[path].items()
    }
    return {
        path: _RecordModule(module_names[path], homes).render(path.name, types[path])
        for path in types
    }


def _types(compilation: Compilation, root: Site) -> dict[str, View]:
    """The records and the enums of one file."""
    sites = {root.name: root, **compilation.index.definitions(root)}
    views = {name: compilation.view(site) for name, site in sites.items()}
    return {name: view for name, view in views.items() if view.declares_properties or view.enum}


def _options(*nodes: Node) -> dict[str, Unchecked]:
    merged: dict[str, Unchecked] = {}
    for node in nodes:
        for options in reversed(node.annotations("x-python")):
            merged |= options
    return merged


class _RecordModule:
    def __init__(self, module: str, homes: Mapping[View, tuple[str, str]]) -> None:
        self._module = module
        self._homes = homes
        self._scope = Scope(Dialect.RECORD)
        self._checks = Checks(self._scope)
        self._annotations = Annotations(Dialect.RECORD)
        self._imports: dict[str, str] = {}
        self._field_names: set[str] = set()
        self._type_variables: dict[str, str] = {}

    def render(self, source: str, types: dict[str, View]) -> str:
        self._field_names = {key for view in types.values() for key in view.properties}
        enums = [
            [f"{name}: TypeAlias = {self._annotations.leaf(view)}", *description(view)]
            for name, view in types.items()
            if view.enum
        ]
        classes = [self._record(name, view) for name, view in types.items() if not view.enum]
        self._scope.finish_functions()
        named = [f"from {module} import {name}" for name, module in self._imports.items()]
        standard = [
            line for line in named if line.split()[1].partition(".")[0] in stdlib_module_names
        ]
        imports = [IMPORTS[0], *standard, *IMPORTS[1:], "from codegen.runtime import FieldError"]
        imports += [line for line in named if line not in standard]
        sections = [
            docstring(f"The records of {source}."),
            imports,
            [*self._type_variables.values(), "_set = object.__setattr__", *self._scope.constants],
            *enums,
            *classes,
            *self._scope.functions,
            self._scope.tables,
        ]
        return format_module(sections)

    def _import(self, text: str) -> str:
        """Shorten the dotted names in `text`, and import them."""

        def shorten(match: re.Match[str]) -> str:
            module, _, name = match.group().rpartition(".")
            alias = f"_{name}" if name in self._field_names else name
            if module != self._module:
                self._imports[name if alias == name else f"{name} as {alias}"] = module
            return alias

        return _DOTTED_NAME.sub(shorten, text)

    def _record(self, name: str, view: View) -> Lines:
        assert view.site
        options = view.site.schema.get("x-python", {})
        declarations: Lines = []
        parameters = ["self", "*"] if options.get("keywordOnly") else ["self"]
        body: Lines = []
        variables = []
        for key, nodes in view.property_nodes.items():
            carrier = self._carrier(view.views.of(nodes), nodes, key, f"{name}.{key}")
            defaults = [default for node in nodes for default in node.annotations("default")]
            if (key in view.required) == bool(defaults):
                cause = "a record's field is either required or has a default"
                raise SchemaError([view.site.problem(cause, "properties", key)])
            if variable := _options(*nodes).get("typevar"):
                variables.append(variable)
                self._type_variables[variable] = (
                    f"{variable} = TypeVar({variable!r}, covariant=True, default={carrier.type})"
                )
                annotation = f"{variable} | None" if defaults == [None] else variable
                carrier = carrier._replace(type=annotation, accepts=annotation)
            declared = passed = ""
            if defaults:
                declared = passed = f" = {literal(defaults[0])}"
                if isinstance(defaults[0], list):
                    declared = passed = f" = {literal(tuple(defaults[0]))}"
                elif isinstance(defaults[0], dict):
                    shared = f"{self._import('types.MappingProxyType')}[str, Unchecked]({literal(defaults[0])})"
                    declared = passed = f" = {self._scope.constant(f'default_{key}', shared)}"
            declarations.append(f"{key}: {carrier.type}{declared}")
            declarations += docstring(next(iter(nodes[-1].annotations("description")), None))
            parameters.append(f"{key}: {carrier.accepts}{passed}")
            if carrier.test == ALWAYS:
                body.append(f"_set(self, {key!r}, {carrier.converted})")
                continue
            checked = key if carrier.converted == key else f"{key}_"
            if checked != key:
                body.append(f"{checked}: Unchecked = {carrier.converted}")
            test = self._carrier(view.views.of(nodes), nodes, checked, f"{name}.{key}").test
            body += unless(
                test, f"raise FieldError({f'{name}.{key}'!r}, {carrier.expected!r}, {key})"
            )
            body.append(f"_set(self, {key!r}, {checked})")

        members = [
            f"{member} = runtime.computed({self._import(function)})"
            for member, function in options.get("properties", {}).items()
        ] + [f"{member} = {self._import(f)}" for member, f in options.get("methods", {}).items()]
        body += self._rules(name, view)
        if "check" in options:
            body.append(f"{self._import(options['check'])}(self)")
        constructor = block(f"def __init__({', '.join(parameters)}) -> None", body)
        sections = [description(view), declarations, constructor, members]
        keyword_only = ", kw_only=True" if options.get("keywordOnly") else ""
        bases = f", Generic[{', '.join(variables)}]" if variables else ""
        return [
            "@runtime.generic_record" if variables else f"@attrs.frozen(init=False{keyword_only})",
            *block(
                f"class {name}(runtime.Record{bases})",
                [line for part in sections if part for line in ("", *part)][1:],
            ),
        ]

    def _rules(self, name: str, view: View) -> Lines:
        """Check what the schema says of several fields together."""
        rules = [
            Node(
                atom.site,
                child={
                    key: atom.child[key]
                    for key in ("if", "then", "else", "not")
                    if key in atom.child
                },
                choice=atom.choice,
            )
            for atom in view.atoms
        ]
        together = view.views.of(rules, Kind.OBJECT)
        if not together.atoms:
            return []
        fields = "{" + ", ".join(f"{key!r}: self.{key}" for key in view.properties) + "}"
        place = f'".".join([{name!r}, *map(str, mismatch.path)])'
        return block(
            f"if mismatch := {self._checks.function(together)}({fields})",
            [f"raise FieldError({place}, mismatch.expectation(), mismatch.found)"],
        )

    def _carrier(self, view: View, nodes: list[Node], value: str, field: str) -> _Carrier:
        options = _options(*nodes)
        converted = (
            f"{self._import(options['converter'])}({value})" if "converter" in options else value
        )
        if "type" in options:
            annotation = self._import(options["type"])
            test = (
                Test.comparing(f"type({value})", "is", annotation) if converted == value else ALWAYS
            )
            carrier = _Carrier(annotation, annotation, converted, test, annotation)
        else:
            carrier = self._described(view, value, field)
            if converted != value:
                carrier = carrier._replace(converted=converted)
        return carrier._replace(accepts=self._import(options.get("accepts", carrier.accepts)))

    def _described(self, view: View, value: str, field: str) -> _Carrier:
        if view in self._homes:
            name = self._import(".".join(self._homes[view]))
            if view.enum:
                return _Carrier(
                    name, name, value, self._checks.test(view, value), wording.describe(view)
                )
            return _Carrier(name, name, value, Test.comparing(f"type({value})", "is", name), name)
        if len(view.atoms) == 1 and (choice := view.atoms[0].choice):
            return _either(
                [
                    self._carrier(view.views.of([node]), [node], value, field)
                    for node in choice.branches
                ],
                value,
            )
        if view.kinds == Kind.ARRAY | Kind.NULL:
            parts = [
                self._described(view.only(kind), value, field) for kind in (Kind.ARRAY, Kind.NULL)
            ]
            return _either(parts, value)
        if view.kinds is Kind.ARRAY:
            return self._tuple(view, value, field)
        annotation = str(self._annotations.leaf(view))
        test = self._checks.test(view, value)
        if Kind.FRACTION in view.kinds:
            accepts = annotation.replace("float", "SupportsFloat")
            return _Carrier(
                annotation, accepts, f"runtime.to_real({value})", test, wording.describe(view)
            )
        return _Carrier(annotation, annotation, value, test, wording.describe(view))

    def _tuple(self, view: View, value: str, field: str) -> _Carrier:
        item = self._carrier(view.items, view.children("items"), "item", field)
        converted = f"runtime.to_tuple({field!r}, {value})"
        if item.converted != "item":
            converted = f"tuple({item.converted} for item in {converted})"
        tests = [size_test(f"len({value})", *view.length_range)]
        if item.test != ALWAYS:
            tests.append(Test.of(f"all({item.test.yes} for item in {value})"))
        if view.limits("uniqueItems"):
            tests.append(Test.of(f"runtime.all_unique({value})"))
        amount = wording.amount(*view.length_range, "item") or "items"
        distinct = " without duplicates" if view.limits("uniqueItems") else ""
        return _Carrier(
            f"tuple[{item.type}, ...]",
            f"Iterable[{item.accepts}]",
            converted,
            all_of(tests),
            f"{amount}{distinct}, each {item.expected}",
        )


def _either(carriers: list[_Carrier], value: str) -> _Carrier:
    converted = next((c.converted for c in carriers if c.converted != value), value)
    if converted != value and any(carrier.type == "None" for carrier in carriers):
        converted = f"None if {value} is None else {converted}"
    return _Carrier(
        " | ".join(carrier.type for carrier in carriers),
        " | ".join(carrier.accepts for carrier in carriers),
        converted,
        any_of(carrier.test for carrier in sorted(carriers, key=lambda c: c.type != "None")),
        " or ".join(carrier.expected for carrier in carriers),
    )
