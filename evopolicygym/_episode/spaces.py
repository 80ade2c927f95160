"""Spaces that are known only at run time."""

from __future__ import annotations

from copy import deepcopy
from typing import Any, TypeAlias, TypeVar

from codegen.runtime import Space, Unchecked, plain, unboxed
from evopolicygym.policy import PolicyValue, copy_policy_value

Schema: TypeAlias = dict[str, Any]
"""A JSON Schema that may use the `tensor`, `bytes` and `tuple` keywords."""

_T = TypeVar("_T")


def narrow(schema: Schema, pointer: str = "", **keywords: object) -> Schema:
    """A copy of `schema` with `keywords` set in the subschema at the JSON Pointer `pointer`.

    For example, `narrow(schema, "/properties/position", maximum=4)`. Raises ValueError if
    nothing is at `pointer`.
    """
    result = deepcopy(schema)
    target = subschema(result, pointer)
    if not isinstance(target, dict):
        raise ValueError(f"{pointer}: expected a schema there, found {target!r}")
    target.update(keywords)
    return result


def subschema(schema: Schema, pointer: str) -> Unchecked:
    """What is at a JSON Pointer. Raises ValueError if nothing is."""
    target: Unchecked = schema
    for part in pointer.removeprefix("/").split("/") if pointer else ():
        key = part.replace("~1", "/").replace("~0", "~")
        try:
            target = target[int(key) if isinstance(target, list) else key]
        except (LookupError, TypeError, ValueError):
            known = f"; it has {', '.join(target)}" if isinstance(target, dict) else ""
            raise ValueError(f"{pointer}: the schema has no {key!r} there{known}") from None
    return target


def enforced_space(description: PolicyValue) -> Space[object] | None:
    """Compile a space of a BenchmarkSpec if it carries `$schema`. Any other is prose.

    Raises `codegen.SchemaError` if it claims to be a schema and is none.
    """
    if isinstance(description, dict) and "$schema" in description:
        from codegen import compile_space

        return compile_space(description)
    return None


def restricted(space: Space[_T], schema: Schema) -> Space[_T]:
    """The values of `space` that also meet `schema`, with the types of `space`."""
    if schema == space.schema:
        return space
    from codegen import compile_space

    schema = {"$schema": space.schema["$schema"], **schema}
    extra = compile_space(schema)

    def structure(value: object) -> _T:
        extra.validate(value)
        return space.structure(value)

    return Space(schema, lambda value: extra.check(value) or space.check(value), structure)


def to_plain(space: Space[_T] | None, typed: _T) -> PolicyValue:
    """A fresh, checked PolicyValue. Without a space, every PolicyValue is allowed."""
    if space:
        value: PolicyValue = space.unstructure(typed)
        return value
    try:
        return copy_policy_value(plain(typed))
    except TypeError:
        return copy_policy_value(unboxed(plain(typed)))


def to_typed(space: Space[_T] | None, value: Unchecked) -> _T:
    """The checked, typed form of `value`, which is `value` itself without a space."""
    typed: _T = space.structure(value) if space else value
    return typed
