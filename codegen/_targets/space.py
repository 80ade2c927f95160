"""Schemas that are compiled or read in memory, at run time."""

from __future__ import annotations

from collections.abc import Mapping

from codegen import _drafts
from codegen._compilation import Compilation, room_to_recurse
from codegen._documents import Document
from codegen._drafts import Dialect, Draft, draft_named
from codegen._emit.checker import checker_of
from codegen._locating import Unresolved
from codegen._nodes import Node
from codegen._problems import SchemaError
from codegen._references import Site
from codegen._resolved import Resolved, Resolver
from codegen.runtime import Space, plain


def compile_space(schema: object) -> Space[object]:
    compilation, document = _for_space(is_trusted=False), Document("space", "", schema)
    with room_to_recurse("space"):
        node = _read(compilation, document, _drafts.LATEST)
        check = checker_of(compilation.views.of([node]))
    return Space(document.content, check, plain)


def resolve_space(space: object, pointer: str) -> Resolved:
    compilation = _for_space(is_trusted=isinstance(space, Space))
    document = Document("space", "", space.schema if isinstance(space, Space) else space)
    return Resolver(compilation.views).of([_read(compilation, document, _drafts.LATEST, pointer)])


def resolve_schema(
    schema: object, draft: str | None, resources: Mapping[str, object] | None
) -> Resolved:
    compilation = Compilation(Dialect.JSON, resources)
    node = _read(compilation, Document("schema", "", schema), draft_named(draft))
    return Resolver(compilation.views).of([node])


def _for_space(*, is_trusted: bool) -> Compilation:
    # Hand-written Benchmarks annotate their spaces freely, as JSON Schema allows.
    return Compilation(Dialect.SPACE, allows_unknown_keywords=True, is_trusted=is_trusted)


def _read(compilation: Compilation, document: Document, draft: Draft, pointer: str = "") -> Node:
    with room_to_recurse(document.name):
        site = compilation.index.add(document, draft)
        if compilation.index.is_openapi(site) and not pointer:
            raise SchemaError.about(document.name, "is an OpenAPI document, and not one schema")
        if pointer and isinstance(site, Site):
            try:
                site = compilation.index.resolve(site, f"#{pointer.replace('%', '%25')}")
            except Unresolved as reason:
                compilation.problems.append(document.problem((), f"{pointer}: {reason}"))
        node = compilation.node(site)
        compilation.raise_problems()
        return node
