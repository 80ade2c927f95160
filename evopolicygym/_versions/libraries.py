"""The installed libraries that a Benchmark runs on, with their versions.

The metadata is read directly, since `importlib.metadata` takes longer to import than a whole
version may take.
"""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Collection, Iterable, Iterator
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from typing import Final, NamedTuple

_PLUMBING: Final = frozenset(
    [
        "evopolicygym",
        "attrs",
        "cattrs",
        "cloudpickle",
        "jsonschema",
        "msgspec",
        "typing-extensions",
        "pydantic",
        "pytest",
        "setuptools",
        "pip",
        "wheel",
        "packaging",
        "six",
        "tomli",
        "importlib-metadata",
        "importlib-resources",
        "rich",
        "tqdm",
        "click",
        "typer",
        "loguru",
        "absl-py",
        "farama-notifications",
        "pyyaml",
        "ruamel-yaml",
        "filelock",
        "psutil",
        "ray",
    ]
)
"""These decide nothing in an Episode, and differ between the nodes of most clusters."""
_ONLY_IF_IMPORTED: Final = frozenset(
    [
        "pygame",
        "pygame-ce",
        "pillow",
        "matplotlib",
        "imageio",
        "imageio-ffmpeg",
        "moviepy",
        "opencv-python",
        "glfw",
        "opencv-python-headless",
        "pyopengl",
        "pyglet",
        "seaborn",
        "requests",
        "urllib3",
        "certifi",
        "httpx",
        "protobuf",
        "etils",
        "fsspec",
        "jinja2",
        "lxml",
        "pyparsing",
        "pandas",
        "scipy",
        "sympy",
        "networkx",
        "python-dateutil",
        "pytz",
        "tzdata",
    ]
)
"""A simulator needs these to draw, fetch or load. What they need in turn never counts."""
_MAJOR_ONLY: Final = frozenset({"numpy"})
_ENGINES: Final = {
    "mujoco": ("mujoco",),
    "box2d": ("box2d", "box2d-py"),
    "phys2d": ("jax",),
    "tabular": ("jax",),
}
"""What each family in `gymnasium.envs` imports once one of its environments is made."""
_MAKERS: Final = ("make", "make_vec", "GymnasiumEnvironment", "DerivedEnvironment")
_REQUIREMENT: Final = re.compile(r"^Requires-Dist: *([\w.-]+)[^;\n]*(;.*)?$", re.MULTILINE)


class Library(NamedTuple):
    folder: Path
    """Its `.dist-info` or `.egg-info`."""

    @property
    def name(self) -> str:
        return _normal(self.folder.stem.partition("-")[0])

    @property
    def has_benchmarks(self) -> bool:
        return "[evopolicygym.benchmarks]" in self.read("entry_points.txt")

    @property
    def metadata(self) -> str:
        return (self.read("METADATA") or self.read("PKG-INFO")).partition("\n\n")[0]

    @property
    def version(self) -> str:
        """Without a build's label, such as `+cpu`. An install from Git has its commit."""
        stated = re.search(r"^Version: *([^+\s]+)", self.metadata, re.MULTILINE)
        version = stated[1] if stated else "unknown"
        if self.name in _MAJOR_ONLY:
            return version.partition(".")[0]
        commit = json.loads(self.read("direct_url.json") or "{}").get("vcs_info", {})
        return f"{version}+{commit['commit_id'][:12]}" if commit else version

    def read(self, name: str) -> str:
        try:
            return (self.folder / name).read_text("utf-8", "replace")
        except OSError:
            return ""


def is_site_folder(folder: Path) -> bool:
    return folder.name in ("site-packages", "dist-packages")


def library_of(root: Path, relative: str) -> Library | None:
    """The distribution that an installer put `relative` into `root` for, if one did."""
    return _owner(root, relative, root.stat().st_mtime_ns)


@lru_cache(1024)
def _owner(root: Path, relative: str, changed: int) -> Library | None:
    top = relative.partition("/")[0].partition(".")[0]
    for library in sorted(_libraries_in(root), key=lambda each: _normal(top) not in each.name):
        if f"\n{relative}," in f"\n{library.read('RECORD')}":
            return library
        is_unlisted = is_site_folder(root) and not (library.folder / "RECORD").exists()
        if is_unlisted and top in (library.read("top_level.txt").split() or [library.name]):
            return library
    return None


def library_versions(
    imported: Iterable[Library], modules: Collection[str], words: Collection[str], names: set[str]
) -> dict[str, str]:
    """The version of each library that counts. The other arguments are what the code mentions."""
    pending = [each for each in imported if each.name not in _PLUMBING]
    if not pending and "evopolicygym.authoring.gymnasium" not in modules:
        return {}
    installed = {
        each.name: each for entry in reversed(sys.path) for each in _libraries_in(Path(entry))
    }
    wanted = {name for each in pending for name in _needs(each)}
    if "gymnasium" in modules or "evopolicygym.authoring.gymnasium" in modules:
        families = {name for name in _ENGINES if f"gymnasium.envs.{name}" in modules}
        families |= _gymnasium_families(words)
        # An id that is nowhere in the code, and that no other library registers, may be any.
        if not families and "gymnasium" not in wanted and not names.isdisjoint(_MAKERS):
            families = set(_ENGINES)
        wanted |= {"gymnasium", *(name for each in families for name in _ENGINES.get(each, ()))}
    pending += [installed[name] for name in wanted if name in installed]
    versions: dict[str, str] = {}
    while pending:
        if (library := pending.pop()).name not in versions:
            versions[library.name] = library.version
            pending += [installed[name] for name in _needs(library) if name in installed]
    return versions


def _needs(library: Library) -> Iterator[str]:
    """What it needs everywhere: one with a marker depends on the Python version or on an extra."""
    if library.name not in _ONLY_IF_IMPORTED and library.name != "torch":
        for name, marker in _REQUIREMENT.findall(library.metadata):
            if not marker and _normal(name) not in _PLUMBING | _ONLY_IF_IMPORTED:
                yield _normal(name)


def _gymnasium_families(words: Collection[str]) -> set[str]:
    """Only Gymnasium's own ids are looked at: which others there are depends on past imports."""
    import gymnasium

    stems = {re.sub(r"-v[\d*]+$", "", word) for word in words}
    patterns = [stem for stem in stems if "*" in stem and re.match(r"[A-Z]\w\w", stem)]
    return {
        spec.entry_point.split(".")[2]
        for name, spec in gymnasium.registry.items()
        if isinstance(spec.entry_point, str) and spec.entry_point.startswith("gymnasium.envs.")
        if (stem := name.rpartition("-v")[0]) in stems
        or any(fnmatchcase(stem, pattern) for pattern in patterns)
    }


def _libraries_in(folder: Path) -> list[Library]:
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        return []
    return [Library(folder / name) for name in names if name.endswith((".dist-info", ".egg-info"))]


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
