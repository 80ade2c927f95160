"""Decide which files a confined agent may read and write.

It may read what programs need in order to run, and nothing else of its user's. Secrets that lie
inside such a place are cut out of it.
"""

from __future__ import annotations

import ctypes
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from evopolicygym._records.runs import AgentInvocation
from evopolicygym._sandbox.agent_confinement import Access
from evopolicygym._sandbox.hiding import hidden_paths
from evopolicygym._sandbox.installation import carve, installed_paths, is_installed, packages_in
from evopolicygym.agents import CERTIFICATE_VARIABLES
from evopolicygym.benchmark import Benchmark
from evopolicygym.errors import RunSetupError
from evopolicygym.run._layout import Layout

_SYSTEM = ("/bin", "/sbin", "/usr", "/etc", "/opt", "/snap", "/proc", "/sys", "/etc/resolv.conf")
_DEVICES = (
    *("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"),
    *("/dev/tty", "/dev/ptmx", "/dev/pts"),  # agents run their commands in pseudo-terminals
)
_PATH_VARIABLES = (*CERTIFICATE_VARIABLES, "LD_LIBRARY_PATH")
_BESIDE_BIN = ("lib", "lib64", "libexec", "pyvenv.cfg")
_MOST_LINKS = 40


def host_secrets(benchmark: Benchmark, record: Path, trajectories: Path | None) -> list[Path]:
    """The record, the trajectories, and all that is hidden from a Policy."""
    secrets = [record, *map(Path, hidden_paths(benchmark))]
    if trajectories:
        from evopolicygym.trajectory import store_files

        secrets += store_files(trajectories)
    return [_real(path) for path in secrets]


def hide_seed(seed: int) -> None:
    """Blank this process's command line if it has the seed, for every process can read it."""
    if sys.platform != "linux":
        return
    line = os.fsdecode(Path("/proc/self/cmdline").read_bytes()).replace("_", "")
    if seed in map(int, re.findall(r"\d{1,100}", line)):
        status = Path("/proc/self/stat").read_bytes()
        first, end = map(int, status.rpartition(b")")[2].split()[45:47])
        ctypes.memmove(first, b"evopolicygym run".ljust(end - first, b"\0"), end - first - 1)


def checkouts(command: Sequence[str]) -> list[str]:
    """The folders that Python imports from and that may hold much besides packages."""
    scripts = [word for word in _named_files(command) if word.endswith(".py")]
    entries = [*map(os.path.dirname, scripts), *map(os.path.abspath, sys.path)]
    return [entry for entry in dict.fromkeys(entries) if not is_installed(entry)]


def link_packages(folders: Iterable[str], links: Path) -> Iterator[str]:
    """Fill one folder with links to the packages of these, which the agent may not even list."""
    for folder in folders:
        for name in packages_in(folder):
            with suppress(FileExistsError):
                (links / name).symlink_to(Path(folder, name))
                yield os.path.join(folder, name)


def check_settings(invocation: AgentInvocation, secrets: Iterable[Path]) -> None:
    for path in invocation.settings_paths:
        for secret in secrets:
            if secret.is_relative_to(_real(path)) or _real(path).is_relative_to(secret):
                raise RunSetupError(
                    f"the agent may write to {path}, which overlaps {secret}; keep them apart"
                )


def plan_access(
    invocation: AgentInvocation,
    environment: Mapping[str, str],
    layout: Layout,
    secrets: Sequence[Path],
    packages: Iterable[str],
) -> Access:
    search_path = environment["PATH"]
    wanted = [*_SYSTEM, *installed_paths(), *packages]
    for variable in _PATH_VARIABLES:
        wanted += filter(os.path.isabs, environment.get(variable, "").split(os.pathsep))
    for folder in filter(os.path.isabs, search_path.split(os.pathsep)):
        wanted += [folder, *_libraries(Path(folder))]
    executable = invocation.command[0]
    for program in (sys.executable, executable, *_interpreters(executable, search_path)):
        wanted += _installation(Path(program), secrets)

    readable, cut = carve(map(str, map(_real, wanted)), set(map(str, secrets)))
    # What the caller names is meant, even if it is the Host's script. The record never is.
    for path in map(_real, (*_named_files(invocation.command), *invocation.readable_paths)):
        hidden = [layout.root, *(each for each in secrets if not path.is_relative_to(each))]
        whole, parts = carve([str(path)], set(map(str, hidden)))
        readable, cut = readable + whole, cut + parts
    return Access(
        readable=[*readable, str(layout.commands), str(layout.packages)],
        # The right to list reaches all the way down.
        listable=[folder for folder in cut if not layout.root.is_relative_to(folder)],
        writable=[
            *(str(layout.workspace), str(layout.scratch), str(layout.home), *_DEVICES),
            *(str(_real(path)) for path in invocation.settings_paths),
        ],
    )


def _real(path: str | Path) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))


def _named_files(command: Sequence[str]) -> list[str]:
    return [word for word in command if os.path.isabs(word) and os.path.isfile(word)]


def _libraries(folder: Path) -> list[str]:
    """Not the whole prefix of a `bin`: it may be a home folder, or hold credentials."""
    return [str(folder.with_name(name)) for name in _BESIDE_BIN] if folder.name == "bin" else []


def _interpreters(program: str, search_path: str) -> Iterator[str]:
    with suppress(OSError), open(program, "rb") as file:
        line = file.readline(256)
        for word in line[2:].split() if line.startswith(b"#!") else ():
            if b"\0" not in word and (found := shutil.which(os.fsdecode(word), path=search_path)):
                yield found


def _installation(program: Path, secrets: Sequence[Path]) -> Iterator[str]:
    """A program with what it was installed with, wherever each link to it leads."""
    private = [*secrets, *map(_real, ("~", ".", tempfile.gettempdir()))]
    for _ in range(_MOST_LINKS):
        folder = _real(program.parent)
        if "node_modules" in folder.parts:
            yield os.path.join(*folder.parts[: folder.parts.index("node_modules") + 1])
        elif not any(place.is_relative_to(folder) for place in private):
            yield from (str(folder), *_libraries(folder))
        if not program.is_symlink():
            yield str(program)
            return
        program = folder / program.readlink()
