"""Rewrites that keep a verdict as it is, and reach it sooner than readable code does."""

from __future__ import annotations

import ast
import collections
import re

from codegen.runtime._derived.syntax import Block, callee, expression, is_refusal, parse, text

_FEWEST_HOISTED = 4
_TAG_TEST = r"('\w+') not in value or value\[\1\] == "


def without_reasons(block: Block) -> Block:
    """The same statements, in which True stands for any Mismatch.

    A valid value still fails the alternatives and conditions that it does not meet, and making
    their Mismatches can take longer than all the rest.
    """
    changed: Block = _Terse().visit(ast.Module(block, [])).body
    return changed


class _Terse(ast.NodeTransformer):
    def visit_Return(self, node: ast.Return) -> ast.AST:
        return parse("return True")[0] if is_refusal(node) else self.generic_visit(node)

    def visit_If(self, node: ast.If) -> ast.AST:
        match node.test:
            case ast.UnaryOp(ast.Not(), ast.BoolOp(ast.And(), [first, *_]) as wanted):
                wanted.values[0] = _exact_first(first)
            case ast.UnaryOp(ast.Not(), wanted):
                node.test.operand = _exact_first(wanted)
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if callee(node) not in ("runtime.any_of", "runtime.one_of"):
            return self.generic_visit(node)
        calls = [f"{text(check)}({text(node.args[0])})" for check in node.args[1:]]
        if callee(node) == "runtime.any_of":
            return expression(" and ".join(calls))
        return expression(f"[{', '.join(calls)}].count(None) != 1 or None")


def _exact_first(test: ast.expr) -> ast.expr:
    match test:
        case ast.Call(ast.Name("isinstance"), [value, ast.Name(kind)]):
            return expression(f"type({text(value)}) is {kind} or {text(test)}")
    return test


def with_tags_at_hand(block: Block) -> Block:
    """Look up a property once, if a long run of conditions each compare it with a constant."""
    keys = [re.findall(_TAG_TEST, text(statement)) for statement in block]
    counts = collections.Counter(key for found in keys for key in found)
    hoisted: dict[str, str] = {}
    result: Block = []
    for statement, found in zip(block, keys, strict=True):
        for key in found:
            if counts[key] >= _FEWEST_HOISTED and key not in hoisted:
                name = hoisted[key] = f"_tag{len(hoisted)}"
                result += parse(f"{name}_absent = {key} not in value; {name} = value.get({key})")
        result.append(_Hoisting(hoisted).visit(statement) if found else statement)
    return result


class _Hoisting(ast.NodeTransformer):
    def __init__(self, names: dict[str, str]) -> None:
        self._names = names

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        match node:
            case ast.BoolOp(ast.Or(), [first, *rest]):
                for key, name in self._names.items():
                    if text(first) == f"{key} not in value":
                        node.values[0] = ast.Name(f"{name}_absent")
                        for test in rest:
                            if isinstance(test, ast.Compare) and text(test.left) == f"value[{key}]":
                                test.left = ast.Name(name)
        return self.generic_visit(node)
