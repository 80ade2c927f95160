"""Lists every mismatch of a value, with variants of its checks that go on after a refusal.

In the variant, each refusal is yielded. A variable that turned out to be missing, or of the wrong
type, is deleted, and a statement that cannot run without it is passed over.
"""

from __future__ import annotations

import ast
import warnings
from collections.abc import Iterator

from codegen.runtime import _errors
from codegen.runtime._derived.syntax import (
    Block,
    NoSource,
    assume,
    body_of,
    callee,
    conjuncts,
    define,
    inner_check,
    is_refusal,
    parse,
    text,
    walk,
)
from codegen.runtime._errors import Check, Mismatch, ValidationError
from codegen.runtime._model import Unchecked

_CLASSES = ("dict", "list", "tuple", "str")


def all_errors(check: Check, value: object) -> list[ValidationError]:
    """For a value that `check` refuses."""
    first = [mismatch.error() for mismatch in filter(None, [check(value)])]
    try:
        errors = [mismatch.error() for mismatch in _mismatches(check, value)]
    except (NoSource, RecursionError) as reason:
        cause = "the value is nested too deeply"
        if isinstance(reason, NoSource):
            cause = f"the source of {reason} is missing or has changed"
        warnings.warn(
            f"only the first error is listed, since {cause}", RuntimeWarning, stacklevel=4
        )
        return first
    return list({(error.pointer, error.expected): error for error in errors}.values())


def _mismatches(check: Unchecked, value: Unchecked, *arguments: Unchecked) -> Iterator[Mismatch]:
    """All that `check(value, *arguments)` would refuse."""
    if not (first := check(value, *arguments)):
        return
    if check is _errors.wrong_constant:
        each = (check(value, {name: constant}) for name, constant in arguments[0].items())
        yield from filter(None, each)
    elif check in (_errors.any_of, _errors.one_of):
        # The alternative that got furthest is taken to be the one that was meant.
        meant = [each for each in arguments if _is_same(each(value), first)]
        yield from _mismatches(meant[0], value) if len(meant) == 1 else [first]
    elif check.__name__.startswith("_check_"):
        if "listing" not in vars(check):
            header = "listing(value, *, _mismatches, _unknown)"
            body = [*_going_on(body_of(check), is_outermost=True), *parse("yield from ()")]
            check.listing = define(header, body, check.__globals__)
        yield from list(check.listing(value, _mismatches=_mismatches, _unknown=_unknown)) or [first]
    else:
        yield first


def _is_same(one: Mismatch | None, other: Mismatch) -> bool:
    return one is not None and (one.path, one.expected) == (other.path, other.expected)


def _unknown(names: Unchecked, known: Unchecked) -> Iterator[Mismatch]:
    return (_errors.unexpected([name], known) for name in names if name not in known)


def _going_on(block: Block, is_outermost: bool = False) -> Block:
    return [
        new for statement in block for new in _unless_impossible(_variant(statement, is_outermost))
    ]


def _unless_impossible(block: Block) -> Block:
    [attempt] = parse("try: pass\nexcept (LookupError, TypeError, UnboundLocalError): pass")
    assert isinstance(attempt, ast.Try)
    attempt.body = block or attempt.body
    return [attempt]


def _variant(statement: Unchecked, is_outermost: bool) -> Block:
    if call := inner_check(statement):
        loop = parse(f"for mismatch in {_listing(call)}: yield {text(statement.body[0].value)}")
        conditions = conjuncts(statement.test)[:-1]
        return [ast.If(ast.BoolOp(ast.And(), conditions), loop, [])] if conditions else loop
    match statement:
        case ast.Assign([ast.Name(name)]):
            return [*parse(f"{name} = None; del {name}"), statement]
        case ast.Try(handlers=[ast.ExceptHandler(name="error")]):  # fetches required properties
            lines = (
                f"if {key} in value: {text(fetch)}\nelse: yield runtime.missing(value, {key})"
                for fetch in statement.body
                if isinstance(fetch, ast.Assign) and isinstance(fetch.value, ast.Subscript)
                for key in [text(fetch.value.slice)]
            )
            return parse("\n".join(lines))
        case ast.Try():  # looks up the member of a union by its tag
            handler: Unchecked = statement.handlers[0]
            handler.body = _variant(handler.body[0], False)
        case ast.For():
            return _loop(statement)
        case ast.If(body=[ast.Return(ast.Call() as call)]) if is_refusal(statement.body[0]):
            return _refusal(statement, call, is_outermost)
        case ast.If():
            statement.body, statement.orelse = map(_going_on, (statement.body, statement.orelse))
        case ast.Return(ast.Call() as call) if not is_refusal(statement):
            return parse(f"yield from {_listing(call)}; return")
        case ast.Return(ast.Call(args=[_, _, *path])) if (
            path and callee(statement.value) == "Mismatch"
        ):
            return parse(f"yield {text(statement.value)}")
        case ast.Return():
            # A refusal of the whole value ends the list, and is told if nothing else was.
            return parse("return")
    return [statement]


def _listing(call: ast.Call) -> str:
    return f"_mismatches({', '.join(map(text, (call.func, *call.args)))})"


def _refusal(statement: ast.If, call: ast.Call, is_outermost: bool) -> Block:
    if callee(call) == "runtime.unexpected":
        # The test may count the keys, which says nothing once one is missing.
        return parse(
            f"yield from _unknown({'value' if is_outermost else '[key]'}, {text(call.args[1])})"
        )
    if callee(call) == "runtime.missing":
        del call.args[2:]  # which would blame an unknown key instead
    statement.body = parse(f"yield {text(call)}")
    found = call.args[1]
    if callee(call) == "Mismatch" and isinstance(found, ast.Name):
        names = {node.id for node in walk([statement.test]) if isinstance(node, ast.Name)}
        if classes := ", ".join(name for name in _CLASSES if name in names):
            statement.body += parse(f"if not isinstance({found.id}, ({classes},)): del {found.id}")
    statement.orelse = _going_on(statement.orelse)
    return [statement]


def _loop(loop: ast.For) -> Block:
    """Count the items, since `index_of` finds only the first of two that are the same object."""
    searches = [
        node
        for node in walk(loop.body)
        if isinstance(node, ast.Call) and callee(node) == "runtime.index_of"
        if text(node.args[1]) == text(loop.target)
    ]
    if searches:
        index = f"_index_of_{text(loop.target)}"
        start = ", ".join(map(text, searches[0].args[2:])) or "0"
        body = assume(loop.body, {text(searches[0]): index})
        header = f"for {index}, {text(loop.target)} in enumerate({text(loop.iter)}, {start}): pass"
        counting: Unchecked = parse(header)[0]
        loop.target, loop.iter, loop.body = counting.target, counting.iter, body
    loop.body = _going_on(loop.body)
    return [loop]
