"""The template: a freshly executed interpreter that starts one process for each Episode.

It holds nothing of the Host's and never runs a Program's code, so every Episode begins from the
same clean state. The next Episode's process is started, and confines itself, while the current one
is playing. `_setup` describes the conversation with the Host.
"""

from __future__ import annotations

import faulthandler
import fcntl
import gc
import io
import os
import resource
import signal
import socket
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from typing import NoReturn

from evopolicygym._sandbox import _setup, linux
from evopolicygym._sandbox._confinement import Sandbox
from evopolicygym._sandbox._policy_side import PolicySide
from evopolicygym._sandbox._preloading import preload
from evopolicygym._sandbox._seeding import Seeding
from evopolicygym._sandbox._setup import MESSAGE, Setup
from evopolicygym._sandbox.removal import remove_tree
from evopolicygym._sandbox.wire import BROKEN, HEADER, READY

_SIGKILL = int(signal.SIGKILL)
_RIGHTS_BYTES = socket.CMSG_SPACE(4 * 4)
_STARTUP_VARIABLES = ("PYTHONPATH", "PYTHONHOME", "LD_LIBRARY_PATH")


def main(root: str, orders: str, supplies: str, role: str = "template") -> NoReturn:
    try:
        if role == "template":
            os.read(int(orders), 1)
        setup = Setup.load(root)
        if role == "episode":
            _Launcher(setup, int(orders), int(supplies)).become_policy()
        if setup.spawn:
            command = [*sys.orig_argv, "episode"]
            start = partial(os.posix_spawn, sys.executable, command, os.environ)
            _supervise(setup, int(orders), start)
        else:
            _supervise(setup, int(orders), _Launcher(setup, int(orders), int(supplies)).fork)
    except BaseException:
        traceback.print_exc()
        if role == "template":  # the Host reads the folder, to learn which import it was
            with suppress(OSError):
                os.write(int(orders), MESSAGE.pack(_setup.FAILED, 0))
                while os.read(int(orders), MESSAGE.size):
                    pass
    finally:
        try:
            if role == "template":
                remove_tree(root)
        finally:
            os._exit(0)


def _supervise(setup: Setup, orders: int, start: Callable[[], int]) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    children: list[int] = []
    has_groups = not setup.landlock_abi  # where a Policy can start processes of its own
    message = bytearray(MESSAGE.size)  # reused, so that every child inherits the same free blocks
    buffers = [message]
    os.write(orders, MESSAGE.pack(_setup.STARTED, 0))
    try:
        while os.readv(orders, buffers):
            order, child = MESSAGE.unpack(message)
            if order == _setup.DUMP:
                os.kill(child, signal.SIGUSR2)
                continue
            if child:
                children.remove(child)
                status = _end(child, has_groups)
                if order == _setup.STATUS:
                    os.write(orders, MESSAGE.pack(order, os.waitstatus_to_exitcode(status)))
            children.append(start())
    finally:
        for child in children:
            _end(child, has_groups)


def _end(child: int, has_group: bool) -> int:
    os.kill(child, _SIGKILL)
    if has_group:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child, _SIGKILL)
    return os.waitpid(child, 0)[1]


class _Launcher:
    """Does ahead of time all that is the same for every Episode."""

    def __init__(self, setup: Setup, orders: int, supplies: int) -> None:
        self._orders = orders
        self._supplies = socket.socket(fileno=supplies)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        del sys.argv[1:]
        seeding = Seeding()
        with nullcontext() if setup.spawn else _while_wanted(orders):
            self._sandbox = Sandbox(setup) if setup.landlock_abi else None
            if self._sandbox:
                for name in _STARTUP_VARIABLES:
                    os.environ.pop(name, None)
                sys.dont_write_bytecode = True
            preload(setup, self._sandbox, seeding)
        sys.dont_write_bytecode = True
        # Familiar libraries need none of the hooks that `bare_fork` skips.
        self._runs_fork_hooks = sys.platform == "linux" and any(map(sys.modules.get, setup.imports))
        self._policy_side = PolicySide(setup.program, setup.context, seeding)
        self._fork = linux.bare_fork() if sys.platform == "linux" else os.fork
        self._die_with_template = linux.death_with_parent() if sys.platform == "linux" else None
        _prepare_reporting()
        if self._sandbox:
            self._sandbox.finish_template()
        gc.freeze()  # or a child's first collection would copy every page
        gc.enable()  # it was off for the imports

    def fork(self) -> int:
        child = self._fork()
        if child < 0:
            raise OSError("the system refuses to start another process")
        return child or self.become_policy()

    def become_policy(self) -> NoReturn:
        try:
            os.close(self._orders)
            if self._die_with_template:
                self._die_with_template()
            [(_, _, rights)] = self._supplies.recvmsg(1, _RIGHTS_BYTES)[1]
            os.close(self._supplies.fileno())
            inbox, outbox, output, *writing = memoryview(rights).cast("i")
            try:
                if self._sandbox:
                    self._sandbox.enter(writing[0])
                    os.close(writing[0])
                else:
                    os.setpgid(0, 0)
                os.dup2(output, 1)
                os.dup2(output, 2)
                os.close(output)
            except Exception:
                traceback.print_exc()
                os.write(outbox, HEADER.pack(BROKEN, 0))
            else:
                os.write(outbox, HEADER.pack(READY, os.getpid()))
                if self._runs_fork_hooks:
                    linux.after_bare_fork()
                self._policy_side.serve(inbox, outbox)
        finally:
            os._exit(1)


@contextmanager
def _while_wanted(orders: int) -> Iterator[None]:
    """Interrupts the block when the Host goes, since an import may never end."""
    signal.signal(signal.SIGIO, signal.default_int_handler)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    fcntl.fcntl(orders, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(orders, fcntl.F_SETFL, os.O_ASYNC)
    try:
        yield
    finally:
        fcntl.fcntl(orders, fcntl.F_SETFL, 0)
        signal.signal(signal.SIGIO, signal.SIG_DFL)


def _prepare_reporting() -> None:
    assert isinstance(sys.stdout, io.TextIOWrapper)
    sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")
    # Ignored and blocked signals are inherited from the Host.
    signal.signal(signal.SIGUSR2, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    # Both work without the interpreter's help, so also for a Policy that is stuck in C.
    faulthandler.enable(2, all_threads=False)
    faulthandler.register(signal.SIGUSR2, 2, all_threads=False, chain=True)
