"""Pieces of Python source. Text from a schema enters a module only through this file."""

from __future__ import annotations

import math
import re
import textwrap
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

Lines: TypeAlias = list[str]

_DOCSTRING_WIDTH = 80


def indent(lines: Iterable[str]) -> Lines:
    return [f"    {line}" if line else "" for line in lines]


def block(header: str, body: Lines) -> Lines:
    return [f"{header}:", *indent(body or ["pass"])]


def literal(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(literal, value)) + "]"
    if isinstance(value, tuple):
        return "(" + ", ".join(map(literal, value)) + ("," if len(value) == 1 else "") + ")"
    if isinstance(value, float) and math.isinf(value):
        return "inf" if value > 0 else "-inf"
    return repr(value)


def docstring(text: object) -> Lines:
    if not isinstance(text, str) or not text.strip():
        return []
    text = text.strip().replace("\r\n", "\n").replace("\t", "    ").replace("\\", "\\\\")
    text = re.sub(r'"(?="|$)', r'\\"', text)
    lines: Lines = []
    for line in text.split("\n"):
        if not line.isprintable():
            line = "".join(char if char.isprintable() else repr(char)[1:-1] for char in line)
        lines += _wrap(line.rstrip())
    if len(lines) == 1 and len(lines[0]) <= _DOCSTRING_WIDTH - 2:
        return [f'"""{lines[0]}"""']
    return [f'"""{lines[0]}', *lines[1:], '"""']


def _wrap(line: str) -> Lines:
    if len(line) <= _DOCSTRING_WIDTH:
        return [line]
    return textwrap.wrap(line, _DOCSTRING_WIDTH, break_long_words=False, break_on_hyphens=False)


class Test(NamedTuple):
    """A boolean expression and its opposite."""

    yes: str
    no: str
    operator: str = ""
    """The `and` or `or` at the top of `yes`, if there is one."""

    @classmethod
    def of(cls, expression: str) -> Test:
        return cls(expression, f"not {expression}")

    @classmethod
    def comparing(cls, left: str, operator: str, right: str) -> Test:
        opposite = {"is": "is not", "in": "not in", "==": "!="}[operator]
        return cls(f"{left} {operator} {right}", f"{left} {opposite} {right}")

    def negated(self) -> Test:
        return Test(self.no, self.yes, "not" if self.operator in ("and", "or") else "")

    @property
    def operand(self) -> str:
        return f"({self.yes})" if self.operator in ("and", "or") else self.yes


ALWAYS = Test("True", "False")
NEVER = Test("False", "True")


def all_of(tests: Iterable[Test]) -> Test:
    return _join(tests, "and", neutral=ALWAYS, decisive=NEVER)


def any_of(tests: Iterable[Test]) -> Test:
    return _join(tests, "or", neutral=NEVER, decisive=ALWAYS)


def _join(tests: Iterable[Test], operator: str, neutral: Test, decisive: Test) -> Test:
    kept = [test for test in dict.fromkeys(tests) if test != neutral]
    if decisive in kept:
        return decisive
    if len(kept) <= 1:
        return kept[0] if kept else neutral
    text = f" {operator} ".join(t.yes if t.operator == operator else t.operand for t in kept)
    return Test(text, f"not ({text})", operator)


def unless(test: Test, *statements: str) -> Lines:
    """Statements that run when `test` fails."""
    if test == ALWAYS:
        return []
    return list(statements) if test == NEVER else block(f"if {test.no}", list(statements))


def when(test: Test, body: Lines) -> Lines:
    """A body that runs when `test` holds. A lone `if` inside joins the condition."""
    if test == NEVER or not body:
        return []
    if test == ALWAYS:
        return body
    is_lone_if = body[0].startswith("if ") and all(line.startswith(" ") for line in body[1:])
    if is_lone_if:
        outer = test.yes if test.operator == "and" else test.operand
        return (
            [f"if {outer} and ({body[0][3:-1]}):", *body[1:]]
            if _binds_loosely(body[0])
            else [
                f"if {outer} and {body[0][3:]}",
                *body[1:],
            ]
        )
    return block(f"if {test.yes}", body)


def _binds_loosely(header: str) -> bool:
    is_negated_group = header.startswith("if not (") and header.count("(") == 1
    return ":=" in header or (" or " in header and not is_negated_group)


def mismatch(expected: str, found: str, path: tuple[str, ...] = ()) -> str:
    return f"return Mismatch({', '.join([repr(expected), found, *path])})"


def reachable(lines: Lines) -> Lines:
    """Drop what follows an unconditional exit, as after a schema that nothing can meet."""
    for index, line in enumerate(lines):
        if line.startswith(("return ", "raise ")):
            return lines[: index + 1]
    return lines
