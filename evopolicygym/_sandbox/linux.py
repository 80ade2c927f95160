"""The few Linux calls that the standard library lacks. Importable anywhere; callable on Linux."""

from __future__ import annotations

import ctypes
import os
import signal
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

_libc = ctypes.CDLL(None, use_errno=True)

_PR_SET_PDEATHSIG = 1
_PR_SET_NO_NEW_PRIVS = 38
_CAPABILITY_VERSION_3 = 0x20080522
_ADDR_NO_RANDOMIZE = 0x0040000
# CLONE_VM, _FS, _FILES, _SIGHAND, _VFORK and _THREAD; but not _SETTLS.
_CLONE_STAND_IN = 0x100 | 0x200 | 0x400 | 0x800 | 0x4000 | 0x10000
_STACK_IN_USE_BYTES = 2**19


def _bind(function: str, *arguments: object) -> Callable[[], int]:
    # Variadic functions read whole registers, and ctypes would pass a bare int as 32 bits.
    words = [ctypes.c_long(item) if isinstance(item, int) else item for item in arguments]
    call = partial(getattr(_libc, function), *words)

    def checked() -> int:
        result: int = call()
        if result < 0:
            number = ctypes.get_errno()
            raise OSError(number, os.strerror(number))
        return result

    return checked


def syscall(number: int, *arguments: object) -> Callable[[], int]:
    """A system call, ready to be made. Buffers are passed as pointers. It raises OSError.

    Binding comes apart from calling because each object that a forked child touches costs it a page
    fault, and those are most of what a short Episode costs.
    """
    return _bind("syscall", number, *arguments)


def prctl(option: int, first: int = 0, second: object = 0) -> Callable[[], int]:
    return _bind("prctl", option, first, second, 0, 0)


def death_with_parent() -> Callable[[], int]:
    """A call that has the kernel kill the caller when the thread that started it ends."""
    return prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def drop_privileges() -> None:
    """Give up every capability, for good. Landlock and seccomp both need this first."""
    prctl(_PR_SET_NO_NEW_PRIVS, 1)()
    _bind("capset", struct.pack("Ii", _CAPABILITY_VERSION_3, 0), bytes(24))()


def current_core() -> int:
    core: int = _libc.sched_getcpu()
    return core


def bare_fork() -> Callable[[], int]:
    """The C library's fork, for a process that has one Python thread. It gives -1 on failure.

    It skips the repairs that `os.fork` makes for other threads, which take a fifth of its time.
    """
    return ctypes.PyDLL(None).fork


def after_bare_fork() -> None:
    """Make up for what `bare_fork` skipped: the hooks of `os.register_at_fork`."""
    ctypes.pythonapi.PyOS_BeforeFork()
    ctypes.pythonapi.PyOS_AfterFork_Child()


def run_in_stand_in(job: Callable[[], None]) -> None:
    """Run `job` as the main thread, but leave this thread free of what it restricts itself to.

    Landlock and seccomp bind one kernel task for good. So another task does the job while this one
    is suspended, as in `vfork`. It has this thread's stack and thread-local storage, so to Python
    and the C library it is this thread: it may set signal handlers, and its thread-locals last.
    """
    errors: list[BaseException] = []

    def enter(_: object) -> int:
        try:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            job()
        except BaseException as error:
            errors.append(error)
        return 0

    with open("/proc/self/stat", "rb") as status:
        bottom = int(status.read().rpartition(b")")[2].split()[25])
    stack = (bottom - _STACK_IN_USE_BYTES) & ~0xFFF
    entry = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(enter)
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())  # they are the job's
    try:
        _bind("clone", entry, stack, _CLONE_STAND_IN, 0)()
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    if errors:
        raise errors[0]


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
