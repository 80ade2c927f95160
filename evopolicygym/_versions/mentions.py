"""What a piece of code refers to: modules, files and names, wherever in it they stand.

A text that the code computes is read as a pattern, with `*` for each piece that is not known.
"""

from __future__ import annotations

import ast
import dis
import re
from collections.abc import Iterator
from types import CodeType
from typing import Final

import attrs

UNKNOWN: Final = "*"
"""A text of which nothing is known."""
EVERY: Final = "?*"
"""The pattern of code that lists a folder."""

_LONGEST_WORD: Final = 255
_JOINS: Final = frozenset({"join", "joinpath", "with_name", "Path", "open", "get_data"})
_LISTS: Final = frozenset({"iterdir", "listdir", "scandir"})
_LOADS: Final = frozenset({"import_module", "__import__", "resolve_name", "run_module"})
_READS: Final = re.compile(r"read|load|from_|connect|glob|rglob|iterdir|listdir")
_WRITES: Final = re.compile(r"write_|mkdir|makedirs|touch|save|to_csv|Store$|FileHandler")
_CHANGES: Final = re.compile(r"append|extend|add|update|setdefault|pop|clear|insert|remove")
_PLACE: Final = re.compile(r"(?i)file|path|dir$|directory|folder|root")
_PLACEHOLDER: Final = re.compile(r"\{[^{}]*\}|%[-0-9.]*[sd]")
_GYMNASIUM_ID: Final = re.compile(r"([A-Za-z_][\w.]*):.+-v[\d*]+")


@attrs.define
class Mentions:
    imports: set[str] = attrs.Factory(set)
    """Dotted names, which may be relative, and may be patterns."""
    words: set[str] = attrs.Factory(set)
    """Every short text."""
    paths: set[str] = attrs.Factory(set)
    """The texts that stand where a path does, and the patterns of files beside the code."""
    whole_paths: set[str] = attrs.Factory(set)
    """Those that start at no folder of the code's, as in `open("words.txt")`."""
    names: set[str] = attrs.Factory(set)
    """Every variable and attribute."""
    read: set[str] = attrs.Factory(set)
    written: set[str] = attrs.Factory(set)
    """The texts and the names in paths that are read, and in those that are written."""
    changed: set[str] = attrs.Factory(set)
    """The variables whose values it changes."""

    def add(self, other: Mentions) -> None:
        for field in attrs.fields(Mentions):
            getattr(self, field.name).update(getattr(other, field.name))

    def add_word(self, word: str) -> None:
        """An id such as `minigrid:MiniGrid-DoorKey-5x5-v0` has Gymnasium import a module."""
        self.words.add(word)
        if named := _GYMNASIUM_ID.fullmatch(word):
            self.imports.add(named[1])

    def is_output(self, word: str) -> bool:
        return word in self.written and word not in self.read


def mentions_of(tree: ast.AST) -> Mentions:
    return _Reader(tree).found


def compiled_mentions(code: CodeType) -> Mentions:
    """The little that can be told of a function that has no source."""
    found = Mentions(names={*code.co_names})
    for constant in code.co_consts:
        if isinstance(constant, str) and "\0" not in constant:
            found.add_word(constant)
    for instruction in dis.get_instructions(code):
        if instruction.opname == "IMPORT_NAME":
            found.imports.add(instruction.argval)
        elif instruction.opname == "STORE_GLOBAL":
            found.changed.add(instruction.argval)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            found.add(compiled_mentions(inner))
    return found


def name_of(node: ast.AST) -> str:
    """`x` for the variable `x`, and for the attribute `self.x`."""
    return str(getattr(node, "id", None) or getattr(node, "attr", ""))


class _Reader:
    def __init__(self, tree: ast.AST) -> None:
        self.found = Mentions()
        nodes = list(ast.walk(tree))
        self._values: dict[str, list[ast.expr]] = {}
        for node in nodes:
            if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
                for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                    self._values.setdefault(name_of(target), []).append(node.value)
        self._placed: set[ast.AST] = set()
        for node in nodes:  # a node comes before its parts
            self._read(node)

    def _read(self, node: ast.AST) -> None:
        found = self.found
        match node:
            case ast.Attribute(attr="parent" | "parents"):
                self._climb(node)
            case ast.Name(name) | ast.Attribute(attr=name):
                found.names.add(name)
            case ast.Import(aliases):
                found.imports.update(each.name for each in aliases)
            case ast.ImportFrom(module, aliases, level):
                package = "." * level + (f"{module}." if module else "")
                found.imports.update(package + each.name for each in aliases)
                found.names.update(each.name for each in aliases)
            case ast.Global(names) | ast.Nonlocal(names):
                found.changed.update(names)
            case ast.Subscript(ast.Name(name), ctx=ast.Store() | ast.Del()):
                found.changed.add(name)
            case ast.keyword("entry_point", value):
                found.imports.add(self._text(value).partition(":")[0])
            case ast.BinOp(folder, ast.Div(), last):
                self._path([folder], last)
            case ast.Constant(str()) | ast.JoinedStr() | ast.BinOp(op=ast.Add() | ast.Mod()):
                self._word(node)
            case ast.Call():
                self._call(node)

    def _word(self, node: ast.expr) -> None:
        text = self._text(node)
        if text == UNKNOWN or len(text) > _LONGEST_WORD or "\0" in text:
            return
        if isinstance(node, ast.JoinedStr):
            self._placed.update(node.values)
        self.found.add_word(text)
        # A computed name of a file, which reaches its path by some way that is not followed.
        if node not in self._placed and re.fullmatch(r"[\w/-]*\*[\w*/-]*\.\w+", text):
            self.found.paths.add(text)

    def _call(self, call: ast.Call) -> None:
        found, verb, given = self.found, name_of(call.func), call.args
        owner = [call.func.value] if isinstance(call.func, ast.Attribute) else []
        if verb == "dirname":
            self._climb(call)
        elif verb in _LOADS and given:
            found.imports.add(self._text(given[0]).partition(":")[0])
        elif verb in ("glob", "rglob") and given:
            self._placed.update(ast.walk(given[0]))
            if not self._names_folder(owner):
                text = self._text(given[0])
                found.paths.add(
                    ("**/" if verb == "rglob" else "") + (EVERY if text == UNKNOWN else text)
                )
        elif verb in _LISTS or (verb == "walk" and name_of((owner or [call])[0]) != "ast"):
            if not self._names_folder([*owner, *given]):
                found.paths.add(f"**/{EVERY}" if verb == "walk" else EVERY)
        elif verb == "with_suffix" and given and not self._names_folder(owner):
            found.paths.add(f"*{self._text(given[0])}")
        elif verb in _JOINS and not any(isinstance(each, ast.Constant) for each in owner):
            for index, each in enumerate(given[:1] if verb == "open" else given):
                self._path([*owner, *given[:index]], each)
        modes = [*given[-2:], *(each.value for each in call.keywords if each.arg == "mode")]
        writes = verb == "open" and any(re.fullmatch("[wax][bt]?", self._text(m)) for m in modes)
        if writes or _WRITES.match(verb):
            found.written.update(self._parts((owner if verb[:5] == "write" else owner + given)[:2]))
        elif verb == "open" or _READS.match(verb):
            found.read.update(self._parts([*owner, *given]))
        elif _CHANGES.fullmatch(verb):
            found.changed.update(each.id for each in owner if isinstance(each, ast.Name))

    def _path(self, folder: list[ast.expr], last: ast.expr) -> None:
        text = self._text(last)
        self._placed.update(ast.walk(last))
        if not folder and "*" not in text:
            self.found.whole_paths.add(text)
        if text == UNKNOWN and not any(_PLACE.search(name_of(n)) for n in self._within(folder)):
            return  # a division of numbers
        # A folder that is named counts whole, so a pattern within it adds nothing.
        if "*" not in text.partition("/")[0] or not self._names_folder(folder):
            self.found.paths.add(text)

    def _climb(self, path: ast.expr) -> None:
        """Note a path that leads above the code's own folder."""
        steps = [name_of(each) for each in self._within([path])]
        if "parents" in steps or steps.count("parent") + steps.count("dirname") > 1:
            self.found.paths.add("..")

    def _names_folder(self, path: list[ast.expr]) -> bool:
        return any(
            isinstance(each, ast.Constant) and isinstance(each.value, str) and each.value.strip(".")
            for each in self._within(path)
        )

    def _parts(self, path: list[ast.expr]) -> Iterator[str]:
        for each in self._within(path):
            yield str(each.value) if isinstance(each, ast.Constant) else name_of(each)

    def _within(self, path: list[ast.expr]) -> Iterator[ast.AST]:
        """The nodes of an expression, and of what its variables were given."""
        pending: list[ast.AST] = [*path]
        seen = {"", "self"}
        while pending:
            yield (node := pending.pop())
            if not (isinstance(node, ast.Call) and name_of(node.func) == "files"):  # of a package
                pending += ast.iter_child_nodes(node)
            if (name := name_of(node)) not in seen:
                seen.add(name)
                pending += self._values.get(name, ())

    def _text(self, node: ast.expr, depth: int = 8) -> str:
        """What the expression gives if it is a text."""
        match node if depth else None:
            case ast.Constant(str(text)):
                return _PLACEHOLDER.sub("*", text)
            case ast.JoinedStr(pieces):
                return _joined([self._text(each, depth - 1) for each in pieces])
            case ast.BinOp(left, ast.Add(), right):
                return _joined([self._text(each, depth - 1) for each in (left, right)])
            case (
                ast.BinOp(inner, ast.Mod())
                | ast.Call(ast.Attribute(inner, "format"))
                | ast.FormattedValue(inner)
            ):
                return self._text(inner, depth - 1)
            case ast.Name(name) if name.isupper() and len(self._values.get(name, ())) == 1:
                return self._text(self._values[name][0], depth - 1)
        return UNKNOWN


def _joined(pieces: list[str]) -> str:
    return re.sub(r"\*+", "*", "".join(pieces))
