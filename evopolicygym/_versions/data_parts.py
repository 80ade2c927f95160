"""The parts of a version that stand for data files."""

from __future__ import annotations

import os
import sys
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Final

from evopolicygym._records import BenchmarkSpec
from evopolicygym._versions.data import OUTPUT_NAME, files_under, named_files
from evopolicygym._versions.digests import file_digest
from evopolicygym._versions.mentions import Mentions
from evopolicygym._versions.modules import Code
from evopolicygym._versions.objects import Objects
from evopolicygym._versions.syntax import short_digest

_MOST_FILES_NAMED: Final = 64


def named_data(code: Code, given: Mentions, *, is_script: bool) -> dict[str, str]:
    """Each package is searched with what its own modules mention, and with the `given` values."""
    places: defaultdict[tuple[Path, str], tuple[set[Path], Mentions]]
    places = defaultdict(lambda: (set(), Mentions()))
    for module, source in code.sources.items():
        in_package = module.is_package or "." in module.name
        folders, mentions = places[module.root, module.name.partition(".")[0] if in_package else ""]
        folders.add(module.file.parent)
        mentions.add(source.mentions)
    if is_script:
        script = getattr(sys.modules["__main__"], "__file__", None)
        folder = Path(os.path.abspath(script)).parent if script else Path.cwd()
        places[folder, ""][0].add(folder)
    modules = {module.file for module in code.sources}
    found: dict[str, Path] = {}
    for (root, package), (folders, mentions) in places.items():
        mentions.add(given)
        for file in set(named_files(folders, mentions, is_package=bool(package))) - modules:
            is_near = file.is_relative_to(root)
            found[file.relative_to(root).as_posix() if is_near else _from_afar(file, root)] = file
    return _by_folder({name: file_digest(file) for name, file in found.items()})


def _from_afar(file: Path, root: Path) -> str:
    """A name for a file outside the code's folder, without the path that the two share."""
    return file.relative_to(os.path.commonpath([file, root])).as_posix()


def _by_folder(digests: Mapping[str, str]) -> dict[str, str]:
    """Every record holds the parts, so many files become one part for each top folder."""
    groups: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    for name, digest in sorted(digests.items()):
        name = os.fsencode(name).decode(errors="backslashreplace")
        groups["/".join(name.split("/")[:-1][:2])].append((name, digest))
    parts = {}
    for folder, files in groups.items():
        if len(files) > _MOST_FILES_NAMED:
            parts[f"file {folder or '.'}/"] = short_digest(ascii(files))
        else:
            parts |= {f"file {name}": digest for name, digest in files}
    return parts


def given_data(objects: Objects, mentions: Mentions, spec: BenchmarkSpec) -> dict[str, str]:
    """The content at each path that the Benchmark was given, wherever that is."""
    for name, value in spec.environment_parameters.items():
        objects.digest(value, name)
    contents: defaultdict[str, list[object]] = defaultdict(list)
    for holder, path in dict.fromkeys(objects.paths):
        if not (OUTPUT_NAME.search(holder) or mentions.is_output(holder.rpartition(".")[2])):
            files = [(f.relative_to(path).as_posix(), file_digest(f)) for f in files_under(path)]
            contents[holder.strip("_.")] += sorted(files)
    return {f"data {name}": short_digest(ascii(each)) for name, each in contents.items() if each}
