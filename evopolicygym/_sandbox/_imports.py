"""Read from a Program's source what it will import, so that the template can do so once."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from evopolicygym.program import Program

# Known to survive a fork, and to be imported the same whatever a Program has done before.
_FAMILIAR = frozenset(
    {"attr", "attrs", "cattrs", "gymnasium", "networkx", "numpy", "pandas", "scipy", "sklearn"}
    | {"torch", "typing_extensions", "evopolicygym", "codegen"}
)
# The rest of the standard library is loaded already, or is too quick to start a template for.
_STANDARD = frozenset(
    {"array", "base64", "bisect", "cmath", "concurrent", "copy", "csv", "datetime", "decimal"}
    | {"fractions", "gzip", "hashlib", "heapq", "json", "logging", "pathlib", "pickle", "queue"}
    | {"statistics", "string", "tempfile", "threading", "zlib", "asyncio", "sqlite3", "zipfile"}
)
_IMPORT = re.compile(
    r"(?:^|[;:])[ \t]*(?:from[ \t]+(\w[\w.]*)[ \t]+)?import[ \t]+(?:\(([\w.,\s]*)|([\w., \t]*))",
    re.MULTILINE | re.ASCII,
)
_LAZY_NUMPY = re.compile(r"\b(?:np|numpy)\.(random|fft|ma|polynomial)\b")
_MAKES_AN_OPTIMIZER = re.compile(r"\boptim\b|\bstable_baselines3\b|\bsb3_contrib\b")
_SETS_A_VARIABLE = re.compile(
    r"\benviron(?:\[[^\]]*\]\s*=[^=]|\s*\|=|\.(?:set|upd|pop))|\bputenv\b"
)


class Imports(NamedTuple):
    own: tuple[str, ...]
    """The Program's top-level modules and packages."""
    preload: tuple[str, ...]
    """Dotted names, in the Program's order. The last parts of some are no modules."""
    others: tuple[str, ...]
    """Top-level names that are none of its own, the standard library's or the familiar ones."""

    @property
    def strangers(self) -> set[str]:
        """The libraries in `preload` that may not survive a fork."""
        return {name.partition(".")[0] for name in self.preload}.intersection(self.others)

    def without(self, *modules: str, but: Iterable[str]) -> Imports:
        """`but` are libraries that these modules import, and that are still to be preloaded."""
        prefixes = tuple(f"{module}." for module in modules)
        kept = (
            name
            for name in dict.fromkeys((*self.preload, *but))
            if not f"{name}.".startswith(prefixes)
        )
        return self._replace(preload=tuple(kept))


def scan(program: Program, public_module: str | None) -> Imports:
    """A guess from the text alone: parsing a stranger's source is left to a confined process."""
    sources = {
        path: program.read_bytes(path).decode("utf-8-sig", "replace")
        for path in program.files
        if path.endswith(".py")
    }
    modules = [path.removesuffix(".py").removesuffix("/__init__") for path in sources]
    own = {module for module in modules if module.isidentifier()}
    tops = {name.partition(".")[0] for source in sources.values() for name in imported(source)}
    public = {public_module.partition(".")[0]} if public_module else set()
    others = tops - own - public - _FAMILIAR - sys.stdlib_module_names

    reached = "\n".join(_reached(sources))
    wanted = (_FAMILIAR | _STANDARD) - own
    if not _SETS_A_VARIABLE.search(reached):  # which a library may read as it is imported
        wanted |= others - {part for module in modules for part in module.split("/")}
    preload = []
    for name in imported(reached):
        parts = name.split(".")
        if public_module and f"{name}.".startswith(f"{public_module}.") and parts[0] not in own:
            preload.append(public_module)
        elif parts[0] in wanted and not name.startswith("evopolicygym.policy"):
            while len(parts) > 1 and not parts[-1][:1].islower():  # a class, or `__main__`
                parts.pop()
            preload += [".".join(parts[:end]) for end in range(1, len(parts) + 1)]
    if _MAKES_AN_OPTIMIZER.search(reached) and {"torch", "stable_baselines3", "sb3_contrib"} & {
        *preload
    }:
        preload.append("torch._dynamo")  # the first optimizer imports it, which takes seconds
    return Imports(tuple(sorted(own)), tuple(dict.fromkeys(preload)), tuple(sorted(others)))


def imported(source: str) -> Iterator[str]:
    """The dotted names that `source` seems to import."""
    for package, enclosed, names in _IMPORT.findall(source):
        if package:
            yield package
        for name in (enclosed or names).split(","):
            if words := name.split():
                yield f"{package}.{words[0]}" if package else words[0]
    yield from (f"numpy.{name}" for name in _LAZY_NUMPY.findall(source))
    if ".to_numpy(" in source:
        yield "numpy"


def _reached(sources: dict[str, str]) -> list[str]:
    """The sources that policy.py may lead to. A training script beside it is not among them."""
    groups: dict[str, list[str]] = {}
    for path, source in sources.items():
        groups.setdefault(path.partition("/")[0].removesuffix(".py"), []).append(source)
    reached = groups.pop("policy")
    for source in reached:  # which grows
        named = {name.partition(".")[0] for name in imported(source)}
        named.update(re.findall(r"""["'/](\w+)["'./]""", source))  # for importlib or sys.path
        reached += [each for name in sorted(named) for each in groups.pop(name, ())]
    return reached
