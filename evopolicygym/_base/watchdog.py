"""Notice that a call into the Benchmark does not return, and stop it."""

from __future__ import annotations

import ctypes
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NoReturn

_TICKS = 8  # counting ticks rather than reading a clock forgives a Host that was suspended
_INTERRUPT = signal.SIGVTALRM  # nobody else's, unlike SIGALRM
_LAST_RESORT_SECONDS = 5.0


class Stuck(BaseException):
    """Raised into Benchmark code that hangs. No Exception, so that it is not swallowed there."""


class Watchdog:
    """Raises Stuck in the watched thread once `call` has kept one value for `seconds`.

    Native code that never looks at signals cannot be interrupted. In a process that is
    `expendable`, SIGALRM then ends it all.
    """

    def __init__(self, seconds: float, *, expendable: bool = False) -> None:
        self.call: object = None
        """Set to a new object before each call into the Benchmark, and to None after it."""
        self._tick = min(seconds / _TICKS, 1e7)
        self._expendable = expendable

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Watch the calling thread."""
        finished = threading.Event()
        thread = threading.Thread(
            target=self._watch, args=(threading.current_thread(), finished), daemon=True
        )
        with ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():
                previous = signal.signal(_INTERRUPT, self._raise_stuck)
                stack.callback(signal.signal, _INTERRUPT, previous or signal.SIG_DFL)
            thread.start()
            stack.callback(thread.join)
            stack.callback(finished.set)
            yield

    def _watch(self, target: threading.Thread, finished: threading.Event) -> None:
        seen, ticks = None, 0
        self._postpone_death()
        while not finished.wait(self._tick):
            if self.call is None or self.call is not seen:
                seen, ticks = self.call, 0
                self._postpone_death()
            elif (ticks := ticks + 1) % _TICKS == 0:
                _interrupt(target)
        if self._expendable:
            signal.setitimer(signal.ITIMER_REAL, 0)

    def _postpone_death(self) -> None:
        if self._expendable:
            signal.setitimer(signal.ITIMER_REAL, self._tick * (_TICKS + 1) + _LAST_RESORT_SECONDS)

    @staticmethod
    def _raise_stuck(number: int, frame: object) -> NoReturn:
        raise Stuck


def _interrupt(thread: threading.Thread) -> None:
    assert thread.ident is not None
    if thread is threading.main_thread():  # a signal also ends a sleep or a blocked read
        signal.pthread_kill(thread.ident, _INTERRUPT)
    else:
        ctypes.pythonapi.PyThreadState_SetAsyncExc(
            ctypes.c_ulong(thread.ident), ctypes.py_object(Stuck)
        )
