"""What belongs to this Python installation, and so may be read by confined code."""

from __future__ import annotations

import os
import sys
from collections.abc import Collection, Container, Iterable, Iterator
from importlib.machinery import all_suffixes

_SYSTEM = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/nix/store"),
    *("/etc/ld.so.cache", "/usr/share/zoneinfo"),
    *("/dev/null", "/dev/zero", "/dev/urandom"),
    *("/proc/cpuinfo", "/sys/devices/system/cpu"),  # numeric libraries choose kernels by these
)


def is_site_directory(entry: str) -> bool:
    """Whether a `sys.path` entry is one that installers own, and so holds packages only."""
    return os.path.basename(entry) in ("site-packages", "dist-packages")


def is_installed(entry: str) -> bool:
    """Whether a `sys.path` entry is part of the installation, unlike, say, a checkout."""
    return is_site_directory(entry) or os.path.basename(entry) == "lib-dynload" or entry == _STDLIB


_STDLIB = os.path.dirname(os.__file__)


def installed_paths() -> Iterator[str]:
    """The interpreter's libraries, the system's, and the packages that installers put in place."""
    yield from _SYSTEM
    # Not the prefix itself: it may be a home folder or, for a virtual environment, a checkout.
    yield os.path.join(sys.base_prefix, "lib")
    yield os.path.join(sys.base_prefix, sys.platlibdir)
    for entry in filter(is_installed, sys.path):
        yield entry
        yield from (item.path for item in _list(entry) if item.is_symlink())
    yield from editable_targets()


def editable_targets(finder: str = "__editable__") -> Iterator[str]:
    """The folders and files that setuptools' finders of this name map editable packages to."""
    for name, module in list(sys.modules.items()):
        if name.startswith(finder):
            yield from (
                target if os.path.isdir(target) else f"{target.removesuffix('.py')}.py"
                for target in getattr(module, "MAPPING", {}).values()
            )


def packages_in(entry: str, namespaces: Container[str] = ()) -> Iterator[str]:
    """The packages, modules and package metadata in a folder, as paths relative to it.

    A folder without `__init__.py` is usually data. If it is named in `namespaces`, the packages
    and modules directly in it are listed; it is never listed whole.
    """
    suffixes = tuple(all_suffixes())
    for item in _list(entry):
        stem = item.name.partition(".")[0]
        if item.name.endswith((".dist-info", ".egg-info")):
            yield item.name
        elif not stem.isidentifier():
            continue
        elif not os.path.isdir(item.path):
            if item.name.endswith(suffixes):
                yield item.name
        elif item.name == stem and os.path.isfile(f"{item.path}/__init__.py"):
            yield item.name
        elif item.name in namespaces:
            yield from (os.path.join(item.name, inner) for inner in packages_in(item.path))


def is_within(path: str, folders: Container[str]) -> bool:
    """Whether an absolute path is one of `folders` or beneath one."""
    return any(each in folders for each in _lineage(path))


def carve(paths: Iterable[str], hidden: Collection[str]) -> tuple[list[str], list[str]]:
    """Cut the real paths `hidden` out of `paths`: what is left, and the folders that were cut.

    Landlock can only grant, so a folder with a secret in it gives way to its other entries.
    """
    secrets = set(hidden)
    holders = {each for path in hidden for each in _lineage(path)}
    pending = [p for p in dict.fromkeys(map(os.path.realpath, paths)) if not is_within(p, secrets)]
    whole: dict[str, None] = {}
    cut: dict[str, None] = {}
    for path in pending:  # which grows
        if path not in holders:
            whole[path] = None
        elif path not in secrets and path not in cut:
            cut[path] = None
            pending += [item.path for item in _list(path) if not item.is_symlink()]
    return list(whole), list(cut)


def _lineage(path: str) -> Iterator[str]:
    while path:
        yield path
        path = path.rpartition(os.sep)[0]


def _list(folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []
