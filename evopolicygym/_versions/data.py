"""The data files of a Benchmark: those that its code names, by a name, a folder or a pattern.

Going by names keeps out what merely lies beside the code, and so a checkout agrees with its wheel.
"""

from __future__ import annotations

import contextlib
import os
import re
import sys
import tempfile
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Final

from codegen.files import GENERATED_HEADER
from evopolicygym._versions.libraries import is_site_folder
from evopolicygym._versions.mentions import UNKNOWN, Mentions

OUTPUT_NAME: Final = re.compile(
    r"(^|[_.-])(out|outputs?|logs?|cache|tmp|temp|runs|results|wandb)([_.-]|$)", re.IGNORECASE
)
_NEVER: Final = re.compile(
    r"\..*|__pycache__|.*\.(py[cio]|log|bak|orig|swp|egg-info|dist-info|ipynb)|.*(~|-wal|-shm|-journal)"
    r"|(?i:readme|licen[cs]e|changelog|notice)(\.\w+)?|py\.typed|pyproject\.toml|Thumbs\.db"
)
_TESTS: Final = re.compile(r"tests|test_.*\.py|.*_test\.py|conftest\.py")
_OUTPUTS: Final = re.compile(r"(outputs?|logs|runs|results|wandb)(\.\w+)?")
_OURS: Final = re.compile(
    rb'"trajectory_id"|"schema_version": ?"ATIF|"program_digest"|EvoPolicyGym report</title>'
)
_STORE_SIGNATURE: Final = b"EPGt"
_SYSTEM: Final = re.compile(
    r"/(proc|sys|dev|etc|bin|usr/bin)(/.*)?|/*(?<=/)(usr|var|lib|opt|home)?/*"
)
_REFERENCE: Final = re.compile(r'[\w./-]+\.\w+|(?<=dir=")[\w./-]+')
_LARGEST_INDEX: Final = 2**18
_LEVELS_UP: Final = 3


def named_files(
    folders: Collection[Path], mentions: Mentions, *, is_package: bool
) -> Iterator[Path]:
    """The data that code in `folders` names. A file may come more than once."""
    paths = {each for each in mentions.paths if not mentions.is_output(each)}
    words = {each for each in mentions.words if "*" not in each and not mentions.is_output(each)}
    # In a package, or where a path is computed, any word may be the name of a file or a folder.
    is_open = is_package or UNKNOWN in paths
    names = {
        each for each in words if ("." in each or "/" in each or is_open) and not _is_aside(each)
    }
    names |= {each.partition("*")[0].rpartition("/")[0] for each in paths if "*" in each}
    exact = {each for each in paths if "*" not in each}
    for folder in folders:
        present = set(_list(folder)) | {".."}
        for name in names | exact:
            if name.removeprefix("./").partition("/")[0] in present and name.strip("./"):
                yield from _named(folder / name)
        for pattern in paths - exact - {UNKNOWN}:
            yield from _matching(folder, pattern)
        if ".." in exact:
            yield from _above(folder, {name for name in exact if name.strip("./")} - present)
    for word in {each for each in words if os.path.isabs(each)} | (mentions.whole_paths & exact):
        if os.path.exists(word) and not is_system(word):
            is_folder = word in exact and not (
                is_workplace(word) or OUTPUT_NAME.search(word.rpartition("/")[2])
            )
            if is_folder or os.path.isfile(word):
                yield from _named(Path(os.path.abspath(word)))


def is_system(path: str) -> bool:
    """Such a path in a Benchmark is a text in a task, or a question about the machine."""
    return _SYSTEM.fullmatch(path) is not None


def is_workplace(path: str) -> bool:
    """A folder that holds all sorts of things, such as the current one, is nobody's data."""
    script = os.path.abspath(getattr(sys.modules["__main__"], "__file__", None) or "")
    places = (script, os.getcwd(), os.path.expanduser("~"), tempfile.gettempdir(), sys.prefix)
    return any(Path(place).is_relative_to(os.path.abspath(path)) for place in places)


def files_under(path: Path) -> Iterator[Path]:
    """The file itself, or those of a folder, without what is known to be no data."""
    pending, seen = [path], set()
    while pending:
        each = pending.pop()
        if _NEVER.fullmatch(each.name):
            continue
        if os.path.isfile(each):
            if not _is_ours(each):
                yield each
        elif (real := os.path.realpath(each)) not in seen and not _is_foreign(each):
            seen.add(real)
            pending += [each / name for name in _list(each) if not _is_aside(name)]


def _named(path: Path) -> Iterator[Path]:
    """What is at the path, and the files that it lists, as a model lists its meshes."""
    pending, seen = [Path(os.path.normpath(path))], set()
    while pending:
        if (each := pending.pop()) in seen or (each.suffix == ".py" and each != path):
            continue
        seen.add(each)
        for file in files_under(each):
            # The modules of a package count when they are imported.
            if file == each or file.suffix != ".py" or not (each / "__init__.py").exists():
                yield file
            if file == each:
                pending += _references(file)


def _references(file: Path) -> Iterator[Path]:
    if file.suffix != ".py" and file.stat().st_size <= _LARGEST_INDEX:
        for name in set(_REFERENCE.findall(file.read_text("utf-8", "replace"))):
            if name.strip("./") and not os.path.isabs(name) and os.path.exists(file.parent / name):
                yield Path(os.path.normpath(file.parent / name))


def _matching(folder: Path, pattern: str) -> Iterator[Path]:
    first, _, rest = pattern.partition("/")
    if is_site_folder(folder) or not re.search(r"[\w?]", pattern):
        return
    for name in _list(folder):
        path = folder / name
        if _is_aside(name) or _NEVER.fullmatch(name) or path.suffix == ".py":
            continue
        if first == "**" and os.path.isdir(path) and not path.is_symlink():
            yield from () if _is_foreign(path) else _matching(path, pattern)
        elif first == "**" or not fnmatchcase(name, first):
            continue
        elif rest and not _is_foreign(path):
            yield from _matching(path, rest)
        elif not rest:
            yield from _named(path)
    if first == "**":
        yield from _matching(folder, rest)


def _above(folder: Path, names: Collection[str]) -> Iterator[Path]:
    """Data at the top of a checkout, as in `Path(__file__).parents[2] / "data"`."""
    for parent in folder.parents[:_LEVELS_UP]:
        if (folder / "pyproject.toml").exists() or is_site_folder(parent):
            return
        folder = parent
        for name in names:
            if not os.path.isabs(name) and os.path.exists(parent / name):
                yield from _named(parent / name)


def _is_aside(name: str) -> bool:
    """Tests and outputs, which count only where the code names them as a path."""
    return bool(_TESTS.fullmatch(name) or _OUTPUTS.fullmatch(name))


def _is_foreign(folder: Path) -> bool:
    """Whether the folder is a Program, the record of a Run, or a virtual environment."""
    with contextlib.suppress(OSError):
        if b"make_policy" in (folder / "policy.py").read_bytes():
            return True
    return any(os.path.exists(folder / name) for name in ("ledger.jsonl", "pyvenv.cfg"))


def _is_ours(file: Path) -> bool:
    """Whether the toolkit wrote the file: a store, an export, a report or generated code."""
    if os.path.exists(f"{file}-wal"):
        import sqlite3

        # Closing a file that SQLite has open would drop this process's locks on it.
        with contextlib.suppress(sqlite3.Error), contextlib.closing(sqlite3.connect(file)) as open_:
            [(signature,)] = open_.execute("PRAGMA application_id")
            return bool(signature == int.from_bytes(_STORE_SIGNATURE))
    with file.open("rb") as content:
        start = content.read(1024)
        if start.startswith(b"PAR1"):  # its metadata is at the end
            content.seek(max(file.stat().st_size - 2**16, 0))
            return b"evopolicygym.format_version" in content.read()
    return (
        start[68:72] == _STORE_SIGNATURE
        or start.startswith(GENERATED_HEADER.encode())
        or (file.suffix in (".json", ".jsonl", ".html") and _OURS.search(start) is not None)
    )


def _list(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []
