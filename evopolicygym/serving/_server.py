"""The listening socket, and who serves each client.

The Server reads nothing that a client sends, and plays no Episode. It hands each socket to a worker
process: an idle one, or a new one, or past `Limits.workers` the one with the fewest clients. So a
simulator that crashes, or holds the interpreter's lock, meets nobody else until workers are shared.
"""

from __future__ import annotations

import os
import resource
import select
import socket
import tempfile
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from time import monotonic, sleep
from typing import TYPE_CHECKING, Final, Self

from evopolicygym._base.extras import require_extra
from evopolicygym._episode.faults import Fault
from evopolicygym._records.commands_generated.serve import Served
from evopolicygym._sandbox.detail import describe_exit
from evopolicygym._sandbox.forking import can_fork
from evopolicygym.benchmark import Benchmark
from evopolicygym.errors import EvaluationError, InputError
from evopolicygym.serving._access import Access
from evopolicygym.serving._deck import TRAIN
from evopolicygym.serving._limits import ENVIRONMENT_SECONDS, Limits
from evopolicygym.serving._openenv import Forms
from evopolicygym.serving._session import Offer, Tally, Verdict

if TYPE_CHECKING:
    from evopolicygym.serving._workers import Worker

_CHECK_SECONDS: Final = 0.25
_GRACE_SECONDS: Final = 5.0  # for Environment.close() when the server stops
_SPARE_SECONDS: Final = 60.0  # for which an idle worker is kept
_MOST_REFUSED: Final = 256  # connections past the limit that are being told so
_DEFAULT_LIMITS: Final = Limits()


class Server:
    """Serves one split of a Benchmark by OpenEnv's protocol. It listens as soon as it is made.

    Call `run()`, or serve from a thread for the length of a `with` block. Port 0 is any free one.
    A `host` that is no loopback address needs a `token`. With `store`, each Episode's trajectory
    is added to that file. `on_fault` gets each fault of the Benchmark, with its private cause.
    Raises InputError for what cannot be served.
    """

    def __init__(
        self,
        benchmark: Benchmark,
        *,
        host: str = "127.0.0.1",
        port: int = 8000,
        token: str | None = None,
        allowed_hosts: Iterable[str] = (),
        split: str = TRAIN,
        seed: int | None = None,
        store: str | os.PathLike[str] | None = None,
        policy_version: int = 0,
        environment_timeout_seconds: float | None = ENVIRONMENT_SECONDS,
        limits: Limits = _DEFAULT_LIMITS,
        on_fault: Callable[[EvaluationError], object] | None = None,
    ) -> None:
        require_extra("serving", "h11", "websockets")
        from evopolicygym.serving._worker import Setup

        access = Access(host, token, allowed_hosts)
        offer = Offer(
            benchmark=benchmark,
            split=split,
            seed=seed,
            store=store,
            policy_version=policy_version,
            timeout_seconds=environment_timeout_seconds,
        )
        offer.deck.prepare()
        self._setup, self._forms = Setup(offer, access, limits), Forms(offer)
        self._tally = Tally(on_fault)
        self._workers: dict[int, Worker] = {}
        self._poller = select.poll()
        self._thread: threading.Thread | None = None
        self._error: BaseException | None = None
        self._is_stopping = False
        _allow_descriptors(limits)
        self._listener = _listen(host, port)
        self._turns = tempfile.TemporaryFile()  # noqa: SIM115
        self._alarm, self._button = socket.socketpair()
        address, port = self._listener.getsockname()[:2]
        self.url = f"http://{f'[{address}]' if ':' in address else address}:{port}"
        """What a client is given as its `base_url`."""
        try:
            offer.create_store()
            self._await_ready(self._hire(forking=can_fork()))
        except BaseException:
            self._shut_down()
            raise

    @property
    def served(self) -> Served:
        """What has been played so far."""
        return self._tally.served

    def run(self) -> Served:
        """Serve until `stop` or Ctrl-C. Episodes that are under way then have no result."""
        try:
            listener, checked = self._listener.fileno(), monotonic()
            for each in (self._listener, self._alarm):
                self._poller.register(each, select.POLLIN)
            while not self._is_stopping:
                if listener in self._hear(_CHECK_SECONDS):
                    self._accept()
                if (elapsed := monotonic() - checked) >= _CHECK_SECONDS:
                    checked += elapsed
                    self._check(min(elapsed, 4 * _CHECK_SECONDS))
        except KeyboardInterrupt:
            pass
        finally:
            self._shut_down()
        return self.served

    def stop(self) -> None:
        """Make `run` return. Any thread may call this."""
        self._is_stopping = True
        with suppress(OSError):
            self._button.send(b"!")

    def __enter__(self) -> Self:
        def run() -> None:
            try:
                self.run()
            except BaseException as error:
                self._error = error

        self._thread = threading.Thread(target=run, name="evopolicygym-server", daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()
        if self._thread:
            self._thread.join()
        if self._error:
            raise self._error

    def _accept(self) -> None:
        from evopolicygym.serving._worker import ADMITTED, FULL

        excess = sum(each.clients for each in self._workers.values())
        excess -= self._setup.limits.connections
        worker = self._choose()  # before there is a socket for a fork to inherit
        try:
            client = self._listener.accept()[0]
        except (BlockingIOError, ConnectionError):
            return
        except OSError:  # no descriptor is free, and the client waits until one is
            sleep(_CHECK_SECONDS)
            return
        with client:
            if worker and excess < _MOST_REFUSED:
                worker.hand(client, ADMITTED if excess < 0 else FULL)

    def _choose(self) -> Worker | None:
        willing = [each for each in self._workers.values() if each.takes_clients]
        best = min(willing, key=lambda each: (each.pulse.is_still, each.clients), default=None)
        if best and not (best.clients or best.pulse.is_still):
            return best
        most, is_held_up = self._setup.limits.workers, not best or best.pulse.is_still
        if len(willing) >= most * (2 if is_held_up else 1):
            return best
        # A new interpreter takes a core for a second, so many at once would keep clients waiting.
        if not (forking := can_fork()) and len(willing) >= (os.cpu_count() or 1) and not is_held_up:
            return best
        try:
            return self._hire(forking=forking)
        except (OSError, EvaluationError) as error:
            if not best:
                self._report("the server cannot start a worker", error)
            return best

    def _hire(self, *, forking: bool) -> Worker:
        from evopolicygym.serving._workers import Worker

        disown = self._drop_descriptors if forking else None
        worker = Worker(self._setup, self._forms, self._turns.fileno(), disown)
        self._workers[worker.reports.fileno()] = worker
        self._poller.register(worker.reports, select.POLLIN)
        return worker

    def _await_ready(self, worker: Worker) -> None:
        try:
            news = worker.reports.recv()
        except EOFError:
            raise EvaluationError("the server's first worker did not start") from None
        if isinstance(news, Fault):
            raise news.restore()

    def _hear(self, seconds: float) -> list[int]:
        """Take all that the workers report. Gives the descriptors that had something to read."""
        ready = [descriptor for descriptor, _ in self._poller.poll(1000 * seconds)]
        for worker in [self._workers[each] for each in ready if each in self._workers]:
            if not self._read_reports(worker):
                self._bury(worker)
        return ready

    def _read_reports(self, worker: Worker) -> bool:
        from evopolicygym.serving._worker import LEFT, SPOILED

        while worker.reports.poll():
            try:
                news = worker.reports.recv()
            except (EOFError, OSError):
                return False
            if isinstance(news, Fault):
                self._tally.add(news.restore())
            elif isinstance(news, Verdict):
                self._tally.add(news)
            elif news == SPOILED:
                worker.is_spoiled = True
            elif news == LEFT:
                worker.clients, worker.idle_since = worker.clients - 1, monotonic()
        return True

    def _check(self, elapsed: float) -> None:
        seconds = self._setup.offer.timeout_seconds or float("inf")
        for worker in list(self._workers.values()):
            worker.has_hung = worker.pulse.has_stopped(worker.pid, elapsed, seconds)
            if worker.has_hung or worker.has_ended():
                self._read_reports(worker)
                self._bury(worker)
            elif not worker.clients:
                has_company = sum(each.takes_clients for each in self._workers.values()) > 1
                is_spare = has_company and monotonic() - worker.idle_since > _SPARE_SECONDS
                if worker.is_spoiled or is_spare:
                    worker.dismiss()

    def _bury(self, worker: Worker) -> None:
        self._poller.unregister(worker.reports)
        del self._workers[worker.reports.fileno()]
        code = worker.reap()
        if worker.clients and not self._is_stopping:
            what = "hung in native code, and was killed" if worker.has_hung else describe_exit(code)
            lost = "1 connection" if worker.clients == 1 else f"{worker.clients} connections"
            self._report(f"a worker with {lost} {what}")

    def _report(self, message: str, cause: BaseException | None = None) -> None:
        fault = EvaluationError(message)
        fault.__cause__ = cause
        self._tally.add(fault)

    def _shut_down(self) -> None:
        self._is_stopping = True
        for each in (self._listener, self._alarm):
            with suppress(KeyError, ValueError):
                self._poller.unregister(each)
        self._listener.close()
        try:
            for worker in self._workers.values():
                worker.dismiss()
            deadline = monotonic() + _GRACE_SECONDS
            while self._workers and monotonic() < deadline:
                self._hear(_CHECK_SECONDS)
        finally:
            for worker in list(self._workers.values()):
                self._bury(worker)
            self._drop_descriptors()
            self._turns.close()

    def _drop_descriptors(self) -> None:
        """In a fork too, or the other workers would not see the Server go."""
        for each in (self._listener, self._alarm, self._button):
            each.close()
        for worker in self._workers.values():
            worker.drop_descriptors()


def _listen(host: str, port: int) -> socket.socket:
    if type(port) is not int or not 0 <= port < 2**16:
        raise InputError(f"the port must be from 0 to 65535, not {port!r}")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=socket.SOMAXCONN)
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise InputError(f"cannot listen on {host}, port {port}: {cause}") from None
    listener.setblocking(False)
    return listener


def _allow_descriptors(limits: Limits) -> None:
    """The usual soft limit is 1,024, and an Environment may open some files of its own."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 4 * (limits.connections + _MOST_REFUSED) + 16 * limits.workers
    if soft != resource.RLIM_INFINITY and soft < wanted:
        with suppress(ValueError, OSError):
            most = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))
