"""Pieces of Python source. Text from a schema enters a module only through this file."""

from __future__ import annotations

import json
import math
import re
import textwrap
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

Lines: TypeAlias = list[str]

_DOCSTRING_WIDTH = 90
_LITERAL_WIDTH = 78
LINE_WIDTH = 100
_PASSED_ON = r"if \(mismatch := (.*)\):"


def indent(lines: Iterable[str]) -> Lines:
    return [f"    {line}" if line else "" for line in lines]


def block(header: str, body: Lines) -> Lines:
    return [f"{header}:", *indent(body or ["pass"])]


def literal(value: object, *, wrap: bool = False) -> str:
    """With `wrap`, long text is cut at spaces into pieces that can stand on their own lines."""
    if isinstance(value, dict):
        entries = (f"{key!r}: {literal(item, wrap=wrap)}" for key, item in value.items())
        return "{" + ", ".join(entries) + "}"
    if isinstance(value, list | tuple):
        items = ", ".join(literal(item, wrap=wrap) for item in value)
        return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
    if wrap and isinstance(value, str) and len(value) > _LITERAL_WIDTH + 10:
        pieces = re.findall(rf".{{1,{_LITERAL_WIDTH}}}(?: |\Z)|[^ ]+ ?| ", value, re.DOTALL)
        return f"({' '.join(map(repr, pieces))})" if len(pieces) > 1 else repr(value)
    if isinstance(value, float) and math.isinf(value):
        return "inf" if value > 0 else "-inf"
    return repr(value)


def json_text(value: object) -> str:
    """A string literal that holds `value` as JSON, laid out to be read."""
    text = "\n       ".join(_json_lines(value, "", LINE_WIDTH - 10))
    # JSON escapes each quote inside a string, so three never meet.
    return f'{"r" if chr(92) in text else ""}"""{text}"""'


def _json_lines(value: object, label: str, width: int) -> Lines:
    """What fits on one line stays there, and short neighbours share a line."""
    line = json.dumps(value, ensure_ascii=False)
    line = label + (line if line.isprintable() else json.dumps(value))
    if len(line) <= width or not (value and isinstance(value, list | dict)):
        return [line]
    if isinstance(value, list):
        members = [_json_lines(item, "", width - 2) for item in value]
    else:
        members = [_json_lines(item, f"{json.dumps(k)}: ", width - 2) for k, item in value.items()]
    lines = [line[: len(label) + 1]]
    # Without a label, the first member can follow the bracket.
    has_room = not label
    for member in members:
        joined = f"{lines[-1]}{' ' * lines[-1].endswith(',')}{member[0]},"
        if has_room and len(member) == 1 and len(joined) <= width:
            lines[-1] = joined
        else:
            lines += [" " * (2 if label else 1) + each for each in (*member[:-1], f"{member[-1]},")]
        has_room = len(member) == 1
    lines[-1] = lines[-1].removesuffix(",") + line[-1]
    return lines


def docstring(text: object) -> Lines:
    if not isinstance(text, str) or not text.strip():
        return []
    text = text.strip(" \t\r\n").replace("\r\n", "\n").replace("\\", "\\\\")
    text = re.sub(r'"(?="|$)', r'\\"', text)
    lines: Lines = []
    for line in text.split("\n"):
        if not line.isprintable():
            line = "".join(map(_in_docstring, line.rstrip(" \t")))
        lines += _wrap(line.rstrip(" "))
    if len(lines) == 1 and len(lines[0]) <= _DOCSTRING_WIDTH - 2:
        return [f'"""{lines[0]}"""']
    return [f'"""{lines[0]}', *lines[1:], '"""']


def _in_docstring(char: str) -> str:
    """The character, or its escape where it could hide or reorder the source around it."""
    category = unicodedata.category(char)
    if char.isprintable() or category in ("Zs", "Cn", "Co") or char in "\u200c\u200d":
        return char
    # Python 3.13 cannot compile a docstring that holds half of a surrogate pair.
    return "\\" * (category == "Cs") + repr(char)[1:-1]


def _wrap(line: str) -> Lines:
    if len(line) <= _DOCSTRING_WIDTH:
        return [line]
    return textwrap.wrap(line, _DOCSTRING_WIDTH, break_long_words=False, break_on_hyphens=False)


class Test(NamedTuple):
    """A boolean expression and its opposite."""

    yes: str
    no: str
    operator: str = ""
    """`and`, `or` or `not`, if it is made of `parts`."""
    parts: tuple[Test, ...] = ()
    classes: tuple[str, ...] = ()
    """For an `isinstance` call: the value, then the classes."""

    @classmethod
    def of(cls, expression: str) -> Test:
        return cls(expression, f"not {expression}")

    @classmethod
    def comparing(cls, left: str, operator: str, right: str) -> Test:
        opposite = {"is": "is not", "in": "not in", "==": "!="}[operator]
        return cls(f"{left} {operator} {right}", f"{left} {opposite} {right}")

    @classmethod
    def instance(cls, value: str, *classes: str) -> Test:
        names = list(dict.fromkeys(classes))
        listed = names[0] if len(names) == 1 else f"({', '.join(names)})"
        return cls.of(f"isinstance({value}, {listed})")._replace(classes=(value, *names))

    def negated(self) -> Test:
        if self.operator == "not":
            return self.parts[0]
        return Test(self.no, self.yes, *(("not", (self,)) if self.parts else ()))


ALWAYS = Test("True", "False")
NEVER = Test("False", "True")


def all_of(tests: Iterable[Test]) -> Test:
    return _join(_flatten(tests, "and"), "and", neutral=ALWAYS, decisive=NEVER)


def any_of(tests: Iterable[Test]) -> Test:
    merged: dict[object, Test] = {}
    for test in _flatten(tests, "or"):
        key = test.classes[0] if test.classes else test
        if test.classes and key in merged:
            test = Test.instance(*merged[key].classes, *test.classes[1:])
        merged[key] = test
    return _join(merged.values(), "or", neutral=NEVER, decisive=ALWAYS)


def _flatten(tests: Iterable[Test], operator: str) -> list[Test]:
    return [
        part for test in tests for part in (test.parts if test.operator == operator else [test])
    ]


def _join(tests: Iterable[Test], operator: str, neutral: Test, decisive: Test) -> Test:
    kept = tuple(test for test in dict.fromkeys(tests) if test != neutral)
    if decisive in kept:
        return decisive
    if len(kept) <= 1:
        return kept[0] if kept else neutral
    operands = (f"({t.yes})" if t.operator in ("and", "or") else t.yes for t in kept)
    text = f" {operator} ".join(operands)
    return Test(text, f"not ({text})", operator, kept)


class _If(str):
    """The first line of an `if` statement, which remembers its test."""

    test: Test


def unless(test: Test, *statements: str) -> Lines:
    """Statements that run when `test` fails."""
    return when(test.negated(), list(statements))


def when(test: Test, body: Lines) -> Lines:
    """A body that runs when `test` holds. A lone `if` inside joins the condition."""
    if test == NEVER or not body:
        return []
    if test == ALWAYS:
        return body
    if isinstance(body[0], _If) and all(line.startswith(" ") for line in body[1:]):
        test, body = all_of([test, body[0].test]), [line[4:] for line in body[1:]]
    header = _If(f"if {test.yes}:")
    header.test = test
    return [header, *indent(body)]


def pass_on(call: str, path: tuple[str, ...] = ()) -> Lines:
    """Return the Mismatch that a call gives, if it gives one."""
    under = f".under({', '.join(path)})" if path else ""
    return when(Test.of(f"(mismatch := {call})"), [f"return mismatch{under}"])


def mismatch(expected: str, found: str, path: tuple[str, ...] = ()) -> str:
    return f"return Mismatch({', '.join([repr(expected), found, *path])})"


def reachable(lines: Lines) -> Lines:
    """Drop what follows an unconditional exit, as after a schema that nothing can meet."""
    for index, line in enumerate(lines):
        if line.startswith(("return ", "raise ")):
            return lines[: index + 1]
    return lines


def ending_in_none(lines: Lines) -> Lines:
    """The body of a check. One that ends by passing on a call's Mismatch returns that call."""
    passed = lines[-1:] == ["    return mismatch"] and re.fullmatch(_PASSED_ON, lines[-2])
    return reachable([*lines[:-2], f"return {passed[1]}"] if passed else [*lines, "return None"])
