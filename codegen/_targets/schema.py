"""Modules for plain JSON Schemas."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path

from codegen import _documents, _metaschemas
from codegen._compilation import Compilation, room_to_recurse
from codegen._documents import Document
from codegen._drafts import Dialect, draft_named
from codegen._emit.module import Exports, Module
from codegen._emit.text import block
from codegen._nodes import descendants
from codegen._problems import Problem
from codegen._references import Site
from codegen._views import View


def generate_from_value(
    schema: object, draft: str | None, resources: Mapping[str, object] | None
) -> str:
    with room_to_recurse("schema"):
        compilation = Compilation(Dialect.JSON, resources)
        site = compilation.index.add(Document("schema", "", schema), draft_named(draft))
        views = _views(compilation, site)
        compilation.raise_problems()
        return _render(Module(Dialect.JSON), views, "Types and validators for a JSON Schema.")


def generate_from_files(
    module_names: Mapping[Path, str], draft: str | None, warn: Callable[[Problem], None]
) -> dict[Path, str]:
    """Give the source for each schema file. A type that several use is defined in only one."""
    with room_to_recurse(", ".join(map(_documents.display_name, module_names))):
        compilation = Compilation(Dialect.JSON, reads_files=True)
        sites = {
            path: compilation.index.add(
                _documents.load(path), draft_named(draft), _file_title(path)
            )
            for path in module_names
        }
        views = {path: _views(compilation, site) for path, site in sites.items()}
        compilation.raise_problems()
        for problem in _metaschemas.warnings(compilation.index):
            warn(problem)
        order = list(views)
        if len(order) > 1:
            # A file that another refers to reaches fewer files, and so gets to define its types.
            order.sort(key=lambda path: _files_reached([view for _, view in views[path]]))
        sources: dict[Path, str] = {}
        exports: Exports = {}
        for path in order:
            module = Module(Dialect.JSON, exports)
            sources[path] = _render(module, views[path], f"Types and validators for {path.name}.")
            exports = {**exports, **module.exports(module_names[path])}
        return sources


def _file_title(path: Path) -> str:
    stem = path.name.partition(".")[0]
    return "Root" if stem in ("", "schema") else stem


def _files_reached(views: list[View]) -> int:
    nodes = descendants(atom for view in views for atom in view.atoms)
    return len({node.site.document for node in nodes if node.site})


def _views(compilation: Compilation, site: Site | bool) -> list[tuple[str, View]]:
    """The root and its definitions, with their names."""
    if isinstance(site, bool):
        return [("Root", compilation.view(site))]
    named = [(site.name, site), *compilation.index.definitions(site).items()]
    return [(name, compilation.view(inner)) for name, inner in named]


def _render(module: Module, views: list[tuple[str, View]], summary: str) -> str:
    annotations = module.annotations
    (_, root), *definitions = views
    # A root that only refers to a definition takes the definition's name.
    is_reference = any(view is root for _, view in definitions)
    for name, view in definitions if is_reference else views:
        annotations.promise(view, name)
    root_type = str(annotations.of(root))
    result_type = "object" if root_type in ("None", "Never") else root_type
    for _, view in definitions:
        annotations.of(view)
    check, build = module.checks.function(root), module.builders.function(root)
    built = [f"typed: {result_type} = {build}(value)", "return typed"]
    public = [
        block(
            "def is_valid(value: object) -> bool",
            [
                '"""Whether `value` meets the schema."""',
                *block("try", [f"return {check}(value) is None"]),
                *block("except RecursionError", ["return False"]),
            ],
        ),
        block(
            "def validate(value: object) -> None",
            [
                '"""Raise ValidationError unless `value` meets the schema."""',
                f"runtime.validate({check}, value)",
            ],
        ),
        block(
            f"def structure(value: object) -> {result_type}",
            [
                '"""Check `value` and give its typed form, or raise ValidationError."""',
                *block("try", block(f"if not (mismatch := {check}(value))", built)),
                *block("except RecursionError", ["raise runtime.too_deep(value) from None"]),
                "raise mismatch.error()",
            ],
        ),
        block(
            f"def unstructure(typed: {result_type}) -> Json",
            ['"""Give back the plain value."""', "return runtime.unstructure(typed)"],
        ),
    ]
    functions = ["is_valid", "register_hooks", "structure", "unstructure", "validate"]
    imports = ["from codegen.runtime import ValidationError, register_hooks"]
    return module.render(summary, public, ["ValidationError", *functions], imports)
