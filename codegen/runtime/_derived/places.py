"""Finds the work that a check and its builder would both do, and leaves it to one of them.

A place is the path from `value` to a part of it. Where the builder surely builds a place with
`_build_NAME` and the check passes it to `_check_NAME`, one fused call does both. Where the check
wants an integer, it is made to want an `int`, and the builder then has no 2.0 to convert.
"""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import TypeAlias

from codegen.runtime._derived.syntax import (
    Block,
    assume,
    callee,
    conjuncts,
    expression,
    inner_check,
    text,
    walk,
)
from codegen.runtime._model import Unchecked

_Place: TypeAlias = tuple[object, ...]
_Variables: TypeAlias = dict[str, "_Place | None"]

_EACH_ITEM, _EACH_VALUE = object(), object()


def share_work(check: Block, build: Block, fused: Callable[[str], str]) -> tuple[Block, Block]:
    """`fused` names the fused function for a NAME. The arguments are changed."""
    sharing = _Sharing(fused)
    for statement in build:
        if isinstance(statement, ast.Assign | ast.Return):
            sharing.note_builds(statement.value, {"value": ()})
        elif any(isinstance(node, ast.Return) for node in ast.walk(statement)):
            break  # what follows is not sure to run
    check = sharing.thin(check, {"value": ()}, ())
    return check, [_Unconverting(sharing.ints).visit(statement) for statement in build]


def probed_key(test: ast.AST) -> str | None:
    """The key in `KEY in value`."""
    match test:
        case ast.Compare(ast.Constant(str(key)), [ast.In()], [ast.Name("value")]):
            return key
    return None


def _place(node: ast.AST, variables: _Variables) -> _Place | None:
    match node:
        case ast.Name(name):
            return variables.get(name)
        case ast.NamedExpr(_, inner):
            return _place(inner, variables)
        case ast.IfExp(test, present, ast.Constant(None) | ast.Name("ABSENT")) if probed_key(test):
            return _place(present, variables)
        case ast.Subscript(outer, ast.Constant(key)):
            return None if (place := _place(outer, variables)) is None else (*place, key)
    return None


def _in_loop(loop: ast.For | ast.comprehension, variables: _Variables) -> _Variables:
    names = [node.id for node in ast.walk(loop.target) if isinstance(node, ast.Name)]
    match loop.iter:
        case ast.Call(ast.Attribute(container, "items")):
            step = _EACH_VALUE
        case container:
            step = _EACH_ITEM
    place = _place(container, variables)
    return variables | dict.fromkeys(names) | {names[-1]: None if place is None else (*place, step)}


class _Sharing:
    def __init__(self, fused: Callable[[str], str]) -> None:
        self._fused = fused
        self._builds: dict[tuple[str, _Place | None], ast.Call] = {}
        self.ints: set[_Place] = set()

    def note_builds(self, node: ast.expr | None, variables: _Variables) -> None:
        """Note the calls that are made whenever their place exists."""
        match node:
            case ast.Call(ast.Name(name), [argument]) if name.startswith("_build_"):
                if (place := _place(argument, variables)) is not None:
                    self._builds[name.removeprefix("_build_"), place] = node
            case ast.Call(ast.Name("tuple"), [inner]):
                self.note_builds(inner, variables)
            case ast.IfExp(test, inner) if probed_key(test) is not None:
                self.note_builds(inner, variables)
            case ast.ListComp(inner, [loop]) | ast.DictComp(_, inner, [loop]) if not loop.ifs:
                self.note_builds(inner, _in_loop(loop, variables))

    def thin(self, check: Block, variables: _Variables, conditions: tuple[object, ...]) -> Block:
        """The check without what the builder takes over.

        Of the conditions around it, each is the key that it probes for, or None if it is other.
        """
        kept: Block = []
        for statement in check:
            match statement:
                case ast.Assign([ast.Name(name)], source):
                    variables[name] = _place(source, variables)
                case ast.Try():
                    self.thin(statement.body, variables, conditions)
                case ast.For():
                    inside = _in_loop(statement, variables)
                    statement.body = self.thin(statement.body, inside, conditions)
                    if not statement.body:
                        continue
                case ast.If() if self._is_taken_over(inner_check(statement), variables):
                    continue
                case ast.If():
                    *outer, last = conjuncts(statement.test)
                    known = (*conditions, *map(probed_key, outer))
                    self._want_int(statement, last, variables, known)
                    known += (probed_key(last),)
                    statement.body = self.thin(statement.body, dict(variables), known)
                    statement.orelse = self.thin(statement.orelse, dict(variables), (None,))
                    if not (statement.body or statement.orelse):
                        continue
                    statement.body = statement.body or [ast.Pass()]
            kept.append(statement)
        return kept

    def _is_taken_over(self, call: ast.Call | None, variables: _Variables) -> bool:
        name = callee(call).removeprefix("_check_")
        build = call and self._builds.get((name, _place(call.args[0], variables)))
        if build:
            build.func = ast.Name(self._fused(name))
        return bool(build)

    def _want_int(
        self, refusal: ast.If, test: ast.expr, variables: _Variables, conditions: tuple[object, ...]
    ) -> None:
        match refusal.body:
            case [ast.Return(ast.Call(ast.Name("Mismatch"), [_, found, *_]))]:
                place, it = _place(found, variables), text(found)
            case _:
                return
        strict = {f"runtime.is_whole({it})": "False"}
        others = (
            f"type({it}) is int",
            f"type({it}) is bool",
            f"isinstance({it}, str)",
            f"{it} is None",
        )
        refuses_floats = text(_given(test, strict | dict.fromkeys(others, "False"))) == "True"
        if place is not None and set(conditions) <= set(place[:1]) and refuses_floats:
            refusal.test = _given(refusal.test, strict)
            self.ints.add(place)


def _given(test: ast.expr, facts: dict[str, str]) -> ast.expr:
    [statement] = assume([ast.Expr(test)], facts)
    assert isinstance(statement, ast.Expr)
    return statement.value


class _Unconverting(ast.NodeTransformer):
    """Takes the conversions of whole numbers out of a builder, at places known to hold an int."""

    def __init__(self, ints: set[_Place]) -> None:
        self._ints = ints
        self._variables: _Variables = {"value": ()}

    def visit(self, node: Unchecked) -> Unchecked:
        outer = self._variables
        match node:
            case ast.IfExp(ast.Compare(ast.Call(ast.Name("type"), [number])), converted) if (
                callee(converted) == "int" and _place(number, outer) in self._ints
            ):
                return number.value if isinstance(number, ast.NamedExpr) else number
            case ast.Call(args=[items]) if callee(node) == "runtime.integers":
                place = _place(items, outer)
                if place is not None and (*place, _EACH_ITEM) in self._ints:
                    return expression(f"[*{text(items)}]")
            case ast.ListComp(generators=[loop]) | ast.DictComp(generators=[loop]):
                self._variables = _in_loop(loop, outer)
        node = self.generic_visit(node)
        self._variables = outer
        return node


def keys_read(statement: ast.stmt) -> set[str]:
    """The optional keys of `value` that a statement probes for."""
    return {key for node in walk([statement]) if (key := probed_key(node)) is not None}
