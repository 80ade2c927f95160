"""Rewrites that keep a verdict as it is, and reach it sooner than readable code does."""

from __future__ import annotations

import ast
import collections
import re
import sys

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
        for key, name in self._names.items():
            if isinstance(node.op, ast.Or) and text(node.values[0]) == f"{key} not in value":
                tests = [f"{name}_absent", *map(text, node.values[1:])]
                equal = [test for test in tests if re.fullmatch(rf"value\[{key}\] == '\w+'", test)]
                tags = [test.partition(" == ")[2] for test in equal]
                others = [f"({test})" for test in tests if test not in equal]
                among = f"== {tags[0]}" if len(tags) == 1 else f"in {{{', '.join(tags)}}}"
                return expression(" or ".join(others + [f"{name} {among}"] * bool(tags)))
        return self.generic_visit(node)


def with_plain_loops(block: Block) -> Block:
    """Spell out comprehensions, each of which costs a call before Python 3.12."""
    if sys.version_info >= (3, 12):
        return block
    changed: Block = _Unrolling().visit(ast.Module(block, [])).body
    return changed


class _Unrolling(ast.NodeTransformer):
    def visit_Return(self, node: ast.Return) -> Block:
        return self._unrolled(node, "return ")

    def visit_Assign(self, node: ast.Assign) -> Block:
        return self._unrolled(node, f"{text(node.targets[0])} = ")

    def _unrolled(self, statement: ast.Assign | ast.Return, start: str) -> Block:
        match statement.value:
            case ast.IfExp(test, ast.ListComp() | ast.DictComp() as made, otherwise):
                present, absent = (parse(start + text(each)) for each in (made, otherwise))
                return [ast.If(test, self.visit(present[0]), absent)]
            case ast.ListComp(item, [loop]) if not loop.ifs:
                empty, add = "[]", f"_made.append({text(item)})"
            case ast.DictComp(key, item, [loop]) if not loop.ifs:
                empty, add = "{}", f"_made[{text(key)}] = {text(item)}"
            case _:
                return [statement]
        header = f"for {text(loop.target)} in {text(loop.iter)}"
        return parse(f"_made = {empty}\n{header}: {add}\n{start}_made")
