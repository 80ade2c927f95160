"""Import a Program's libraries in the template, each as confined as a Policy is.

A library is fit for this if every fork then finds it as if it had just been imported there. One
that is not ends the template, with its name in `Setup.importing`. The Host then starts another
without it, and each Episode imports it for itself.
"""

from __future__ import annotations

import os
import signal
import stat
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from itertools import groupby

from evopolicygym._base.scheduling import other_threads
from evopolicygym._sandbox._confinement import Sandbox
from evopolicygym._sandbox._seeding import SEEDED, Seeding
from evopolicygym._sandbox._setup import Setup
from evopolicygym._sandbox._warming import WARM_UPS


class Unfit(Exception):
    """Says what a library does that forks could not share."""


def preload(setup: Setup, sandbox: Sandbox | None, seeding: Seeding) -> None:
    """Import `setup.preload`, with the working folder and the scratch folder of an Episode."""
    if setup.spawn:  # this is an Episode's own process
        for name in setup.preload:
            with suppress(Exception):  # the Program's own import will say what is wrong
                if name.partition(".")[0] not in setup.imports:
                    _import(name)
        return
    os.chdir(setup.program)
    shared = _shared_state()
    with open(setup.importing, "wb", buffering=0) as progress:
        shared.add(f"descriptor {progress.fileno()}")

        def attempt(names: list[str]) -> None:
            for name in names:
                progress.write(f"{name}\n".encode())
                _import(name)
            progress.write(f"{names[0].partition('.')[0]}\n".encode())

        for _, names in groupby(setup.preload, lambda name: name.partition(".")[0]):
            job: Callable[[], None] = partial(attempt, list(names))
            try:
                sandbox.run_as_policy(job) if sandbox else job()
            finally:
                with open(setup.seeded, "w") as file:
                    file.write(" ".join(name for name in SEEDED if name in sys.modules))
            if left := _shared_state() - shared:
                raise Unfit(", ".join(sorted(left)))
            if seeding.has_drawn:
                raise Unfit("a random generator that every Episode would find in the same state")
    os.unlink(setup.importing)
    os.chdir(setup.root)


def _import(name: str) -> None:
    parent, _, last = name.rpartition(".")
    if parent and (parent not in sys.modules or last in vars(sys.modules[parent])):
        return
    try:
        import_module(name)
    except ModuleNotFoundError as error:
        if error.name != name:  # otherwise nothing has run
            raise
    else:
        if name in WARM_UPS:
            with suppress(Exception):  # another version may be laid out otherwise
                WARM_UPS[name]()


def _shared_state() -> set[str]:
    """What a fork would lose, or share with all the others."""
    found = {f"thread {task}" for task in other_threads()}
    timers = (signal.ITIMER_REAL, signal.ITIMER_VIRTUAL, signal.ITIMER_PROF)
    found.update(f"timer {timer}" for timer in timers if signal.getitimer(timer)[0])
    for name in os.listdir("/dev/fd" if sys.platform != "linux" else "/proc/self/fd"):
        with suppress(OSError):
            status = os.fstat(int(name))
            if not (stat.S_ISCHR(status.st_mode) or os.path.samestat(status, os.fstat(2))):
                found.add(f"descriptor {name}")
    with suppress(OSError), open("/proc/self/maps") as regions:
        found.update(f"shared memory {line}" for line in regions if " rw-s " in line)
    return found
