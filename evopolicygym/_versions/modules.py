"""The author's code: the Benchmark's modules and all that they import, in a function or not.

Modules are found on the disk and not imported. The search stops at the toolkit, at the standard
library, and at what another distribution installed, which counts by its version.
"""

from __future__ import annotations

import importlib.util
import os
import sys
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from typing import Final, NamedTuple

from codegen.files import GENERATED_HEADER
from evopolicygym._versions.data import files_under
from evopolicygym._versions.digests import file_digest
from evopolicygym._versions.libraries import Library, is_site_folder, library_of
from evopolicygym._versions.mentions import UNKNOWN, Mentions, mentions_of
from evopolicygym._versions.syntax import parse, tree_digest

_TOOLKIT: Final = ("evopolicygym", "codegen")
_SCRIPTS: Final = ("__main__", "__mp_main__")
_STANDARD: Final = Path(os.__file__).parent


class Module(NamedTuple):
    name: str
    file: Path

    @property
    def is_package(self) -> bool:
        return self.file.name.startswith("__init__.")

    @property
    def root(self) -> Path:
        """The folder that it is imported from."""
        return self.file.parents[self.name.count(".") + self.is_package]

    @property
    def relative(self) -> str:
        return self.file.relative_to(self.root).as_posix()

    @property
    def library(self) -> Library | None:
        return library_of(self.root, self.relative)


class _Source(NamedTuple):
    digest: str | None
    """None for generated code, which counts by the schemas that it holds."""
    mentions: Mentions


_loaded: dict[Path, tuple[object, _Source]] = {}


def is_given(name: str) -> bool:
    """Whether the module is the toolkit's or Python's own."""
    top = name.partition(".")[0]
    if top not in sys.stdlib_module_names or top in _SCRIPTS:
        return top in _TOOLKIT
    found = _place(top)[0]  # an author's `code.py` hides Python's
    return not found or (
        found.is_relative_to(_STANDARD.parent) and not any(map(is_site_folder, found.parents))
    )


def is_on_disk(name: str) -> bool:
    """False for a script, a notebook, and a module that was made by hand."""
    return name not in _SCRIPTS and any(each.name == name for each in _chain(name))


def absolute(name: str, package: str) -> str:
    """What a name, which may be relative, means in `package`."""
    level = len(name) - len(name.lstrip("."))
    return f"{package.rsplit('.', level - 1)[0]}.{name[level:]}" if level else name


class Code:
    """Grows by the modules that it is shown, and by what they import."""

    def __init__(self) -> None:
        self.sources: dict[Module, _Source] = {}
        self.libraries: set[Library] = set()
        self.imported: set[str] = set()
        """Every dotted name that is imported, with those of the packages above it."""
        self._own_packages: set[str] = set()
        self._own_libraries: set[Library | None] = set()

    def own(self, name: str) -> None:
        """Count this module's package and distribution by their source, however installed."""
        self._own_packages.add(name.partition(".")[0])
        self._own_libraries.update(each.library for each in _chain(name))

    def is_own(self, name: str) -> bool:
        """Whether the module is the author's: a script, or one that counts by its source."""
        return not (
            is_given(name) or (name not in _SCRIPTS and any(map(self._library, _chain(name))))
        )

    def follow(self, names: Iterable[str], beside: Path | None = None) -> None:
        pending = [(name, beside) for name in names]
        while pending:
            name, beside = pending.pop()
            parts = name.split(".")
            self.imported.update(".".join(parts[: end + 1]) for end in range(len(parts)))
            if not parts[0].isidentifier() or parts[0] in _SCRIPTS or is_given(name):
                continue
            for module in _chain(name, beside):
                if module in self.sources:
                    continue
                if library := self._library(module):
                    self.libraries.add(library)
                    break
                source = self.sources[module] = _source_of(module)
                pending += [(each, module.file.parent) for each in _imports(module, source)]

    def _library(self, module: Module) -> Library | None:
        library = None if module.name.partition(".")[0] in self._own_packages else module.library
        return (
            None
            if library is None or library in self._own_libraries or library.has_benchmarks
            else library
        )


def _source_of(module: Module) -> _Source:
    """A loaded module is read once: editing its file does not change the code that runs."""
    spec = getattr(sys.modules.get(module.name), "__spec__", None)
    if spec and (known := _loaded.get(module.file)) and known[0] is spec:
        return known[1]
    content = module.file.read_bytes() if module.file.suffix == ".py" else None
    if content and content.startswith(GENERATED_HEADER.encode()):
        source = _Source(None, Mentions())
    elif content is not None and (tree := parse(content)):
        source = _Source(tree_digest(tree), mentions_of(tree))
    else:
        source = _Source(file_digest(module.file), Mentions())
    _loaded[module.file] = spec, source
    return source


def _imports(module: Module, source: _Source) -> Iterator[str]:
    package = module.name if module.is_package else module.name.rpartition(".")[0]
    for written in source.mentions.imports:
        if "*" not in (name := absolute(written, package)):
            yield name
        elif name.endswith(".*") and "*" in source.mentions.names:  # from x import *
            yield name[:-2]
            yield from (each for each in _siblings(module) if each.rpartition(".")[0] == name[:-2])
        elif name == UNKNOWN and not package:  # beside a single module lie unrelated ones
            yield from (word for word in source.mentions.words if word.isidentifier())
        else:
            yield name.partition("*")[0].rpartition(".")[0]
            yield from (each for each in _siblings(module) if fnmatchcase(each, name))


def _siblings(module: Module) -> Iterator[str]:
    """The modules that an import by a computed name may mean."""
    top = module.root / module.name.partition(".")[0]
    for file in files_under(top) if top.is_dir() else module.root.glob("*.py"):
        if file.suffix == ".py" and file.stem != "__main__":
            parts = file.relative_to(module.root).with_suffix("").parts
            yield ".".join(parts).removesuffix(".__init__")


def _chain(name: str, beside: Path | None = None) -> Iterator[Module]:
    """What importing `name` runs: each package above it, and then the module."""
    top, *rest = name.split(".")
    file, folders = _place(top)
    if not (file or folders) and beside:  # the code may put its own folder on the path
        file, folders = _look(top, [beside])
    name = top
    for part in [*rest, None]:
        if file:
            yield Module(name, file)
        if part is None or not folders:
            return
        name = f"{name}.{part}"
        file, folders = _look(part, folders)


def _place(top: str) -> tuple[Path | None, list[Path]]:
    """A top-level module's file, and the folders of its submodules."""
    try:
        spec = importlib.util.find_spec(top)
    except (ImportError, ValueError):
        spec = None
    if spec is None:
        return None, []
    file = Path(spec.origin) if spec.has_location and spec.origin else None
    return file, [Path(each) for each in spec.submodule_search_locations or ()]


def _look(name: str, folders: list[Path]) -> tuple[Path | None, list[Path]]:
    for folder in folders:
        if os.path.isfile(file := folder / name / "__init__.py"):
            return file, [file.parent]
        # The source first, since a checkout has no compiled twin of it.
        for suffix in (".py", *EXTENSION_SUFFIXES):
            if os.path.isfile(file := folder / f"{name}{suffix}"):
                return file, []
    return None, [folder / name for folder in folders if os.path.isdir(folder / name)]
