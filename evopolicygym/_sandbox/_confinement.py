"""A Policy's confinement: prepared once in the template, entered by each Episode's process."""

from __future__ import annotations

import os
import resource
import sys
from collections.abc import Callable, Iterator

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

_MOST_OPEN_FILES = 256
_OWN_MAP = "/proc/self/maps"
_MACHINE = os.uname().machine


def writing_ruleset(scratch: str, abi: int) -> landlock.Ruleset:
    """The Landlock layer that the Host makes for each Episode's new scratch folder."""
    ruleset = landlock.Ruleset(landlock.EVERYTHING & ~landlock.READ, abi=abi, isolate=True)
    ruleset.allow(scratch, landlock.WRITE)
    ruleset.allow(os.devnull, landlock.WRITE)
    return ruleset


class Sandbox:
    """The template's part: the layer for reading, the filters and the limits."""

    def __init__(self, setup: Setup) -> None:
        """Applies the limits and the wider filter to the template, for its children to inherit."""
        self._setup = setup
        wanted = [*installed_paths(), *_relink_search_path(setup)]
        self._readable, self._listable = carve(wanted, setup.hidden)
        # scikit-learn finds its thread pools in the process's memory map, and fails without it.
        self._shows_own_map = "sklearn" in setup.preload or "threadpoolctl" in setup.imports
        self._ruleset = self._reading_ruleset().descriptor
        self._inherits_reading = False
        self._enforce = landlock.enforcement(self._ruleset)
        self._filter = seccomp.Filter(_MACHINE, episode_rules(_MACHINE), allow_others=True)
        linux.drop_privileges()
        for kind, most in (
            (resource.RLIMIT_AS, setup.memory_limit_bytes),
            (resource.RLIMIT_FSIZE, setup.scratch_limit_bytes),
            (resource.RLIMIT_NOFILE, _MOST_OPEN_FILES),
        ):
            resource.setrlimit(kind, _limit(kind, most))
        seccomp.Filter(_MACHINE, template_rules(_MACHINE)).install()

    def run_as_policy(self, job: Callable[[], None]) -> None:
        """Run `job` in the template, under all that `enter` applies."""

        def confined() -> None:
            writing = writing_ruleset(self._setup.scratch, self._setup.landlock_abi)
            self._enforce_reading()
            writing.enforce()
            self._filter.install()
            job()

        linux.run_in_stand_in(confined)

    def finish_template(self) -> None:
        """Apply the layer for reading once for all children, where the template can live with it."""
        self._shows_own_map = self._shows_own_map or "threadpoolctl" in sys.modules
        # Under ABI 1 it could no longer move the folders that it removes.
        if self._setup.landlock_abi > 1 and not self._shows_own_map:
            self._enforce()
            self._inherits_reading = True

    def enter(self, writing: int) -> None:
        """Confine this child, which has one thread. `writing` is its `writing_ruleset`."""
        if not self._inherits_reading:
            if self._shows_own_map:  # kept open, or the kernel may forget the rule's inode
                os.open(_OWN_MAP, landlock.O_PATH)
            self._enforce_reading()
        os.dup2(writing, self._ruleset)
        self._enforce()
        os.close(self._ruleset)
        self._filter.install()

    def _enforce_reading(self) -> None:
        if self._shows_own_map:  # its path differs for each child, so the layer is built anew
            self._reading_ruleset(_OWN_MAP).enforce()
        else:
            self._enforce()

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
