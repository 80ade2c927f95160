"""Modules of records: classes that are built from Python values, and have a JSON form."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from sys import stdlib_module_names

from codegen import _documents, _drafts
from codegen._compilation import Compilation
from codegen._drafts import Dialect
from codegen._emit.annotations import Annotations
from codegen._emit.carriers import Carriers
from codegen._emit.checks import Checks
from codegen._emit.classes import description
from codegen._emit.formatter import SPLIT, format_module
from codegen._emit.records import Records
from codegen._emit.scope import Scope
from codegen._emit.text import docstring
from codegen._references import Site
from codegen._views import View
from codegen._wiring import Wiring

_STANDARD_IMPORTS = [
    "from __future__ import annotations",
    "from collections.abc import Iterable",
    "from math import inf",
    "from typing import Annotated, ClassVar, Generic, Literal, SupportsFloat, TypeAlias",
]
_LIBRARY_IMPORTS = [
    "import attrs",
    "from typing_extensions import TypeVar",
    SPLIT,
    "from codegen import runtime",
    "from codegen.runtime import FieldError, Json, Mismatch, Unchecked",
    "from codegen.runtime.records import Codec, JsonForm, to_dict",
]


def generate_records(module_names: Mapping[Path, str]) -> dict[Path, str]:
    compilation = Compilation(Dialect.RECORD, reads_files=True)
    sites = {path: _named_sites(compilation, path) for path in module_names}
    views = {
        path: {name: compilation.view(site) for name, site in sites[path].items()} for path in sites
    }
    wiring = Wiring()
    for path in {*sites, *compilation.index.files}:
        wiring.read(path, _named_sites(compilation, path))
    compilation.raise_problems()
    types = {
        path: {
            name: view
            for name, view in views[path].items()
            if _is_type(view, sites[path][name]) and "type" not in wiring.at(view.site)
        }
        for path in views
    }
    homes = {
        view: f"{module_names[path]}.{name}" for path in types for name, view in types[path].items()
    }
    return {
        path: _render(path, module_names[path], types[path], homes, wiring)
        for path in types
        if types[path]
    }


def _named_sites(compilation: Compilation, path: Path) -> dict[str, Site]:
    root = compilation.index.add(_documents.load(path), _drafts.LATEST)
    if not isinstance(root, Site):
        return {}
    sites = {root.name: root, **compilation.index.definitions(root)}
    return {name: site for name, site in sites.items() if isinstance(site, Site)}


def _is_type(view: View, site: Site) -> bool:
    """Whether a definition, or a root with a title, is a record, an enum or a union."""
    has_name = bool(site.location) or "title" in site.schema
    is_own = any(atom.site is site for atom in view.atoms)
    return has_name and is_own and bool(view.declares_properties or view.enum or view.choices)


def _render(
    path: Path, module: str, types: dict[str, View], homes: Mapping[View, str], wiring: Wiring
) -> str:
    scope = Scope(Dialect.RECORD)
    checks = Checks(scope)
    carriers = Carriers(checks, Annotations(Dialect.RECORD), wiring, homes, module)
    records = Records(checks, carriers)
    aliases = {
        view: [f"{name}: TypeAlias = {carriers.spelt(view, name).type}", *description(view)]
        for name, view in types.items()
        if not view.declares_properties
    }
    classes = [records.define(name, view) for name, view in types.items() if view not in aliases]
    scope.finish_functions()
    standard, others = [*_STANDARD_IMPORTS], [*_LIBRARY_IMPORTS]
    for alias, dotted in carriers.imports.items():
        home, _, name = dotted.rpartition(".")
        imports = standard if home.partition(".")[0] in stdlib_module_names else others
        imports.append(f"from {home} import {name}" + f" as {alias}" * (alias != name))
    return format_module(
        [
            docstring(f"The records of {path.name}."),
            standard + others,
            [*records.type_variables.values(), "_bind_setattr = object.__setattr__.__get__", *scope.constants],
            *(lines for view, lines in aliases.items() if view.enum),
            *classes,
            *(lines for view, lines in aliases.items() if not view.enum),
            [f"{name}: TypeAlias = {alias}" for alias, name in carriers.codecs.items()],
            *scope.functions,
            scope.tables,
        ]
    )
