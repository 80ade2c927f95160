"""Stop the evaluation of a submission when the agent's time is up."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

_SOON = 1e-3
_LONGEST_TIMER = 1e8


class OutOfTime(Exception):
    pass


@contextmanager
def within(seconds: float) -> Iterator[Callable[[], None]]:
    """Raise OutOfTime if the block takes longer. It is stopped as Ctrl-C would stop it.

    Only the main thread can be interrupted, so the block also gets a check to call now and then.
    """
    end, has_struck = monotonic() + seconds, False

    def strike(*_: object) -> None:
        nonlocal has_struck
        if not has_struck:  # a second one would cut the cleanup short
            has_struck = True
            raise KeyboardInterrupt

    try:
        with _alarm(seconds, strike):
            yield lambda: strike() if monotonic() >= end else None
    except KeyboardInterrupt:
        if has_struck:
            raise OutOfTime from None
        raise


@contextmanager
def _alarm(seconds: float, handler: Callable[..., None]) -> Iterator[None]:
    """The process has one such timer. A caller's own is put back, and left alone if it is first."""
    theirs, interval = signal.getitimer(signal.ITIMER_REAL)
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or 0 < theirs <= seconds or seconds > _LONGEST_TIMER:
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
