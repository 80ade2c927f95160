"""A worker process: serves the sockets that the Server hands to it, each in a thread.

The main thread takes a socket whenever it is free, since a signal can end its sleep and no other's.
Another thread waits at the door, and tends the connections ten times a second.
"""

from __future__ import annotations

import os
import pickle
import select
import signal
import socket
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection as Channel
from queue import SimpleQueue
from time import monotonic
from typing import Final, NamedTuple, NoReturn

from evopolicygym._base.watchdog import Pulse
from evopolicygym._episode.faults import Fault
from evopolicygym._sandbox.forking import detach, flush_output, require_state
from evopolicygym.errors import EvaluationError
from evopolicygym.serving._access import Access
from evopolicygym.serving._connection import Connection
from evopolicygym.serving._limits import Limits
from evopolicygym.serving._openenv import Exchange, Forms
from evopolicygym.serving._session import Offer, Verdict

ADMITTED: Final = b"a"
FULL: Final = b"f"
"""What comes through the door with a socket."""
READY: Final = "ready"
LEFT: Final = "left"
SPOILED: Final = "spoiled"
"""What a worker reports, besides Verdicts and Faults. A spoiled one has lost a thread for good."""

_TICK: Final = 0.1
_SWITCH_SECONDS: Final = 0.0005  # how long a neighbour in Python keeps a step waiting
_CLOSING_SECONDS: Final = 2.0


class Setup(NamedTuple):
    offer: Offer
    access: Access
    limits: Limits


def work(
    door: int,
    reports: int,
    lifeline: int,
    pulse: int,
    turns: int,
    given: int | tuple[Setup, Forms],
) -> NoReturn:
    """A spawned worker is `given` a file with its Setup."""
    try:
        detach(lifeline)
        channel = Channel(reports, readable=False)
        if isinstance(given, int):
            try:
                setup, state = pickle.loads(os.pread(given, os.fstat(given).st_size, 0))
                require_state(state)
                given = setup, Forms(setup.offer)
            except Exception as error:
                fault = EvaluationError("a new process cannot load the Benchmark")
                fault.__cause__ = error
                channel.send(Fault.of(fault))
                return  # type: ignore[misc]
        _Worker(*given, socket.socket(fileno=door), channel, Pulse(pulse), turns).run()
    except Exception:
        traceback.print_exc()
    finally:
        flush_output()
        os._exit(0)  # a forked worker must not run the Server's clean-up


class _Worker:
    def __init__(
        self,
        setup: Setup,
        forms: Forms,
        door: socket.socket,
        channel: Channel,
        pulse: Pulse,
        turns: int,
    ) -> None:
        self._setup, self._forms, self._door, self._pulse = setup, forms, door, pulse
        self._channel, self._sending = channel, threading.Lock()
        # All workers share this file's offset, and the kernel moves it for one at a time.
        self._next_turn = lambda: os.lseek(turns, 1, os.SEEK_CUR) - 1
        self._connections: dict[Connection, Exchange] = {}
        self._closers: list[threading.Thread] = []
        self._for_main: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._in_main: Connection | None = None

    def run(self) -> None:
        sys.setswitchinterval(_SWITCH_SECONDS)
        self._pulse.beat(armed=True)  # the first Episode may hang before the first tick
        # A service manager signals every process. Stop as if the Server had shut the door.
        signal.signal(signal.SIGTERM, lambda *_: self._door.shutdown(socket.SHUT_RD))
        threading.Thread(target=self._keep_door, daemon=True).start()
        self._send(READY)
        while True:
            self._for_main.get()()

    def _keep_door(self) -> None:
        try:
            poller, is_open, tended = select.poll(), True, monotonic()
            poller.register(self._door, select.POLLIN)
            while is_open or self._connections:
                if poller.poll(1000 * _TICK) and not (is_open := self._admit()):
                    poller.unregister(self._door)
                    for connection in list(self._connections):
                        connection.stop()
                if (elapsed := monotonic() - tended) >= _TICK:
                    tended += elapsed
                    self._pulse.beat(armed=True)
                    for connection in list(self._connections):
                        connection.tend(min(elapsed, 5 * _TICK))  # a pause is no client's doing
            for closer in self._closers:
                closer.join(_CLOSING_SECONDS)
            self._setup.offer.close()
        except Exception:
            traceback.print_exc()
        finally:
            flush_output()
            os._exit(0)

    def _admit(self) -> bool:
        """False once the Server has shut the door."""
        word, descriptors, _, _ = socket.recv_fds(self._door, 1, 1)
        if not descriptors:
            if word:  # this process has no descriptor left for it
                self._send(LEFT)
            return bool(word)
        os.set_inheritable(descriptors[0], False)
        client, (offer, _, limits) = socket.socket(fileno=descriptors[0]), self._setup
        client.setblocking(True)
        exchange = Exchange(offer, self._forms, self._report, self._next_turn)
        connection = Connection(client, exchange, limits, self._forget)
        self._connections[connection] = exchange
        serve = partial(self._serve, connection, word == FULL)
        if self._in_main is None:
            self._in_main = connection
            self._for_main.put(serve)
            return True
        try:
            threading.Thread(target=serve, daemon=True).start()
        except RuntimeError:  # the system allows no more threads
            self._forget(connection)
            client.close()
        return True

    def _serve(self, connection: Connection, is_full: bool) -> None:
        try:
            connection.serve(self._setup.access, self._forms.pages, is_full)
        except Exception as error:
            self._send(Fault.of(error))
        if self._in_main is connection:
            self._in_main = None

    def _forget(self, connection: Connection) -> None:
        if connection.is_given_up:
            self._closers += filter(None, [self._connections[connection].session.closer])
            self._send(SPOILED)
        self._send(LEFT)
        flush_output()
        del self._connections[connection]

    def _report(self, news: Verdict | EvaluationError) -> None:
        self._send(Fault.of(news) if isinstance(news, EvaluationError) else news)

    def _send(self, news: object) -> None:
        with self._sending, suppress(OSError):
            self._channel.send(news)
