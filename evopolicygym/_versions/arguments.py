"""Which attributes of an object hold what its constructor was given.

The others, such as a cache, a counter or a lock, differ between two objects that behave alike.
"""

from __future__ import annotations

import ast
import dataclasses
from collections.abc import Iterator
from functools import cached_property, lru_cache
from types import FunctionType, MemberDescriptorType
from typing import Any, Final

import attrs

from evopolicygym._versions.mentions import name_of
from evopolicygym._versions.modules import is_given
from evopolicygym._versions.syntax import definition_of

_ANY_ATTRIBUTE: Final = frozenset({"setattr", "__setattr__", "vars", "__dict__"})


def state_of(value: object) -> dict[str, Any]:
    """Its attributes, in slots or not."""
    slots = {
        name: getattr(value, name)
        for kind in type(value).__mro__
        for name, member in vars(kind).items()
        if isinstance(member, MemberDescriptorType) and name[:2] != "__" and hasattr(value, name)
    }
    return slots | dict(getattr(value, "__dict__", {}))


def argument_attributes(value: object) -> list[str]:
    kind: type = type(value)
    names = _fed_attributes(kind)
    return sorted(
        name
        for name in state_of(value)
        if not isinstance(getattr(kind, name, None), cached_property)
        and (names is None or name in names or name.rpartition("__")[2] in names)
    )


@lru_cache(256)
def _fed_attributes(kind: type[Any]) -> frozenset[str] | None:
    """None where a constructor sets attributes by computed names."""
    fed: set[str] = set()
    if dataclasses.is_dataclass(kind):
        fed |= {field.name for field in dataclasses.fields(kind) if field.init}
    elif attrs.has(kind):
        fed |= {field.name for field in attrs.fields(kind) if field.init}
    elif hasattr(kind, "model_fields"):  # of pydantic
        return frozenset(kind.model_fields)
    is_declared = bool(fed)
    pending, seen = ["__init__", "__post_init__", "__attrs_post_init__"], set()
    while pending:
        if (name := pending.pop()) in seen:
            continue
        seen.add(name)
        for base in kind.__mro__:
            method = vars(base).get(name)
            method = getattr(method, "fset", None) or getattr(method, "__wrapped__", method)
            if not isinstance(method, FunctionType) or is_given(base.__module__):
                continue
            code = method.__code__
            if (
                name == "__init__"
                and is_declared
                and "." not in code.co_qualname.replace(".<locals>.", "")
            ):
                continue  # a decorator wrote it
            count = code.co_argcount + code.co_kwonlyargcount + (code.co_flags & 12).bit_count()
            if not (sources := fed | set(code.co_varnames[1:count])):
                continue
            if not (is_declared or _ANY_ATTRIBUTE.isdisjoint(code.co_names)):
                return None
            tree = definition_of(code)
            fed |= _reached(tree, sources) if tree else set(code.co_names)
            pending += code.co_names
    return frozenset(name.removeprefix("__") for name in fed)


def _reached(tree: ast.AST, sources: set[str]) -> set[str]:
    """The attributes that a statement sets or fills from `sources`, or under a test of them."""
    statements = [each for node in ast.walk(tree) for each in _singly(node)][1:]
    known, attributes = set(sources), set[str]()
    while True:
        before = len(known)
        for statement in statements:
            if not known.isdisjoint(map(name_of, _inputs(statement))):
                for target in _targets(statement):
                    known |= {name_of(target)} - {"", "self"}
                    if isinstance(target, ast.Attribute):
                        attributes.add(target.attr)
        if len(known) == before:
            return attributes


def _singly(node: ast.AST) -> list[ast.stmt]:
    """`a, b = x, y` is two statements, and an expression is none."""
    match node:
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
            return [ast.Assign([a], b) for a, b in zip(targets, values, strict=True)]
    return [node] if isinstance(node, ast.stmt) else []


def _inputs(statement: ast.stmt) -> Iterator[ast.AST]:
    """Its expressions, without those of the statements inside it."""
    for child in ast.iter_child_nodes(statement):
        if not isinstance(child, ast.stmt):
            yield from (
                n for n in ast.walk(child) if not isinstance(getattr(n, "ctx", None), ast.Store)
            )


def _targets(statement: ast.stmt) -> Iterator[ast.AST]:
    for node in ast.walk(statement):
        match node:
            case ast.Name(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()):
                yield node
            case ast.Subscript(filled, ctx=ast.Store()) | ast.Expr(ast.Call(ast.Attribute(filled))):
                yield filled
