"""The few Linux calls that the standard library lacks. Importable anywhere; callable on Linux."""

from __future__ import annotations

import ctypes
import os
import signal
import struct
from collections.abc import Iterator
from contextlib import contextmanager

_libc = ctypes.CDLL(None, use_errno=True)

_PR_SET_PDEATHSIG = 1
_PR_SET_NO_NEW_PRIVS = 38
_CAPABILITY_VERSION_3 = 0x20080522
_ADDR_NO_RANDOMIZE = 0x0040000


def _call(function: str, *arguments: int | bytes) -> int:
    # Variadic functions read whole registers, and ctypes would pass a bare int as 32 bits.
    words = [ctypes.c_long(item) if isinstance(item, int) else item for item in arguments]
    result: int = getattr(_libc, function)(*words)
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number))
    return result


def syscall(number: int, *arguments: int | bytes) -> int:
    """Make a system call; bytes are passed as pointers. Raises OSError."""
    return _call("syscall", number, *arguments)


def prctl(option: int, first: int = 0, second: int | bytes = 0) -> int:
    return _call("prctl", option, first, second, 0, 0)


def die_with_parent() -> None:
    """Have the kernel kill this process when the thread that started it ends."""
    prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def drop_privileges() -> None:
    """Give up every capability, for good. Landlock and seccomp both need this first."""
    prctl(_PR_SET_NO_NEW_PRIVS, 1)
    _call("capset", struct.pack("Ii", _CAPABILITY_VERSION_3, 0), bytes(24))


def current_core() -> int:
    return _call("sched_getcpu")


@contextmanager
def fixed_addresses() -> Iterator[None]:
    """Programs that this thread starts meanwhile get the same memory layout every time.

    Containers may refuse this; the layout is then random as usual.
    """
    previous = _libc.personality(ctypes.c_ulong(0xFFFFFFFF))
    _libc.personality(ctypes.c_ulong(previous | _ADDR_NO_RANDOMIZE))
    try:
        yield
    finally:
        _libc.personality(ctypes.c_ulong(previous))
