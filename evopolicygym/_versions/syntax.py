"""Python source, reduced to what it does. The result is the same on every version of Python."""

from __future__ import annotations

import ast
import hashlib
import linecache
import warnings
from functools import lru_cache
from types import CodeType
from typing import Final

_LAYOUT: Final = frozenset({"ctx", "kind", "type_comment", "type_ignores"})
_BASELINE: Final = "baseline_program"


def short_digest(content: str | bytes) -> str:
    data = content.encode(errors="surrogatepass") if isinstance(content, str) else content
    return f"#{hashlib.sha256(data).hexdigest()[:16]}"


def parse(source: str | bytes) -> ast.Module | None:
    """The statements that can matter to an Episode, or None for what is not Python."""
    try:
        with warnings.catch_warnings(action="ignore"):  # importing it has warned already
            tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return None
    blocks: list[ast.AST] = [tree]
    while blocks:
        node = blocks.pop()
        for field in ("body", "orelse", "finalbody", "handlers", "cases"):
            if block := getattr(node, field, None):
                block[:] = [kept for statement in block for kept in _essence(statement)]
                blocks += block
    return tree


def _essence(statement: ast.stmt) -> list[ast.stmt]:
    match statement:
        case ast.Pass() | ast.Expr(ast.Constant()) | ast.ImportFrom(module="__future__"):
            return []
        case ast.Assign([ast.Name("__all__" | "__version__")]):
            return []
        case ast.FunctionDef(name) | ast.ImportFrom(names=[ast.alias(name)]) if name == _BASELINE:
            return []
        case ast.If(
            ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")])
            | ast.Name("TYPE_CHECKING")
            | ast.Attribute(attr="TYPE_CHECKING")
        ):
            return [kept for each in statement.orelse for kept in _essence(each)]
    return [statement]


def tree_digest(tree: ast.AST) -> str:
    """`ast.dump` will not do: each version of Python prints other fields."""
    words: list[str] = []
    pending: list[object] = [tree]
    while pending:
        item = pending.pop()
        if isinstance(item, ast.Constant):
            words.append(hex(item.value) if type(item.value) is int else ascii(item.value))
        elif isinstance(item, ast.JoinedStr):
            pending += (pieces := _pieces(item))
            words.append(f"f{len(pieces)}")
        elif isinstance(item, ast.AST):
            fields = [
                (name, value)
                for name in sorted(item._fields)
                if name not in _LAYOUT and (value := getattr(item, name, None)) not in (None, [])
            ]
            words.append(f"{type(item).__name__}({','.join(name for name, _ in fields)})")
            pending += [value for _, value in fields]
        elif isinstance(item, list):
            words.append(f"[{len(item)}]")
            pending += item
        else:
            words.append(ascii(item))
    return short_digest(" ".join(words))


def _pieces(text: ast.JoinedStr) -> list[object]:
    """Versions of Python cut the fixed text of an f-string at different places."""
    pieces: list[object] = [""]
    for piece in text.values:
        if isinstance(piece, ast.Constant):
            pieces[-1] = f"{pieces[-1]}{piece.value!s}"
        else:
            pieces += [piece, ""]
    return pieces


def definition_of(code: CodeType) -> ast.Module | None:
    """The `def` or `lambda` of a function, where its source is to be had."""
    linecache.checkcache(code.co_filename)
    # From 3.13 on, the source of `python -c` goes by this name, as does all that `exec` compiles.
    lines = [] if code.co_filename == "<string>" else linecache.getlines(code.co_filename)
    found = _definitions("".join(lines)).get((code.co_name, code.co_firstlineno))
    return ast.Module(found, []) if found else None


@lru_cache(32)
def _definitions(source: str) -> dict[tuple[str, int], list[ast.stmt]]:
    found: dict[tuple[str, int], list[ast.stmt]] = {}
    # A script may define its Benchmark under `if __name__ == "__main__"`, which `parse` drops.
    for quoted in ('"__main__"', "'__main__'"):
        source = source.replace(f"__name__ == {quoted}", "True")
    for node in ast.walk(parse(source) or ast.Module([], [])):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            line = node.decorator_list[0].lineno if node.decorator_list else node.lineno
            found[node.name, line] = [node]
        elif isinstance(node, ast.Lambda):
            found.setdefault(("<lambda>", node.lineno), []).append(ast.Expr(node))
    return found
