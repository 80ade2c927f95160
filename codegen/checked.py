"""Read a YAML or JSON file that one of the bundled schemas describes.

The generator and `evopolicygym` share this module, so that all files report their mistakes alike.
"""

from __future__ import annotations

from pathlib import Path

from codegen import _metaschemas
from codegen._documents import Document, load
from codegen._problems import SchemaError

__all__ = ["Document", "read_checked"]

_FOLDER = "https://evopolicygym.invalid/schemas/"


def read_checked(path: Path, schema: str) -> Document:
    """`schema` is a file name in `schemas/`. Raises SchemaError, with every mistake and its line."""
    document = load(path)
    mistakes = _metaschemas.mistakes(_FOLDER + schema, document.content)
    problems = [*document.problems, *(document.problem(at, cause) for at, cause, _ in mistakes)]
    if problems:
        raise SchemaError(problems)
    return document
