"""Whether the Host may be forked, and whether a new interpreter is as good as a fork of it.

A fork has only the thread that made it. It hangs at the first lock that another thread held, and at
the first use of a pool of threads, such as PyTorch and JAX keep.
"""

from __future__ import annotations

import faulthandler
import fcntl
import gc
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from types import FunctionType, ModuleType

from evopolicygym._base import watchdog
from evopolicygym._base.scheduling import other_threads
from evopolicygym._sandbox import linux
from evopolicygym._sandbox.installation import is_site_directory
from evopolicygym.errors import EvaluationError

_DEEPEST = 4
_NOT_THE_USERS = frozenset({"__main__", "evopolicygym", "codegen", *sys.stdlib_module_names})
_SCALARS = (type(None), bool, int, float, complex, str, bytes)


class Unreproducible(EvaluationError):
    """A new interpreter cannot have the Benchmark as the Host has it."""


def can_fork() -> bool:
    if sys.platform != "linux":
        return False
    idents, tasks = _harmless_threads()
    if sys._current_frames().keys() - idents - {threading.get_ident()}:
        return False
    if other_threads() - tasks:  # NumPy's BLAS ends its threads for a fork, and is none the worse
        if not (child := linux.bare_fork()()):
            os._exit(0)
        if child > 0:
            with suppress(ProcessLookupError, ChildProcessError):
                # If a thread had asked for the GIL, the child waits for ever for it to be taken.
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)
    return not other_threads() - tasks


def _harmless_threads() -> tuple[set[int | None], set[int | None]]:
    """Their identities in Python, and in the kernel."""
    ours = [thread for thread in threading.enumerate() if thread.name == watchdog.THREAD_NAME]
    return {thread.ident for thread in ours}, {thread.native_id for thread in ours}


def flush_output() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(Exception):
            stream.flush()


def detach(lifeline: int) -> None:
    """Take signals from the Host alone, and go when it goes, with whatever the simulator starts."""
    os.setpgid(0, 0)
    gc.freeze()  # the Host's garbage is not this process's to finalize
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for number in (signal.SIGTERM, signal.SIGIO):
        signal.signal(number, signal.default_int_handler)  # unwinds through Environment.close
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    faulthandler.enable(2, all_threads=False)
    # The kernel signals the group when the pipe's other end closes, even if the GIL is held.
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
    if sys.platform == "linux":
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def module_state(benchmark: object) -> dict[str, object]:
    """The globals of the Benchmark's modules, and of the user's own modules that those import.

    The caller may have changed them, or edited their files since, and pickles lack them.
    """
    names = set()
    for kind in type(benchmark).__mro__:
        top = kind.__module__.partition(".")[0]
        if top not in _NOT_THE_USERS:
            names.add(kind.__module__)
            if getattr(sys.modules.get(top), "__file__", None):
                names.update(name for name in list(sys.modules) if f"{name}.".startswith(f"{top}."))
    found = [name for name in names if sys.modules.get(name)]
    for name in found:  # which grows
        found += sorted(set(_neighbours(name)).difference(found))
    return {name: _outline_module(name) for name in sorted(found)}


def _neighbours(name: str) -> Iterator[str]:
    """The modules that this one has imported, or taken a name from, but for libraries."""
    for value in list(vars(sys.modules[name]).values()):
        if isinstance(value, ModuleType):
            other = value.__name__
        else:
            other = (value if isinstance(value, type | FunctionType) else type(value)).__module__
        if other in sys.modules and other.partition(".")[0] not in _NOT_THE_USERS:
            folders = str(vars(sys.modules[other]).get("__file__") or "").split(os.sep)
            if folders != [""] and not any(map(is_site_directory, folders)):
                yield other


def require_state(state: dict[str, object]) -> None:
    for name in state:
        import_module(name)
    for name, expected in state.items():
        if _outline_module(name) != expected:
            raise ValueError(f"the caller has changed the module {name}")


def _outline_module(name: str) -> object:
    members = {}
    for key, value in list(vars(sys.modules[name]).items()):
        members[key] = value
        if isinstance(value, type) and value.__module__ == name:
            members |= {f"{key}.{inner}": each for inner, each in vars(value).items()}
    # Not what Python itself keeps there, nor what a test runner adds.
    names = (key for key in members if "__" not in key and key.rpartition(".")[2].isidentifier())
    return {key: _outline(members[key], _DEEPEST) for key in names}


def _outline(value: object, depth: int) -> object:
    """Plain data as it is; of anything else, what it is called and the plain data that it holds."""
    if isinstance(value, _SCALARS):
        return repr(value)
    if isinstance(value, type):
        return value.__module__, value.__qualname__
    if isinstance(value, FunctionType):
        code = value.__code__
        body = _outline((code.co_code, *code.co_names, *code.co_consts), 1)
        return value.__module__, value.__qualname__, body
    if not depth or isinstance(value, ModuleType):
        return None
    if isinstance(value, list | tuple):
        return [_outline(item, depth - 1) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(repr(_outline(item, depth - 1)) for item in value)
    if isinstance(value, dict):
        return [_outline(item, depth) for item in value.items()]
    if type(value).__module__ == "numpy" and (to_bytes := getattr(value, "tobytes", None)):
        return to_bytes()
    if type(value).__module__.partition(".")[0] in ("codegen", "evopolicygym", "logging", "typing"):
        return type(value).__qualname__  # these fill caches as they are used
    return type(value).__qualname__, _outline(getattr(value, "__dict__", None), depth - 1)
