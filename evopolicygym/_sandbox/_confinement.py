"""A Policy's confinement: prepared once in the template, entered by each Episode's process."""

from __future__ import annotations

import os
import resource
import sys
from collections.abc import Iterator

from evopolicygym._sandbox import landlock, linux, seccomp
from evopolicygym._sandbox._setup import Setup
from evopolicygym._sandbox._system_calls import episode_rules, template_rules
from evopolicygym._sandbox.installation import (
    carve,
    installed_paths,
    is_installed,
    is_within,
    packages_in,
)

_LIMITS = {resource.RLIMIT_FSIZE: 2**30, resource.RLIMIT_NOFILE: 256}
_OWN_MAP = "/proc/self/maps"
_MACHINE = os.uname().machine


def writing_ruleset(scratch: str, abi: int) -> landlock.Ruleset:
    """The Landlock layer that the Host makes for each Episode's new scratch folder."""
    ruleset = landlock.Ruleset(landlock.EVERYTHING & ~landlock.READ, abi=abi)
    ruleset.allow(scratch, landlock.WRITE)
    ruleset.allow(os.devnull, landlock.WRITE)
    return ruleset


class Sandbox:
    """The template's part: the layer for reading, the filters and the limits."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        wanted = [*installed_paths(), *_relink_search_path(setup)]
        self._readable, self._listable = carve(wanted, setup.hidden)
        self._ruleset = self._reading_ruleset().descriptor
        # scikit-learn finds its thread pools in the process's memory map, and fails without it.
        self._shows_own_map = "sklearn" in setup.preload or "threadpoolctl" in setup.imports
        self._enforce = landlock.enforcement(self._ruleset)
        self._memory = _limit(resource.RLIMIT_AS, setup.memory_limit_bytes)
        self._filter = seccomp.Filter(_MACHINE, episode_rules(_MACHINE), allow_others=True)

    def restrict_template(self) -> None:
        """Apply what the template can live with, for its children to inherit."""
        linux.drop_privileges()
        for kind, most in _LIMITS.items():
            resource.setrlimit(kind, _limit(kind, most))
        seccomp.Filter(_MACHINE, template_rules(_MACHINE)).install()

    def enter(self, writing: int) -> None:
        """Confine this child, which has one thread. `writing` is its `writing_ruleset`."""
        if self._shows_own_map:  # its path differs for each child, so the layer is built anew
            os.open(
                _OWN_MAP, landlock.O_PATH
            )  # kept open, or the kernel may forget the rule's inode
            own = self._reading_ruleset(_OWN_MAP)
            os.dup2(own.descriptor, self._ruleset)
            own.close()
        self._enforce()
        os.dup2(writing, self._ruleset)
        self._enforce()
        os.close(self._ruleset)
        resource.setrlimit(resource.RLIMIT_AS, self._memory)
        self._filter.install()

    def _reading_ruleset(self, *more: str) -> landlock.Ruleset:
        ruleset = landlock.Ruleset(
            landlock.READ | landlock.EXECUTE | landlock.REFER,
            abi=self._setup.landlock_abi,
            deny_tcp=True,
            isolate=True,
        )
        ruleset.allow(self._setup.root, landlock.READ | landlock.REFER)
        for path in (*self._readable, *more):
            ruleset.allow(path, landlock.READ)
        for path in self._listable:
            ruleset.allow(path, landlock.READ_DIR)
        return ruleset


def _limit(kind: int, most: int) -> tuple[int, int]:
    ceiling = resource.getrlimit(kind)[1]
    if ceiling != resource.RLIM_INFINITY:
        most = min(most, ceiling)
    return most, most


def _relink_search_path(setup: Setup) -> Iterator[str]:
    """Replace each checkout on `sys.path` by a folder of links to its packages, and yield those.

    Importing lists the folder that holds a package, and Landlock could allow that only together
    with listing everything below it.
    """
    search_path, hidden = [], set(setup.hidden)
    if setup.stand_ins:
        search_path.append(os.path.join(setup.links, "public"))
    for name, source in setup.stand_ins.items():
        os.makedirs(os.path.dirname(path := os.path.join(search_path[0], name)), exist_ok=True)
        with open(path, "wb") as file:
            file.write(source)
    for number, entry in enumerate([*sys.path, None]):
        if entry is None:
            targets = {os.path.basename(path): path for path in setup.packages}
        elif is_installed(entry) or os.path.isfile(entry):  # a file is a zip archive
            search_path.append(entry)
            yield entry
            continue
        else:
            targets = {
                name: os.path.join(entry, name) for name in packages_in(entry, setup.imports)
            }
        targets = {n: t for n, t in targets.items() if not is_within(os.path.realpath(t), hidden)}
        folder = os.path.join(setup.links, str(number))
        for name, target in targets.items():
            link = os.path.join(folder, name)
            os.makedirs(os.path.dirname(link), exist_ok=True)
            os.symlink(target, link)
            yield target
        if targets:
            search_path.append(folder)
    sys.path[:] = search_path
