"""Confine an agent's program: it keeps the network and may start others, which stay confined."""

from __future__ import annotations

import os
import socket
import sys
from collections.abc import Sequence
from typing import NamedTuple

from evopolicygym._base.session_client import SOCKET_TYPE
from evopolicygym._sandbox import landlock, linux
from evopolicygym._sandbox.seccomp import Argument, Filter

_IO_URING_SETUP = 425  # its rings make sockets that no filter sees
# socket, prlimit64, truncate
_NUMBERS = {"x86_64": (41, 302, 76), "aarch64": (198, 261, 45)}
_TRUNCATION_ABI = 3


class Access(NamedTuple):
    """The files that an agent may use. Each path stands for all that is beneath it."""

    readable: Sequence[str]
    listable: Sequence[str]
    writable: Sequence[str]


def confine(access: Access) -> None:
    """Confine this process for good. Landlock also keeps it out of other processes' memory."""
    assert sys.platform == "linux"
    abi, machine = landlock.abi_version(), os.uname().machine
    ruleset = landlock.Ruleset(landlock.EVERYTHING, abi=abi, isolate=True)
    reading = landlock.READ | landlock.EXECUTE
    for paths, rights in (
        (access.readable, reading),
        (access.listable, landlock.READ_DIR),
        (access.writable, reading | landlock.WRITE | landlock.IOCTL_DEV),
    ):
        for path in paths:
            ruleset.allow(path, rights)

    socket_call, prlimit_call, truncate_call = _NUMBERS[machine]
    calls: dict[int, list[Argument] | None] = {_IO_URING_SETUP: None}
    # Docker, D-Bus, tmux and their like would run anything for it, and all listen on streams.
    calls[socket_call] = [
        Argument(0, (socket.AF_INET, socket.AF_INET6, socket.AF_NETLINK), suffices=True),
        Argument(0, (socket.AF_UNIX,)),
        Argument(1, (SOCKET_TYPE,), 0xF),
    ]
    calls[prlimit_call] = [Argument(0, (0,))]  # its own limits, not the Host's
    if abi < _TRUNCATION_ABI:
        calls[truncate_call] = None

    linux.drop_privileges()
    ruleset.enforce()
    Filter(machine, calls, allow_others=True).install()
