"""Spaces that are compiled in memory, at run time."""

from __future__ import annotations

from codegen import _drafts
from codegen._compilation import Compilation, room_to_recurse
from codegen._documents import Document
from codegen._drafts import Dialect
from codegen._emit.checker import checker_of
from codegen.runtime import Space, plain


def compile_space(schema: object) -> Space[object]:
    with room_to_recurse("space"):
        # Hand-written Benchmarks annotate their spaces freely, as JSON Schema allows.
        compilation = Compilation(Dialect.SPACE, allows_unknown_keywords=True)
        document = Document("space", "", schema)
        view = compilation.view(compilation.index.add(document, _drafts.LATEST))
        compilation.raise_problems()
        check = checker_of(view)

    return Space(document.content, check, plain)
