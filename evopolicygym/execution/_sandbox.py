"""A Policy's confinement: prepared once in the template, entered by each Episode's process."""

from __future__ import annotations

import os
import resource
import sys
from collections.abc import Iterator

from evopolicygym.execution import landlock, linux, seccomp
from evopolicygym.execution._setup import Setup
from evopolicygym.execution._system_calls import allowed_calls
from evopolicygym.execution.installation import installed_paths, is_installed, packages_in

_MAX_FILE_BYTES = 2**30
_MAX_OPEN_FILES = 256


class Sandbox:
    """Reading is one Landlock layer, built once. Writing is another, for a new scratch folder."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._scratch = setup.scratch
        self._filter = seccomp.compile_filter(os.uname().machine, allowed_calls(os.uname().machine))
        self._reading = landlock.Ruleset(
            landlock.READ | landlock.EXECUTE | landlock.REFER,
            abi=setup.landlock_abi,
            deny_tcp=True,
            isolate=True,
        )
        self._reading.allow(setup.root, landlock.READ | landlock.REFER)
        for path in (*installed_paths(), *_relink_search_path(setup)):
            self._reading.allow(path, landlock.READ)
        linux.drop_privileges()
        _limit(resource.RLIMIT_FSIZE, _MAX_FILE_BYTES)
        _limit(resource.RLIMIT_NOFILE, _MAX_OPEN_FILES)

    def enter(self) -> None:
        """Confine this process, which must have one thread."""
        writing = landlock.Ruleset(
            landlock.EVERYTHING & ~landlock.READ, abi=self._setup.landlock_abi
        )
        writing.allow(self._scratch, landlock.WRITE)
        writing.allow(os.devnull, landlock.WRITE)
        self._reading.enforce()
        writing.enforce()
        _limit(resource.RLIMIT_AS, self._setup.memory_limit_bytes)
        seccomp.install(self._filter)


def _limit(kind: int, most: int) -> None:
    ceiling = resource.getrlimit(kind)[1]
    if ceiling != resource.RLIM_INFINITY:
        most = min(most, ceiling)
    resource.setrlimit(kind, (most, most))


def _relink_search_path(setup: Setup) -> Iterator[str]:
    """Replace each checkout on `sys.path` by a folder of links to its packages, and yield those.

    Importing lists the folder that holds a package, and Landlock could allow that only together
    with listing everything below it.
    """
    search_path = []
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
        folder = os.path.join(setup.links, str(number))
        for name, target in targets.items():
            link = os.path.join(folder, name)
            os.makedirs(os.path.dirname(link), exist_ok=True)
            os.symlink(target, link)
            yield target
        if targets:
            search_path.append(folder)
    sys.path[:] = search_path
