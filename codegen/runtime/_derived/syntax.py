"""Reads a generated function back as a syntax tree, and simplifies such trees."""

from __future__ import annotations

import ast
import copy
import functools
import linecache
from collections.abc import Iterable, Mapping
from types import CodeType

from codegen.runtime import _sources
from codegen.runtime._model import Unchecked

Block = list[ast.stmt]

_REFUSALS = ("Mismatch", "mismatch.under", "runtime.missing", "runtime.unexpected")
_lines = functools.lru_cache(maxsize=4)(lambda source: source.split("\n"))


class NoSource(Exception):
    """The function's source is nowhere, or has changed since it was imported."""


def body_of(function: Unchecked) -> Block:
    """The statements of a function, with every part checked: `deep` is true."""
    code, namespace = function.__code__, function.__globals__
    in_file = linecache.getlines(code.co_filename, namespace)
    in_memory = [*reversed(_sources.recent), *namespace.get(_sources.IN_MEMORY, ())]
    if definition := _definition(code, in_file) or next(
        filter(None, (_definition(code, _lines(source)) for source in in_memory)), None
    ):
        return assume(definition.body, {"deep": "True"})
    raise NoSource(code.co_filename)


def _definition(code: CodeType, lines: list[str]) -> ast.FunctionDef | None:
    start = code.co_firstlineno - 1
    if not (start < len(lines) and lines[start].startswith(f"def {code.co_name}(")):
        return None
    ends = (at for at in range(start + 1, len(lines)) if lines[at][:1] not in " )")
    text = "\n".join(line.rstrip("\n") for line in lines[start : next(ends, None)])
    # Only a source that compiles to the running code will do. Python compiles an attribute of an
    # imported name differently, and a module that is made in memory has no imports.
    for first_line in ("import runtime\n", "\n") if start else ("",):
        try:
            module = ast.parse(first_line + "\n" * (start - 1) + text)
        except SyntaxError:
            return None
        if code in compile(module, "", "exec").co_consts:
            definition: Unchecked = module.body[-1]
            return definition if isinstance(definition, ast.FunctionDef) else None
    return None


def define(header: str, body: Block, namespace: dict[str, Unchecked]) -> Unchecked:
    """Compile `def HEADER: BODY`, with `namespace` as its globals."""
    [definition] = parse(f"def {header}: pass")
    assert isinstance(definition, ast.FunctionDef)
    definition.body = body or definition.body
    source = f"if False: import runtime\n{text(definition)}"
    defined: dict[str, Unchecked] = {}
    exec(compile(source, f"<derived {definition.name}>", "exec"), namespace, defined)
    return defined[definition.name]


def parse(source: str) -> Block:
    return ast.parse(source).body


def expression(source: str) -> ast.expr:
    return ast.parse(source, mode="eval").body


def text(node: ast.AST | None) -> str:
    return ast.unparse(node) if node else ""


def callee(node: ast.AST | None) -> str:
    """What a call calls; empty for any other node."""
    return text(node.func) if isinstance(node, ast.Call) else ""


def walk(statements: Iterable[ast.AST]) -> list[ast.AST]:
    return [node for statement in statements for node in ast.walk(statement)]


def is_refusal(node: ast.AST) -> bool:
    return isinstance(node, ast.Return) and (
        text(node.value) == "mismatch" or callee(node.value) in (*_REFUSALS, "runtime.wrong_tag")
    )


def conjuncts(test: ast.expr) -> list[ast.expr]:
    is_and = isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And)
    return list(test.values) if isinstance(test, ast.BoolOp) and is_and else [test]


def inner_check(statement: ast.AST) -> ast.Call | None:
    """The call in `if ... and (mismatch := CALL): return ...`."""
    match conjuncts(statement.test)[-1] if isinstance(statement, ast.If) else None:
        case ast.NamedExpr(ast.Name("mismatch"), ast.Call() as call):
            return call
    return None


def assume(statements: Block, facts: Mapping[str, str]) -> Block:
    """A copy with the given expressions replaced, and the tests that this decides taken out."""
    module = _Assuming(facts).visit(ast.Module(copy.deepcopy(statements), []))
    simplified: Block = module.body
    ends = (at + 1 for at, each in enumerate(simplified) if isinstance(each, ast.Return))
    return simplified[: next(ends, None)]


class _Assuming(ast.NodeTransformer):
    def __init__(self, facts: Mapping[str, str]) -> None:
        self._facts = facts

    def visit(self, node: Unchecked) -> Unchecked:
        is_named = isinstance(node, ast.Name | ast.Subscript | ast.Call | ast.Compare)
        if is_named and (known := self._facts.get(getattr(node, "id", None) or text(node))):
            return expression(known)
        match node := self.generic_visit(node):
            case ast.UnaryOp(ast.Not(), ast.Constant(bool(truth))):
                return ast.Constant(not truth)
            case ast.IfExp(ast.Constant(truth)) | ast.If(ast.Constant(truth)):
                return node.body if truth else node.orelse
            case ast.If(body=[]) | ast.For(body=[]):
                node.body = [ast.Pass()]
            case ast.BoolOp(operator, operands):
                decisive = isinstance(operator, ast.Or)
                if any(isinstance(o, ast.Constant) and o.value is decisive for o in operands):
                    return ast.Constant(decisive)
                node.values = [each for each in operands if not isinstance(each, ast.Constant)]
                if len(node.values) < 2:
                    return node.values[0] if node.values else ast.Constant(not decisive)
        return node
