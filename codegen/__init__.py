"""Generates attrs classes and validators from JSON Schemas and benchmark files."""

# Generated modules import `codegen.runtime` through this file, so it loads nothing until asked.
from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from codegen._problems import Problem, SchemaError

if TYPE_CHECKING:
    from codegen.runtime import Space

__all__ = ["Problem", "SchemaError", "compile_space", "generate"]


def generate(
    schema: object, *, draft: str | None = None, resources: Mapping[str, object] | None = None
) -> str:
    """Give the source of a module with the schema's classes and validators.

    `draft` ("2020-12", "2019-09", "7", "6" or "4") applies where `$schema` is absent.
    `resources` maps the URIs that `$ref` uses to their schemas; nothing else is read.
    Raises SchemaError, with every mistake in the schema.
    """
    from codegen._targets.schema import generate_from_value

    return generate_from_value(schema, draft, resources)


def compile_space(schema: object) -> Space[object]:
    """Compile the check of a space that is known only at run time, or raise SchemaError.

    The space has no classes: its `structure` gives a checked copy.
    """
    from codegen._targets.space import compile_space

    return compile_space(schema)
