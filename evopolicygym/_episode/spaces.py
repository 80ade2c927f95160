"""Spaces that are known only at run time."""

from __future__ import annotations

import re
from copy import deepcopy
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from codegen import compile_space, resolve_space
from codegen.runtime import Space, Unchecked, plain, unboxed
from evopolicygym.policy import PolicyValue, copy_policy_value

if TYPE_CHECKING:
    from codegen import Form, Resolved

Schema: TypeAlias = dict[str, Any]
"""A JSON Schema that may use the `tensor`, `bytes` and `tuple` keywords."""

_T = TypeVar("_T")
_LAST_STEP = re.compile(r"(.*?)/(?:properties/([^/]*)|prefixItems/([0-9]+)|items)")


def narrow(schema: Schema, pointer: str = "", **keywords: object) -> Schema:
    """A copy of `schema` with `keywords` set in the subschema at the JSON Pointer `pointer`.

    For example, `narrow(schema, "/properties/position", maximum=4)`. By `properties/NAME`,
    `prefixItems/N` and `items`, the pointer may lead on through references, `allOf` and unions;
    the keywords then apply in that place alone. Raises ValueError if nothing is at `pointer`.
    """
    result = deepcopy(schema)
    try:
        target = subschema(result, pointer)
    except ValueError:
        if _add_from_outside(result, pointer, keywords, []):
            return result
        raise
    if not isinstance(target, dict):
        raise ValueError(f"{pointer}: expected a schema there, found {target!r}")
    target.update(keywords)
    return result


def _add_from_outside(
    schema: Schema, pointer: str, addition: Schema, path: list[str | int | None]
) -> bool:
    """Put `addition` into the nearest written schema, unless no value has that place."""
    if not (step := _LAST_STEP.fullmatch(pointer)):
        return False
    outer, name, index = step.groups()
    if name is not None:
        path, addition = [_unescape(name), *path], {"properties": {_unescape(name): addition}}
    elif index is not None:
        path, addition = [int(index), *path], {"prefixItems": [*[True] * int(index), addition]}
    else:
        path, addition = [None, *path], {"items": addition}
    try:
        written = subschema(schema, outer)
    except ValueError:
        return _add_from_outside(schema, outer, addition, path)
    places = [resolve_space(schema, outer)]
    for key in path:
        places = [part for p in places for f in p.intended_forms if (part := _part(f, key))]
    if places:
        written.setdefault("allOf", []).append(addition)
    return bool(places)


def _part(form: Form, key: str | int | None) -> Resolved | None:
    if isinstance(key, str) or form.kind != "array":
        return form.properties.get(key) if isinstance(key, str) else None
    if key is None:
        return None if form.prefix else form.items
    return form.prefix[key] if key < len(form.prefix) else None


def _unescape(part: str) -> str:
    return part.replace("~1", "/").replace("~0", "~")


def subschema(schema: Schema, pointer: str) -> Unchecked:
    """What is at a JSON Pointer. Raises ValueError if nothing is."""
    target: Unchecked = schema
    for part in pointer.removeprefix("/").split("/") if pointer else ():
        key = _unescape(part)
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
        return compile_space(description)
    return None


def restricted(space: Space[_T], schema: Schema) -> Space[_T]:
    """The values of `space` that also meet `schema`, with the types of `space`."""
    if schema == space.schema:
        return space
    schema = {"$schema": space.schema["$schema"], **schema}
    extra = compile_space(schema)

    return Space(
        schema,
        lambda value: extra.check(value) or space.check(value),
        space.build,
    )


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
