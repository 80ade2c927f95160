"""Puts classes, aliases and functions together as one module."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from sys import stdlib_module_names

from codegen._drafts import Dialect
from codegen._emit.annotations import Annotations
from codegen._emit.builders import Builders
from codegen._emit.checks import Checks
from codegen._emit.classes import Body, define, description
from codegen._emit.formatter import SPLIT, format_module
from codegen._emit.model_bodies import ModelBodies
from codegen._emit.scope import Scope
from codegen._emit.text import Lines, docstring
from codegen._shapes import Struct, shape_of
from codegen._views import View
from codegen.runtime import VERSION

Exports = Mapping[View, tuple[str, str]]
"""The module and the name of each type that has been generated already."""

IMPORTS = [
    "from __future__ import annotations",
    "from collections.abc import Callable, Iterable",
    "from math import inf, isfinite",
    "from typing import Generic, Literal, Never, SupportsFloat, TypeAlias",
    "import attrs",
    "from typing_extensions import TypeVar",
    SPLIT,
    f"from codegen.runtime import v{VERSION} as runtime",
    "from codegen.runtime import ABSENT, Absent, Json, Mismatch, NonObject, Unchecked",
]
POLICY_IMPORT = "from evopolicygym.policy import PolicyValue, TensorValue"


class Module:
    def __init__(
        self, dialect: Dialect, imported: Exports | None = None, reserved: Iterable[str] = ()
    ) -> None:
        self._imported = imported or {}
        self.scope = Scope(dialect)
        names = {view: name for view, (_, name) in self._imported.items()}
        self.annotations = Annotations(dialect, reserved, names)
        self.scope.imported_class = self._imported_class
        self.checks = Checks(self.scope)
        self.builders = Builders(self.checks, self.annotations)
        bodies = ModelBodies(self.checks, self.builders, self.annotations)
        self.body: Callable[[View], Body] = bodies.body
        self.imports: dict[str, str] = {}
        """The dotted path of each further name that the classes use."""
        self.preamble: Lines = []
        """What the class statements need as they run."""

    def _imported_class(self, view: View) -> str | None:
        is_class = view in self._imported and isinstance(shape_of(view), Struct)
        return str(self.annotations.of(view)) if is_class else None

    def exports(self, module: str) -> Exports:
        names = self.annotations.names
        return {view: (module, names[view]) for view in names if view not in self._imported}

    def render(
        self,
        summary: str,
        public: list[Lines],
        exported: list[str],
        imports: Iterable[str] = (),
        last: Iterable[Lines] = (),
        siblings: Iterable[str] = (),
    ) -> str:
        """`public` follows the types; `last` may use any function of the module as it runs."""
        annotations, scope = self.annotations, self.scope
        classes: list[Lines] = []
        while scope.finish_functions() or len(classes) < len(annotations.classes):
            for view in annotations.classes[len(classes) :]:
                classes.append(define(annotations.names[view], view, self.body(view)))

        aliases: list[Lines] = []
        undefined = {annotations.names[view] for view in annotations.aliases}
        for view in self._in_definition_order():
            name = annotations.names[view]
            text = annotations.aliases[view].render(undefined)
            aliases.append([f"{name}: TypeAlias = {text}", *description(view)])
            undefined.remove(name)

        lines = [*IMPORTS, *imports]
        if scope.dialect is Dialect.SPACE:
            lines.append(POLICY_IMPORT)
        for alias, path in self.imports.items():
            home, _, name = path.rpartition(".")
            is_standard = home.partition(".")[0] in stdlib_module_names
            line = f"from {home} import {name}" + f" as {alias}" * (alias != name)
            lines.insert(1 if is_standard else len(lines), line)
        siblings = list(siblings) + [
            f"from {module} import {name}"
            + (f" as {alias}" if (alias := annotations.names[view]) != name else "")
            for view, (module, name) in self._imported.items()
            if view in annotations.names
        ]
        sections = [
            docstring(summary),
            [*lines, SPLIT, *siblings] if siblings else lines,
            [f"__all__ = {sorted({*annotations.names.values(), *exported})}"],
            self.preamble,
            *classes,
            *aliases,
            *public,
            scope.constants,
            *sorted(scope.functions, key=lambda lines: lines[0].startswith("def _build_")),
            scope.tables,
            *last,
        ]
        return format_module(sections)

    def _in_definition_order(self) -> list[View]:
        """An alias that is a member of another comes first; inside brackets it can be quoted."""
        aliases, names = self.annotations.aliases, self.annotations.names
        by_name = {names[view]: view for view in aliases}
        ordered: dict[View, None] = {}

        def visit(view: View) -> None:
            if view not in ordered:
                for term in aliases[view].terms:
                    if term.head in by_name:
                        visit(by_name[term.head])
                ordered[view] = None

        for view in aliases:
            visit(view)
        return list(ordered)
