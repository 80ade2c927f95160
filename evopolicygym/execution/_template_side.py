"""The template: a freshly executed interpreter that starts one process for each Episode.

It holds nothing of the Host's and never runs a Program's code, so every Episode begins from the
same clean state. The next Episode's process is started, and confines itself, while the Host is
still busy with the Environment. `_setup` describes the conversation with the Host.
"""

from __future__ import annotations

import faulthandler
import gc
import importlib
import io
import os
import resource
import signal
import socket
import struct
import sys
import traceback
from contextlib import suppress
from functools import partial
from typing import NoReturn

from evopolicygym.execution import _setup, linux
from evopolicygym.execution._policy_side import PolicySide
from evopolicygym.execution._removal import remove_tree
from evopolicygym.execution._sandbox import Sandbox
from evopolicygym.execution._seeding import route_unseeded_generators
from evopolicygym.execution._setup import REPORT, Setup

_STARTUP_VARIABLES = ("PYTHONPATH", "PYTHONHOME", "LD_LIBRARY_PATH")


def main(root: str, descriptor: str, role: str = "template") -> NoReturn:
    try:
        setup = Setup.load(root)
        control = socket.socket(fileno=int(descriptor))
        if role == "episode":
            _Launcher(setup, control).become_policy()
        _supervise(setup, control)
    except BaseException:
        traceback.print_exc()
    finally:
        try:
            if role == "template":
                remove_tree(root)
        finally:
            os._exit(0)


def _supervise(setup: Setup, control: socket.socket) -> None:
    start = partial(_spawn, control) if setup.spawn else _Launcher(setup, control).fork
    scratch, descriptor = setup.scratch, control.fileno()
    # Where a Policy may start processes of its own, they are in its group.
    kills = (os.kill,) if setup.landlock_abi else (os.kill, os.killpg)
    order = _setup.NEXT
    while order:
        os.mkdir(scratch, 0o700)
        child = start()
        try:
            while (order := os.read(descriptor, 1)) == _setup.DUMP:
                os.kill(child, signal.SIGUSR2)
        finally:
            for kill in kills:
                with suppress(ProcessLookupError, PermissionError):
                    kill(child, signal.SIGKILL)
            status = os.waitpid(child, 0)[1]
        if order == _setup.STATUS:
            control.sendall(REPORT.pack(_setup.ENDED, os.waitstatus_to_exitcode(status)))
        remove_tree(scratch)


def _spawn(control: socket.socket) -> int:
    control.set_inheritable(True)
    return os.posix_spawn(sys.executable, [*sys.orig_argv, "episode"], os.environ)


class _Launcher:
    """Does ahead of time all that is the same for every Episode."""

    def __init__(self, setup: Setup, control: socket.socket) -> None:
        self._control = control
        self._sandbox = Sandbox(setup) if setup.landlock_abi else None
        if self._sandbox:
            for name in _STARTUP_VARIABLES:
                os.environ.pop(name, None)
        del sys.argv[1:]
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        route_unseeded_generators()
        for name in setup.preload:
            with suppress(Exception):  # the Program's own import will say what is wrong
                importlib.import_module(name)
        self._policy_side = PolicySide(setup.program, setup.context)
        assert isinstance(sys.stdout, io.TextIOWrapper)
        sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")
        # Both work without the interpreter's help, so also for a Policy that is stuck in C.
        faulthandler.enable(2, all_threads=False)
        signal.signal(signal.SIGUSR2, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        faulthandler.register(signal.SIGUSR2, 2, all_threads=False, chain=True)
        gc.freeze()  # or a child's first collection would copy every page

    def fork(self) -> int:
        if child := os.fork():
            return child
        self.become_policy()

    def become_policy(self) -> NoReturn:
        try:
            try:
                inbox, outbox = self._report_ready()
            except BaseException:
                traceback.print_exc()
                self._control.sendall(REPORT.pack(_setup.BROKEN, 0))
            else:
                self._policy_side.serve(inbox, outbox)
        finally:
            os._exit(1)

    def _report_ready(self) -> tuple[int, int]:
        if sys.platform == "linux":
            linux.die_with_parent()
        inbox, observations = os.pipe()
        actions, outbox = os.pipe()
        printed, output = os.pipe()
        if self._sandbox:
            self._sandbox.enter()
        else:
            os.setpgid(0, 0)
        ends = struct.pack("3i", observations, actions, printed)
        self._control.sendmsg(
            [REPORT.pack(_setup.READY, os.getpid())], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, ends)]
        )
        os.dup2(output, 1)
        os.dup2(output, 2)
        for descriptor in (observations, actions, printed, output, self._control.detach()):
            os.close(descriptor)
        return inbox, outbox
