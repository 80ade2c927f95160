"""Notice that a call into the Benchmark does not return, and stop it.

One thread looks after all of a process's Watchdogs, and ends when none is left. It counts its own
ticks rather than reading a clock, which forgives a Host that was suspended, and leaves out the time
in which the Benchmark waited for a core.
"""

from __future__ import annotations

import ctypes
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from mmap import mmap
from weakref import WeakSet

from evopolicygym._base.scheduling import Stopwatch

THREAD_NAME = "evopolicygym-watchdog"
_LONGEST_TICK = 0.1
_LEAST_TICKS = 8
_INTERRUPT = signal.SIGVTALRM  # nobody else's, unlike SIGALRM
_LAST_RESORT_SECONDS = 5.0


class Stuck(BaseException):
    """Raised into Benchmark code that hangs. No Exception, so that it is not swallowed there."""


class Watchdog:
    """Raises Stuck in `thread` once `call` has kept one value for `seconds`.

    Native code that never looks at signals cannot be interrupted. In a process that is
    `expendable`, whoever holds its Pulse then ends it all; or else SIGALRM does.
    """

    def __init__(self, seconds: float, *, expendable: bool = False) -> None:
        self.call: object = None
        """Set to a new object before each call into the Benchmark, and to None after it."""
        self.thread = threading.get_ident()
        """The thread that makes the call."""
        self._seconds = seconds
        self._expendable = expendable
        self._seen: object = None
        self._stopwatch: Stopwatch | None = None
        self._is_overdue = False

    @property
    def is_overdue(self) -> bool:
        """Whether the call under way has been interrupted, and has not returned all the same."""
        return self._is_overdue and self.call is self._seen

    def start(self) -> None:
        _KENNEL.admit(self)
        _KENNEL.listen()
        self._set_last_resort(armed=True)

    def stop(self) -> None:
        with _KENNEL.lock:
            _KENNEL.watchdogs.discard(self)
            self._set_last_resort(armed=False)

    @contextmanager
    def watching(self) -> Iterator[None]:
        self.start()
        try:
            yield
        finally:
            self.stop()
            dismiss()

    def _tick(self, seconds: float) -> None:
        call = self.call
        if call is None or call is not self._seen:
            self._seen, self._stopwatch, self._is_overdue = call, None, False
        else:
            self._stopwatch = self._stopwatch or Stopwatch(os.getpid())
            if self._stopwatch.tick(seconds) >= self._seconds:
                self._stopwatch, self._is_overdue = None, True
                _KENNEL.interrupt(self, call)
        if not self._is_overdue and (self._stopwatch is None or not _KENNEL.pulse):
            self._set_last_resort(armed=True)

    def _set_last_resort(self, *, armed: bool) -> None:
        if self._expendable and _KENNEL.pulse:
            _KENNEL.pulse.beat(armed=armed)
        elif self._expendable:
            signal.setitimer(signal.ITIMER_REAL, _last_resort(self._seconds) if armed else 0)


class Chore(Watchdog):
    """Has the watchdogs' thread call a quick function at each of its ticks."""

    def __init__(self, function: Callable[[], None]) -> None:
        super().__init__(_LONGEST_TICK * _LEAST_TICKS)
        self._function = function

    def start(self) -> None:
        _KENNEL.admit(self)

    def _tick(self, seconds: float) -> None:
        self._function()


class Pulse:
    """A byte of a file that a worker's watchdog keeps changing, and that its Host watches.

    A call that holds the GIL stops the watchdog too, and only another process can then tell a hang
    from a wait for a core.
    """

    def __init__(self, descriptor: int) -> None:
        os.pwrite(descriptor, b"\0", 0)
        self._byte = mmap(descriptor, 1)
        self._count = 0
        self._stopwatch: Stopwatch | None = None

    def adopt(self) -> None:
        """In the worker."""
        _KENNEL.pulse = self

    def beat(self, *, armed: bool) -> None:
        self._count = self._count % 255 + 1
        self._byte[0] = self._count if armed else 0

    @property
    def is_still(self) -> bool:
        """In the Host: whether `has_stopped` last found no new beat."""
        return self._stopwatch is not None

    def has_stopped(self, pid: int, elapsed: float, seconds: float) -> bool:
        """In the Host, `elapsed` after it last asked: whether a call is well past its `seconds`."""
        before, self._count = self._count, self._byte[0]
        if not self._count or self._count != before:
            self._stopwatch = None
            return False
        self._stopwatch = self._stopwatch or Stopwatch(pid)
        return self._stopwatch.tick(elapsed) > _last_resort(seconds)

    def close(self) -> None:
        self._byte.close()


def raise_in(thread: int, kind: type[BaseException]) -> None:
    """Have a thread raise this when it next runs Python code.

    Never take it back with NULL: Python 3.11 then spins for ever under a profiler or a debugger.
    """
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(kind))


def _last_resort(seconds: float) -> float:
    return min(seconds, 1e8) * (1 + 1 / _LEAST_TICKS) + _LAST_RESORT_SECONDS


class _Kennel:
    def __init__(self) -> None:
        self.empty()
        os.register_at_fork(after_in_child=self.empty)

    def empty(self) -> None:
        self.lock = threading.RLock()  # a finalizer may close an Episode at any moment
        self.watchdogs: WeakSet[Watchdog] = WeakSet()
        self._patrol: tuple[threading.Thread, threading.Event] | None = None
        self._accused: tuple[Watchdog, object] | None = None
        self._listens_for: object = None
        self.pulse: Pulse | None = None

    def listen(self) -> None:
        """Once for each patrol, since asking for a handler is slow."""
        is_main = threading.current_thread() is threading.main_thread()
        if is_main and self._listens_for is not self._patrol:
            self._listens_for = self._patrol
            if not callable(signal.getsignal(_INTERRUPT)):
                signal.signal(_INTERRUPT, self._raise_stuck)

    def admit(self, watchdog: Watchdog) -> None:
        with self.lock:
            self.watchdogs.add(watchdog)
            if self._patrol is None:
                dismissed = threading.Event()
                thread = threading.Thread(None, self._watch, THREAD_NAME, [dismissed], daemon=True)
                thread.start()
                self._patrol = thread, dismissed

    def dismiss(self) -> None:
        """End the thread now if it has nothing to watch, rather than at its next tick."""
        with self.lock:
            if self.watchdogs or self._patrol is None:
                return
            (thread, dismissed), self._patrol = self._patrol, None
            dismissed.set()
        thread.join()

    def interrupt(self, watchdog: Watchdog, call: object) -> None:
        thread = watchdog.thread
        is_main = thread == threading.main_thread().ident
        if is_main and signal.getsignal(_INTERRUPT) == self._raise_stuck:
            self._accused = watchdog, call
            signal.pthread_kill(thread, _INTERRUPT)  # a signal also ends a sleep or a blocked read
        elif watchdog.call is call:
            raise_in(thread, Stuck)

    def _raise_stuck(self, number: int, frame: object) -> None:
        if self._accused and self._accused[0].call is self._accused[1]:
            raise Stuck

    def _watch(self, dismissed: threading.Event) -> None:
        tick = 0.0
        while tick := self._round(tick, dismissed):
            dismissed.wait(tick)

    def _round(self, elapsed: float, dismissed: threading.Event) -> float:
        """The time until the next round, which is 0 if nothing is left to watch."""
        with self.lock:
            if dismissed.is_set():
                return 0.0
            if not (watchdogs := list(self.watchdogs)):
                self._patrol = None
            for watchdog in watchdogs:
                watchdog._tick(elapsed)
        shortest = min((watchdog._seconds for watchdog in watchdogs), default=0.0)
        return min(shortest / _LEAST_TICKS, _LONGEST_TICK)


_KENNEL = _Kennel()
dismiss = _KENNEL.dismiss
