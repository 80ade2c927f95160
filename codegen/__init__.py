"""Generates attrs classes and validators from JSON Schemas and benchmark files."""

# Generated modules import `codegen.runtime` through this file, so it loads nothing until asked.
from __future__ import annotations

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING

from codegen._problems import Problem, SchemaError, SchemaWarning

_LAZY = {
    **dict.fromkeys(("Form", "Resolved"), "_resolved"),
    **dict.fromkeys(("snake_case", "type_name"), "_naming"),
    "Tensor": "_tensors",
    "carriers_of": "_carriers",
    "listed_values": "_listing",
}

if TYPE_CHECKING:
    from pathlib import Path

    from codegen._carriers import carriers_of
    from codegen._listing import listed_values
    from codegen._naming import snake_case, type_name
    from codegen._resolved import Form, Resolved
    from codegen._tensors import Tensor
    from codegen.runtime import Space, Unchecked
else:

    def __getattr__(name):
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)


__all__ = [
    "Form",
    "Problem",
    "Resolved",
    "SchemaError",
    "SchemaWarning",
    "Tensor",
    "carriers_of",
    "compile_space",
    "generate",
    "listed_values",
    "publish_space",
    "resolve_schema",
    "resolve_space",
    "snake_case",
    "type_name",
    "write_project",
]


def generate(
    schema: object,
    *,
    draft: str | None = None,
    resources: Mapping[str, object] | None = None,
    assert_formats: bool | None = None,
) -> str:
    """Give the source of a module with the schema's classes and validators.

    `draft` ("2020-12", "2019-09", "7", "6" or "4") applies where `$schema` is absent.
    `resources` maps the URIs that `$ref` uses to their schemas; nothing else is read.
    `assert_formats` overrules the draft on whether `format` is checked.
    Raises SchemaError, with every mistake in the schema, and warns with SchemaWarning.
    """
    from codegen._targets.schema import generate_from_value

    return generate_from_value(schema, draft, resources, assert_formats)


def compile_space(schema: object) -> Space[object]:
    """Compile the check of a space that is known only at run time, or raise SchemaError.

    The space has no classes: its `structure` gives a checked copy.
    """
    from codegen._targets.space import compile_space

    return compile_space(schema)


def resolve_space(space: object, pointer: str = "") -> Resolved:
    """Read a Space, or a space's schema, as the compiler does, or raise SchemaError.

    With a JSON Pointer, give the subschema that is written there.
    """
    from codegen._targets.space import resolve_space

    return resolve_space(space, pointer)


def resolve_schema(
    schema: object, *, draft: str | None = None, resources: Mapping[str, object] | None = None
) -> Resolved:
    """Read a plain JSON Schema as `generate` does, or raise SchemaError."""
    from codegen._targets.space import resolve_schema

    return resolve_schema(schema, draft, resources)


def publish_space(schema: dict[str, Unchecked]) -> dict[str, Unchecked]:
    """The same space, with standard keywords for the JSON form of its tensors, bytes and tuples.

    `schema` must be a valid space. It is not changed, and the result may share parts with it.
    """
    from codegen._publishing import published

    result: dict[str, Unchecked] = published(schema)
    return result


def write_project(pyproject: Path) -> list[Path]:
    """Generate what `[tool.codegen]` names, and give the paths that changed.

    Raises SchemaError, with every mistake; nothing is written then. Warnings are dropped.
    """
    from codegen._outputs import write
    from codegen._project import generate_project

    return write(generate_project(pyproject, lambda warning: None))
