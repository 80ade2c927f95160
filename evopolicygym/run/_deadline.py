"""Stop the evaluation of a submission when the agent's time is up."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

from evopolicygym._base.watchdog import raise_in

_SOON = 1e-3
_LONGEST_TIMER = 1e8


class OutOfTime(Exception):
    pass


@contextmanager
def within(seconds: float) -> Iterator[Callable[[], None]]:
    """Raise OutOfTime if the block takes longer. It is stopped as Ctrl-C would stop it.

    The caller may need the process's one timer itself, so the block also gets a check to call now
    and then.
    """
    end, has_struck = monotonic() + seconds, False

    def strike(*_: object) -> None:
        nonlocal has_struck
        if not has_struck:  # a second one would cut the cleanup short
            has_struck = True
            raise KeyboardInterrupt

    is_main = threading.current_thread() is threading.main_thread()
    try:
        with (_alarm if is_main else _timer)(min(seconds, _LONGEST_TIMER), strike):
            yield lambda: strike() if monotonic() >= end else None
    except KeyboardInterrupt:
        if has_struck:
            raise OutOfTime from None
        raise


@contextmanager
def _timer(seconds: float, handler: Callable[[], None]) -> Iterator[None]:
    """For a thread that gets no signals: what `handler` raises is raised in it."""
    thread = threading.get_ident()

    def ring() -> None:
        try:
            handler()
        except KeyboardInterrupt:
            raise_in(thread, KeyboardInterrupt)

    timer = threading.Timer(seconds, ring)
    try:
        timer.start()
        yield
    finally:
        timer.cancel()
        timer.join()  # if it has just rung, that is raised here at the latest


@contextmanager
def _alarm(seconds: float, handler: Callable[..., None]) -> Iterator[None]:
    """The process has one such timer. A caller's own is put back, and left alone if it is first."""
    theirs, interval = signal.getitimer(signal.ITIMER_REAL)
    if 0 < theirs <= seconds:
        yield
        return
    began, previous = monotonic(), signal.signal(signal.SIGALRM, handler)
    try:
        try:
            signal.setitimer(signal.ITIMER_REAL, max(seconds, _SOON))
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    finally:  # of its own, since the alarm may go off in the one above
        signal.signal(signal.SIGALRM, previous)
        if theirs:
            left = max(theirs - (monotonic() - began), _SOON)
            signal.setitimer(signal.ITIMER_REAL, left, interval)
