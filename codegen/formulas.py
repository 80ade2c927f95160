"""The formulas of a benchmark file: `{$formula: 10 * size ** 2}` and `{$text: "Maze-{size}-v0"}`.

They are spelt as Python's expressions, and read by its parser, but never run by it. This module
works out the few kinds of node that it lists, over JSON values, and refuses every other.
"""

from __future__ import annotations

import ast
import functools
import itertools
import json
import math
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Final, TypeAlias

from codegen.runtime import Unchecked, show, suggestion

__all__ = ["FormulaError", "as_text", "fill", "is_formula", "names_in", "places"]

Lookup: TypeAlias = Callable[[str], Unchecked]

MAX_CHARACTERS: Final = 2000
_LARGEST: Final = 2**64
_MOST_PARTS: Final = 100_000
_MOST_NESTING: Final = 100
_CONSTANTS: Final = {"true": True, "false": False, "null": None}
_FUNCTIONS: Final[Mapping[str, Callable[..., object]]] = {
    **{"abs": abs, "ceil": math.ceil, "floor": math.floor},
    **{"len": len, "max": max, "min": min},
}
_ARITHMETIC: Final[Mapping[type, Callable[..., object]]] = {
    **{ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul},
    **{ast.Div: operator.truediv, ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod},
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
}
_COMPARISONS: Final[Mapping[type, Callable[..., object]]] = {
    **{ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt},
    **{ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge},
    ast.In: lambda item, among: item in among,
    ast.NotIn: lambda item, among: item not in among,
}
_NODES: Final = (
    *(ast.Constant, ast.Name, ast.List, ast.Subscript, ast.Call, ast.IfExp, ast.Load),
    *(ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.And, ast.Or, ast.Not),
    *_ARITHMETIC,
    *_COMPARISONS,
)
_TEXT_PART: Final = re.compile(r"\{\{|\}\}|\{([^{}]*)\}|[{}]")


class FormulaError(ValueError):
    """A formula cannot be read, or has no value for these parameters."""


def is_formula(value: object) -> bool:
    return isinstance(value, dict) and ("$formula" in value or "$text" in value)


def places(template: Unchecked) -> Iterator[tuple[tuple[str | int, ...], Unchecked]]:
    """Each formula in a value, with the path to it."""
    if is_formula(template):
        yield (), template
    elif isinstance(template, dict | list):
        for key, item in template.items() if isinstance(template, dict) else enumerate(template):
            yield from (((key, *path), formula) for path, formula in places(item))


def names_in(formula: dict[str, Unchecked]) -> list[str]:
    """The names that one formula reads. Raises FormulaError if it is malformed."""
    text = _source(formula)
    sources = [text] if "$formula" in formula else list(filter(None, _TEXT_PART.findall(text)))
    nodes = [node for source in sources for node in ast.walk(_parse(source))]
    called = {id(node.func) for node in nodes if isinstance(node, ast.Call)}
    names = (node.id for node in nodes if isinstance(node, ast.Name) and id(node) not in called)
    return [name for name in names if name not in _CONSTANTS]


def fill(template: Unchecked, lookup: Lookup) -> Unchecked:
    """A copy of `template` with each formula's value in its place. Raises FormulaError."""
    if isinstance(template, list):
        return [fill(item, lookup) for item in template]
    if not isinstance(template, dict):
        return template
    if not is_formula(template):
        return {key: fill(item, lookup) for key, item in template.items()}
    if "$formula" in template:
        return _evaluate(_source(template), lookup)

    def part(match: re.Match[str]) -> str:
        if match[1] is None and len(match[0]) == 1:
            raise FormulaError(f"a brace of its own is written twice, as {match[0] * 2}")
        return match[0][0] if match[1] is None else as_text(_evaluate(match[1], lookup))

    return _TEXT_PART.sub(part, _source(template))


def as_text(value: object) -> str:
    """A value as `$text` writes it, and as the name of a profile spells it."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, str) else json.dumps(value)


def _source(formula: dict[str, Unchecked]) -> str:
    key = "$formula" if "$formula" in formula else "$text"
    if others := [other for other in formula if other != key]:
        raise FormulaError(
            f"`{key}` stands alone, but {others[0]!r} is beside it; "
            "if that is part of the formula, put the whole formula in quotes"
        )
    if not isinstance(formula[key], str):
        raise FormulaError(f"`{key}` takes text, not {show(formula[key])}; put it in quotes")
    source: str = formula[key]
    return source


@functools.lru_cache(maxsize=1024)
def _parse(source: str) -> ast.expr:
    if len(source) > MAX_CHARACTERS:
        raise FormulaError(f"a formula has at most {MAX_CHARACTERS:,} characters")
    try:
        tree = ast.parse(source.replace("\n", " ").strip(), mode="eval").body
    except (SyntaxError, ValueError, MemoryError, RecursionError) as error:
        cause = getattr(error, "msg", "it is too complex")
        raise FormulaError(f"{show(source)} is no formula: {cause}") from None
    _check(tree, tree, 0)
    return tree


def _check(node: ast.AST, nearest: ast.expr, depth: int) -> None:
    nearest = node if isinstance(node, ast.expr) else nearest
    if depth > _MOST_NESTING:
        raise FormulaError(f"a formula nests at most {_MOST_NESTING} deep")
    match node:
        case ast.Call(func=ast.Name(name)) if name not in _FUNCTIONS:
            hint = suggestion(name, _FUNCTIONS) or f"; there are {', '.join(_FUNCTIONS)}"
            raise FormulaError(f"there is no function {name!r}{hint}")
        case ast.Call(func=function) if not isinstance(function, ast.Name):
            is_allowed = False
        case ast.Constant(value):
            is_allowed = value is None or type(value) in (bool, int, float, str)
        case _:
            is_allowed = isinstance(node, _NODES)
    if not is_allowed:
        hint = "; a power is written **" if isinstance(node, ast.BitXor) else ""
        raise FormulaError(f"a formula cannot have {show(ast.unparse(nearest))}{hint}")
    for child in ast.iter_child_nodes(node):
        _check(child, nearest, depth + 1)


def _evaluate(source: str, lookup: Lookup) -> Unchecked:
    try:
        return _small(_value(_parse(source), lookup))
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        if isinstance(error, FormulaError):
            raise
        cause = f"there is no key {error}" if isinstance(error, KeyError) else error
        cause = "division by zero" if isinstance(error, ZeroDivisionError) else cause
        raise FormulaError(f"{show(source)} has no value: {cause}") from None


def _small(value: Unchecked) -> Unchecked:
    """A chain of formulas could double a list or a text at each link."""
    parts, size = [value], 0
    for part in parts:
        size += len(part) if isinstance(part, str | list | dict) else 0
        if size > _MOST_PARTS:
            raise OverflowError(f"it has over {_MOST_PARTS:,} items and characters")
        parts += part.values() if isinstance(part, dict) else part if isinstance(part, list) else ()
    return value


def _value(node: ast.expr, lookup: Lookup) -> Unchecked:
    def of(part: ast.expr) -> Unchecked:
        return _value(part, lookup)

    match node:
        case ast.Constant(value):
            return _in_range(value)
        case ast.Name(name):
            return _CONSTANTS[name] if name in _CONSTANTS else lookup(name)
        case ast.List(items):
            return list(map(of, items))
        case ast.Subscript(whole, position):
            return of(whole)[of(position)]
        case ast.Call(ast.Name(name), arguments):
            return _in_range(_FUNCTIONS[name](*map(of, arguments)))
        case ast.IfExp(condition, then, otherwise):
            return of(then if of(condition) else otherwise)
        case ast.UnaryOp(ast.Not(), operand):
            return not of(operand)
        case ast.BoolOp(kind, operands):
            deciding = (v for v in map(of, operands[:-1]) if bool(v) is isinstance(kind, ast.Or))
            return next(itertools.chain(deciding, map(of, operands[-1:])))
        case ast.Compare(first, kinds, rest):
            values = list(map(of, [first, *rest]))
            return all(_COMPARISONS[type(k)](*values[at : at + 2]) for at, k in enumerate(kinds))
        case ast.UnaryOp(kind, operand):
            return _calculate(kind, of(operand))
        case ast.BinOp(left, kind, right):
            return _calculate(kind, of(left), of(right))
    raise AssertionError(node)


def _calculate(kind: ast.AST, *numbers: Unchecked) -> object:
    for number in numbers:
        if not isinstance(number, int | float):
            raise TypeError(f"{show(number)} is no number; text is joined with `$text`")
    if isinstance(kind, ast.Pow) and abs(numbers[0]) > 1 and numbers[1] > 1024:
        raise OverflowError("the power is too large")
    return _in_range(_ARITHMETIC[type(kind)](*numbers))


def _in_range(value: object) -> object:
    if isinstance(value, complex) or (isinstance(value, float) and not math.isfinite(value)):
        raise OverflowError("it is no finite real number")
    if isinstance(value, int) and abs(value) >= _LARGEST:
        raise OverflowError("an integer must fit in 64 bits")
    return value
