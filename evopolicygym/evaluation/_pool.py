"""Run Episodes on several cores of this machine, each core with a worker process.

A worker is a fork of the Host where that is safe, and otherwise a new interpreter. If that cannot
have the Benchmark as the Host has it, the Host plays the Episodes itself. The result is the same.
"""

from __future__ import annotations

import os
import pickle
import select
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Generator
from contextlib import closing, suppress
from functools import partial
from multiprocessing.connection import Connection
from time import monotonic, sleep
from weakref import WeakSet

from evopolicygym._base.watchdog import Pulse
from evopolicygym._episode.faults import Fault
from evopolicygym._records import columns
from evopolicygym._records.programs import lend
from evopolicygym._sandbox import interpreter
from evopolicygym._sandbox.detail import describe_exit
from evopolicygym._sandbox.forking import Unreproducible, can_fork, flush_output, module_state
from evopolicygym._sandbox.template import plan_confinement
from evopolicygym.errors import EvaluationError
from evopolicygym.evaluation._placement import usable_cores
from evopolicygym.evaluation._runner import Batch, EpisodeRunner, Settings
from evopolicygym.evaluation._schedule import Schedule
from evopolicygym.evaluation._scorecard import Finished
from evopolicygym.evaluation._witness import is_contradicted
from evopolicygym.evaluation._worker import serve, unkept
from evopolicygym.program import Program

_BATCH_SECONDS = 0.05
_GRACE_SECONDS = 5.0  # for Environment.close() after an interruption
_CHECK_SECONDS = 0.5
_OPENING_CALLS = ("make_environment()", "reset()")
_BOOTSTRAP = (
    "import sys; descriptors, *sys.path[:] = sys.argv[1:]; "
    "from evopolicygym.evaluation._worker import serve; serve(*map(int, descriptors.split()))"
)

# A forked worker closes its copies of these, or the others would not see the Host go.
_EVERY_WORKER: WeakSet[_Worker] = WeakSet()


class WorkerPool:
    def __init__(self, settings: Settings, size: int) -> None:
        self.confinement = plan_confinement(settings.execution)
        self._settings = settings
        self._size = size
        self._workers: list[_Worker] = []
        self._would_have_forked = False
        self._in_host: EpisodeRunner | None = None

    def run(self, program: Program, batch: Batch) -> Generator[Finished, None, None]:
        done = 0
        if self._in_host is None:
            try:
                with closing(self._share(program, batch)) as episodes:
                    for done, finished in enumerate(episodes, 1):  # noqa: B007
                        yield finished
                        del finished
                return
            except EvaluationError as error:
                # Such as an Environment that only the caller's script has registered.
                cannot_open = error.rule == "exception" and error.call in _OPENING_CALLS
                is_ours = isinstance(error, Unreproducible) or (cannot_open and not done)
                if not (self._would_have_forked and is_ours):
                    raise
            self.close()
            self._in_host = EpisodeRunner(self._settings)
        rest = batch._replace(first_index=batch.first_index + done, plan=batch.plan[done:])
        yield from self._in_host.run(program, rest)

    def _start_workers(self, count: int) -> None:
        pickled = None
        if self._settings.execution.start_method == "spawn":
            pickled = pickle_settings((self._settings, {}))
        elif not can_fork():
            self._would_have_forked = True
            pickled = pickle_settings((self._settings, module_state(self._settings.benchmark)))
        started = []
        try:
            for _ in range(count):
                started.append(_Worker(self._settings, spawn=pickled is not None))
        except OSError as error:
            raise EvaluationError(f"the Host cannot start a worker: {error.strerror}") from error
        finally:
            self._workers += started
        if pickled:  # only now, as a large one blocks until its worker reads it
            for worker in started:
                worker.send(pickled)

    def _share(self, program: Program, batch: Batch) -> Generator[Finished, None, None]:
        count = min(self._size, len(batch.plan))
        if len(self._workers) < count:
            self._start_workers(count - len(self._workers))
            batch = batch._replace(witnessed=self._would_have_forked)
        workers = self._workers[:count]
        cores = usable_cores()
        homes = cores * count if count >= len(cores) else [None] * count
        schedule = Schedule(batch, count, _BATCH_SECONDS)
        while not schedule.is_complete:
            for worker, home in zip(workers, homes, strict=False):
                if not worker.pending and (part := schedule.assign(worker.episode_seconds)):
                    worker.give(program, part, home)
            for worker in _with_news([worker for worker in workers if worker.pending]):
                schedule.accept(*worker.receive())
            yield from map(partial(self._confirmed, batch), schedule.release())

    def _confirmed(self, batch: Batch, finished: Finished) -> Finished:
        if (said := finished.testimony) and is_contradicted(
            said, self._settings.benchmark, batch.plan[0].episode
        ):
            raise Unreproducible("a new process plays the Benchmark otherwise")
        return finished

    def close(self) -> None:
        workers, self._workers = self._workers, []
        if self._in_host:
            self._in_host.close()
        try:
            for worker in workers:
                worker.ask_to_stop()
            deadline = monotonic() + _GRACE_SECONDS
            while not all(worker.has_ended() for worker in workers) and monotonic() < deadline:
                sleep(0.001)
        finally:
            for worker in workers:
                worker.kill()


def _with_news(workers: list[_Worker]) -> list[_Worker]:
    poller = select.poll()
    for worker in workers:
        poller.register(worker.channel, select.POLLIN)
    ready = dict(poller.poll(1000 * _CHECK_SECONDS))
    for worker in workers:
        if worker.channel.fileno() not in ready:
            worker.kill_if_hung()
    # A dead worker's socket stays open if a simulator's child has a copy of it.
    return [w for w in workers if (w.channel.fileno() in ready if ready else w.has_ended())]


class _Worker:
    def __init__(self, settings: Settings, *, spawn: bool) -> None:
        self.pending = range(0)
        """The indices of the Episodes that it still owes."""
        self.episode_seconds: float | None = None
        self._program: Program | None = None
        self._exit_code: int | None = None
        self._spawned: subprocess.Popen[bytes] | None = None
        self._call_seconds = settings.environment_seconds
        self._checked = monotonic()
        self._has_hung = False
        with tempfile.TemporaryFile() as file:
            self._pulse = Pulse(file.fileno())
            self._start(None if spawn else settings, file.fileno())

    def _start(self, settings: Settings | None, pulse: int) -> None:
        ours, theirs = (end.detach() for end in socket.socketpair())
        self.channel = Connection(ours)
        lifeline, held = os.pipe()
        self._lifeline = Connection(held, readable=False)
        _EVERY_WORKER.add(self)
        try:
            descriptors = theirs, lifeline, pulse
            self._pid = _fork(descriptors, settings) if settings else self._spawn(descriptors)
        finally:
            os.close(theirs)
            os.close(lifeline)

    def give(self, program: Program, batch: Batch, home: int | None) -> None:
        self.pending = range(batch.first_index, batch.first_index + len(batch.plan))
        self._given = monotonic(), len(batch.plan)
        message = (None if program == self._program else lend(program), batch, home)
        self.send(pickle_settings(message) if self._spawned else pickle.dumps(message))
        if program != self._program:
            self._program = program  # whose files the worker has on loan

    def receive(self) -> tuple[int, Finished | Fault, int]:
        """The next result, with its index and its size."""
        try:
            result, size = columns.receive(self._next_message)
        except EOFError:
            result, size = Fault.of(self._death()), 0
        except OSError as error:
            result, size = unkept(error), 0
            self.kill()
        index = self.pending[0]
        self.pending = range(0) if isinstance(result, Fault) else self.pending[1:]
        since, count = self._given
        self.episode_seconds = (monotonic() - since) / count
        return index, result, size

    def ask_to_stop(self) -> None:
        if self.pending and not self.has_ended():
            os.kill(self._pid, signal.SIGTERM)
        else:
            self.send(b"")  # the end of the socket would not arrive if a fork of the Host has it
        self.channel.close()

    def has_ended(self, *, wait: bool = False) -> bool:
        if self._exit_code is None:
            if self._spawned:
                self._exit_code = self._spawned.wait() if wait else self._spawned.poll()
            else:
                try:
                    pid, status = os.waitpid(self._pid, 0 if wait else os.WNOHANG)
                except ChildProcessError:  # the Host ignores SIGCHLD, so the system has reaped it
                    pid, status = self._pid, 0
                self._exit_code = os.waitstatus_to_exitcode(status) if pid else None
            if self._exit_code is not None:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(self._pid, signal.SIGKILL)  # what its simulators left running
        return self._exit_code is not None

    def kill_if_hung(self) -> None:
        """Its death is then its next news."""
        if (now := monotonic()) - self._checked >= _CHECK_SECONDS:
            self._checked = now
            if self._pulse.has_stopped(self._pid, _CHECK_SECONDS, self._call_seconds):
                self._has_hung = True
                if not self.has_ended():
                    os.kill(self._pid, signal.SIGKILL)

    def kill(self) -> None:
        if not self.has_ended():
            os.kill(self._pid, signal.SIGKILL)
            self.has_ended(wait=True)
        self.drop_descriptors()

    def drop_descriptors(self) -> None:
        self.channel.close()
        self._lifeline.close()
        self._pulse.close()

    def _spawn(self, descriptors: tuple[int, int, int]) -> int:
        self._spawned = subprocess.Popen(
            [sys.executable, "-c", _BOOTSTRAP, " ".join(map(str, descriptors)), *sys.path],
            pass_fds=descriptors,
            process_group=0,
        )
        return self._spawned.pid

    def _next_message(self) -> bytes:
        with suppress(OSError):
            if self._exit_code is None or self.channel.poll():
                return self.channel.recv_bytes()
        raise EOFError

    def send(self, message: bytes) -> None:
        with suppress(OSError):  # its death shows when its result is due
            self.channel.send_bytes(message)

    def _death(self) -> EvaluationError:
        self.kill()
        assert self._exit_code is not None
        if self._has_hung:
            return EvaluationError(
                "the Benchmark hung, and its worker was killed; see environment_timeout_seconds"
            )
        ending = describe_exit(self._exit_code)
        return EvaluationError(f"the worker that ran the Benchmark's Environment {ending}")


def _fork(descriptors: tuple[int, int, int], settings: Settings) -> int:
    flush_output()  # or the worker would print the Host's buffers again
    # Until the worker has its own handlers, a Ctrl-C would unwind its copy of the Host's stack.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM))
    try:
        if pid := os.fork():
            interpreter.leave_to_fork()
            return pid
        for worker in _EVERY_WORKER:
            worker.drop_descriptors()
        serve(*descriptors, settings)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def pickle_settings(settings: object) -> bytes:
    """For a worker that is no fork of the Host. Works for a class defined in a script too."""
    import cloudpickle  # type: ignore[import-untyped]

    try:
        return bytes(cloudpickle.dumps(settings))
    except Exception as error:
        raise Unreproducible(
            "the Benchmark cannot be pickled for other processes; use workers=1"
        ) from error
