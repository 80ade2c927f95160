"""Modules for plain JSON Schemas, and for the schemas of an OpenAPI document."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from codegen import _documents, _warnings
from codegen._compilation import Compilation, room_to_recurse
from codegen._documents import Document
from codegen._drafts import Dialect, draft_named
from codegen._emit.module import Exports, Module
from codegen._emit.text import block
from codegen._naming import pascal_case, snake_case
from codegen._nodes import descendants
from codegen._options import Options
from codegen._problems import Problem, SchemaWarning
from codegen._references import Site
from codegen._views import View
from codegen.runtime import remember_source

_IMPORTS = ["from codegen.runtime import ValidationError, register_hooks"]


class _Contents(NamedTuple):
    """The named schemas of one file. The first is its root, unless it is an OpenAPI document."""

    views: list[tuple[str, View]]
    is_openapi: bool = False

    def render(self, module: Module, source: str) -> str:
        render = _render_openapi if self.is_openapi else _render
        return render(module, self.views, f"Types and validators for {source}.")


def generate_from_value(
    schema: object,
    draft: str | None,
    resources: Mapping[str, object] | None,
    asserts_formats: bool | None,
) -> str:
    with room_to_recurse("schema"):
        compilation = Compilation(Dialect.JSON, resources, options=Options({}, asserts_formats))
        site = compilation.index.add(Document("schema", "", schema), draft_named(draft))
        [contents] = _read(compilation, [site])
        for problem in _warnings.warnings(compilation.index):
            warnings.warn(str(problem), SchemaWarning, stacklevel=3)
        source = "an OpenAPI document" if contents.is_openapi else "a JSON Schema"
        return remember_source(contents.render(Module(Dialect.JSON), source))


def generate_from_files(
    module_names: Mapping[Path, str],
    draft: str | None,
    warn: Callable[[Problem], None],
    options: Options,
) -> dict[Path, str]:
    """Give the source for each schema file. A type that several use is defined in only one."""
    with room_to_recurse(", ".join(map(_documents.display_name, module_names))):
        compilation = Compilation(Dialect.JSON, reads_files=True, options=options)
        sites = {
            path: compilation.index.add(
                _documents.load(path), draft_named(draft), _file_title(path)
            )
            for path in module_names
        }
        contents = dict(zip(sites, _read(compilation, list(sites.values())), strict=True))
        for problem in _warnings.warnings(compilation.index):
            warn(problem)
        order = list(contents)
        if len(order) > 1:
            # A file that another refers to reaches fewer files, and so gets to define its types.
            order.sort(key=lambda path: _files_reached([view for _, view in contents[path].views]))
        sources: dict[Path, str] = {}
        exports: Exports = {}
        for path in order:
            module = Module(Dialect.JSON, exports)
            sources[path] = contents[path].render(module, path.name)
            exports = {**exports, **module.exports(module_names[path])}
        return sources


def _file_title(path: Path) -> str:
    stem = path.name.partition(".")[0]
    return "Root" if stem in ("", "schema") else stem


def _files_reached(views: list[View]) -> int:
    nodes = descendants(atom for view in views for atom in view.atoms)
    return len({node.site.document for node in nodes if node.site})


def _read(compilation: Compilation, roots: list[Site | bool]) -> list[_Contents]:
    """Real schemas keep definitions that nothing uses any more, and whose references have rotted."""
    index = compilation.index
    contents = [_contents(compilation, root, lambda site: True) for root in roots]

    def is_sound(site: Site | bool) -> bool:
        return all(
            node.site not in index.dangling for node in descendants([compilation.node(site)])
        )

    is_only_rot = index.problems and set(index.problems) <= set(index.dangling.values())
    if is_only_rot and not any(map(index.is_openapi, roots)) and all(map(is_sound, roots)):
        remedy = "; the root does not use it, so the definitions that do are left out"
        index.warnings += (each._replace(cause=each.cause + remedy) for each in index.problems)
        index.problems.clear()
        contents = [_contents(compilation, root, is_sound) for root in roots]
    compilation.raise_problems()
    return contents


def _contents(
    compilation: Compilation, site: Site | bool, is_wanted: Callable[[Site | bool], bool]
) -> _Contents:
    index = compilation.index
    if isinstance(site, bool):
        return _Contents([("Root", compilation.view(site))])
    if index.is_openapi(site):
        if not (components := index.components(site.document)):
            cause = "this OpenAPI document has no `components/schemas`, and only those are read"
            compilation.problems.append(site.problem(cause))
        return _Contents([(n, compilation.view(s)) for n, s in components.items()], True)
    named = [(site.name, site), *index.definitions(site).items()]
    views = [(name, compilation.view(inner)) for name, inner in named if is_wanted(inner)]
    if views[0][1].is_anything and (mistake := _warnings.not_a_schema(site)):
        compilation.problems.append(mistake)
    return _Contents(views)


def _render_openapi(module: Module, views: list[tuple[str, View]], summary: str) -> str:
    """There is no root to validate, so each schema gets a constant that does."""
    annotations = module.annotations
    for name, view in views:
        is_family = view.site and view.site.name == f"Any{pascal_case(name)}"
        annotations.promise(view, f"Any {name}" if is_family else name)
    constants = {}
    for name, view in views:
        annotation = str(annotations.of(view))
        kind = f"runtime.Schema[{'object' if annotation == 'Never' else annotation}]"
        functions = f"{module.checks.function(view)}, {module.builders.function(view)}"
        constants[name] = f"{kind} = runtime.Schema({functions})"
    for view in annotations.classes:  # so that no constant takes the name of an inner class
        module.builders.fields.of(view)
    names = {key: annotations.namespace.claim(snake_case(key).upper()) for key in sorted(constants)}
    lines = [f"{names[key]}: {constant}" for key, constant in constants.items()]
    is_valid = block(
        "def is_valid(value: object) -> bool",
        [
            '"""Whether `value` meets any of the schemas. To test one, use its constant."""',
            f"schemas: list[runtime.Schema[Unchecked]] = [{', '.join(names.values())}]",
            "return any(schema.is_valid(value) for schema in schemas)",
        ],
    )
    exported = ["ValidationError", "is_valid", "register_hooks", *names.values()]
    return module.render(summary, [], exported, _IMPORTS, [lines, is_valid])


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
    schema = [f"_SCHEMA: runtime.Schema[{result_type}] = runtime.Schema({check}, {build})"]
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
                "_SCHEMA.validate(value)",
            ],
        ),
        block(
            "def errors(value: object) -> list[ValidationError]",
            ['"""Every way in which `value` breaks the schema."""', "return _SCHEMA.errors(value)"],
        ),
        block(
            f"def structure(value: object) -> {result_type}",
            [
                '"""Check `value` and give its typed form, or raise ValidationError."""',
                "return _SCHEMA.structure(value)",
            ],
        ),
        block(
            f"def unstructure(typed: {result_type}) -> Json",
            ['"""Give back the plain value."""', "return runtime.unstructure(typed)"],
        ),
    ]
    functions = ["errors", "is_valid", "register_hooks", "structure", "unstructure", "validate"]
    return module.render(summary, public, ["ValidationError", *functions], _IMPORTS, [schema])
