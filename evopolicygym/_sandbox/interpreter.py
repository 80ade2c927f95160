"""A template's process, from its execution to its end. `template` says what it is for.

Until it is given a Setup it knows nothing of a Benchmark or a Program. So a command can start one
ahead, and load its Benchmark in the time that Python takes to start.
"""

from __future__ import annotations

import os
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress

from evopolicygym._sandbox import linux
from evopolicygym._sandbox.installation import is_site_directory
from evopolicygym._sandbox.removal import remove_tree

_EXIT_SECONDS = 2.0
_MOST_UNREAD_BYTES = 64

# The first argument finds this package even if only the Host's own sys.path leads to it.
_BOOTSTRAP = (
    "import gc, sys; gc.disable(); sys.path.append(sys.argv[1]); "
    "import evopolicygym; sys.path.pop(); "
    "from evopolicygym._sandbox._template_side import main; main(*sys.argv[2:])"
)
_VARIABLES = {
    "PYTHONHASHSEED": "0",  # the order of a set of strings
    "PYTHONUTF8": "1",
    "MALLOC_ARENA_MAX": "1",  # each arena would take 64 MiB of the limit on address space
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
}

_AHEAD: list[Interpreter] = []


class Interpreter:
    def __init__(self, variables: dict[str, str]) -> None:
        self.variables = variables
        self.root = os.path.realpath(tempfile.mkdtemp(prefix="evopolicygym-"))
        with ExitStack() as unless_started, ExitStack() as starting:
            unless_started.callback(remove_tree, self.root)
            keep = unless_started.enter_context
            self.log = keep(tempfile.TemporaryFile(dir=self.root))  # noqa: SIM115
            pairs = [socket.socketpair() for _ in ("orders", "supplies")]
            self.orders, self.supplies = (keep(ours) for ours, _ in pairs)
            self._process = self._execute([starting.enter_context(b).fileno() for _, b in pairs])
            unless_started.pop_all()
        self.pid = self._process.pid
        self._is_stopped = False

    def stop(self) -> None:
        """End the process, which first ends its children."""
        if self._is_stopped:
            return
        try:
            self.orders.settimeout(_EXIT_SECONDS)
            self.orders.shutdown(socket.SHUT_WR)  # a fork of the Host may have a copy
            while self.orders.recv(_MOST_UNREAD_BYTES):  # `wait` would sleep past its end
                pass
        except TimeoutError:
            os.kill(self.pid, signal.SIGKILL)
        except OSError:
            pass
        self._is_stopped = True
        self._process.wait()  # which returns at once in a worker that is not its parent

    def close(self) -> None:
        self.stop()
        self.let_go()
        remove_tree(self.root)

    def let_go(self) -> None:
        for each in (self.orders, self.supplies, self.log):
            each.close()

    def reap(self) -> None:
        """In the process that started it, after a worker has had it."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_EXIT_SECONDS)
        self._process.kill()
        self._process.wait()

    def _execute(self, inherited: list[int]) -> subprocess.Popen[bytes]:
        # Of one length, so that the Host's other open files do not shift the template's heap.
        descriptors = [f"{number:08}" for number in inherited]
        home = os.path.normpath(os.path.join(os.path.abspath(__file__), "../../.."))
        scratch = os.path.join(self.root, "scratch")
        with linux.fixed_addresses() if sys.platform == "linux" else nullcontext():
            return subprocess.Popen(
                [sys.executable, "-Ps", "-c", _BOOTSTRAP, home, self.root, *descriptors],
                stdin=subprocess.DEVNULL,
                stdout=self.log,
                stderr=self.log,
                cwd=self.root,
                env=self.variables | {"HOME": scratch, "TMPDIR": scratch},
                pass_fds=inherited,
                start_new_session=True,  # no terminal, and no Ctrl-C: the Host says when to stop
            )


def obtain(*, confined: bool) -> Interpreter:
    """The one that was started ahead, if it is like a new one. Close it."""
    variables = _variables(confined)
    if _AHEAD and _AHEAD[0].variables == variables:
        return _AHEAD.pop()
    return Interpreter(variables)


@contextmanager
def started_ahead() -> Iterator[None]:
    """Start one for the block's first confined template."""
    with ExitStack() as stack:
        with suppress(OSError):  # the template meets it again, and says so
            _AHEAD.append(ahead := Interpreter(_variables(confined=True)))
            stack.callback(lambda: _AHEAD.pop().close() if _AHEAD else ahead.reap())
        yield


def leave_to_fork() -> None:
    """In a process that has just forked a worker: what was started ahead is the worker's."""
    if _AHEAD:
        _AHEAD.pop().let_go()


def _variables(confined: bool) -> dict[str, str]:
    if confined:
        search = [*filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))]
        search += [entry for entry in sys.path if _is_foreign_site(entry)]
    else:
        search = [entry for entry in sys.path if isinstance(entry, str)]
    return {
        **{n: os.environ[n] for n in ("PYTHONHOME", "LD_LIBRARY_PATH") if n in os.environ},
        **_VARIABLES,
        **({"PYTHONDONTWRITEBYTECODE": "1"} if sys.dont_write_bytecode else {}),
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, search)),
    }


def _is_foreign_site(entry: str) -> bool:
    """Whether this is a site directory that a new interpreter would not find by itself."""
    return is_site_directory(entry) and not entry.startswith(sys.prefix + os.sep)
