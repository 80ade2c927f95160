"""Read from a Program's source what it will import, so that the template can do so once."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

from evopolicygym.program import Program

# The template is not confined, so it imports only what is known to be harmless and to survive a
# fork. Anything else is imported by each Episode: slower, but with the same result.
_PRELOADED = frozenset(
    {
        "attr",
        "attrs",
        "cattrs",
        "gymnasium",
        "networkx",
        "numpy",
        "pandas",
        "scipy",
        "sklearn",
        "torch",
    }
    | {"array", "base64", "bisect", "cmath", "concurrent", "copy", "csv", "datetime", "decimal"}
    | {"fractions", "gzip", "hashlib", "heapq", "json", "logging", "pathlib", "pickle", "queue"}
    | {"statistics", "string", "tempfile", "threading", "typing_extensions", "zlib"}
)
_IMPORT = re.compile(
    r"(?:^|[;:])[ \t]*(?:from[ \t]+(\w[\w.]*)[ \t]+)?import[ \t]+([\w., \t]*)",
    re.MULTILINE | re.ASCII,
)
_LAZY_NUMPY = re.compile(r"\b(?:np|numpy)\.(random|fft|ma|polynomial)\b")


class Imports(NamedTuple):
    own: tuple[str, ...]
    """The Program's top-level modules and packages."""
    preload: tuple[str, ...]
    others: tuple[str, ...]
    """Top-level names that are none of its own, the standard library's or the preloaded ones."""


def scan(program: Program, public_module: str | None) -> Imports:
    """A guess from the text alone: parsing a stranger's source is left to a confined process."""
    own = {
        match[1]
        for path in program.files
        if (match := re.fullmatch(r"(\w+)(?:\.py|/__init__\.py)", path))
    }
    preload, others = set(), set()
    for path in program.files:
        if path.endswith(".py"):
            for name in imported(program.read_bytes(path).decode("utf-8-sig", "replace")):
                top, *rest = name.split(".")
                if top in own:
                    continue
                if public_module and f"{name}.".startswith(f"{public_module}."):
                    preload.add(public_module)
                elif top in _PRELOADED:
                    preload.add(top)
                    if rest and rest[0].isalpha() and rest[0].islower():
                        preload.add(f"{top}.{rest[0]}")
                elif top not in sys.stdlib_module_names and top != "evopolicygym":
                    others.add(top)
    return Imports(tuple(sorted(own)), tuple(sorted(preload)), tuple(sorted(others)))


def imported(source: str) -> Iterator[str]:
    """The dotted names that `source` seems to import."""
    for package, names in _IMPORT.findall(source):
        if package:
            yield package
        for name in names.split(","):
            if words := name.split():
                yield f"{package}.{words[0]}" if package else words[0]
    yield from (f"numpy.{name}" for name in _LAZY_NUMPY.findall(source))
    if ".to_numpy(" in source:
        yield "numpy"
