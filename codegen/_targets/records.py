"""Modules of records: classes that are built from Python values, and have a JSON form."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from codegen import _documents, _drafts
from codegen._compilation import Compilation
from codegen._drafts import Dialect
from codegen._emit.annotations import Annotation, Term
from codegen._emit.module import Module
from codegen._emit.record_bodies import RecordBodies
from codegen._emit.record_fields import FieldTypes
from codegen._options import Options
from codegen._references import Site
from codegen._views import View
from codegen._wiring import Wiring

_IMPORTS = ["from codegen.runtime.records import Codec, JsonForm, to_dict"]


def generate_records(module_names: Mapping[Path, str], options: Options) -> dict[Path, str]:
    compilation = Compilation(Dialect.RECORD, reads_files=True, options=Options(options.folders))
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
    path: Path, home: str, types: dict[str, View], homes: Mapping[View, str], wiring: Wiring
) -> str:
    module = Module(Dialect.RECORD)
    field_types = FieldTypes(module, home, wiring, homes)
    module.body = RecordBodies(module, field_types).body
    for name, view in types.items():
        module.annotations.names[view] = name
        if view.declares_properties:
            module.annotations.classes.append(view)
        else:
            members = field_types.spelt(view, name).type.split(" | ")
            module.annotations.aliases[view] = Annotation(tuple(map(Term, members)))
    return module.render(f"The records of {path.name}.", [], [], _IMPORTS)
