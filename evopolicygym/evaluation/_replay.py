"""Draws the first Episode of an evaluation, in a process of its own, while the others are played.

So a renderer that crashes, hangs or changes its simulator can change no score.
"""

from __future__ import annotations

import os
import pickle
import signal
import stat
import subprocess
import sys
import tempfile
from collections.abc import Collection
from contextlib import suppress
from math import ceil
from typing import IO, NamedTuple, NoReturn

import attrs

from evopolicygym._episode.replay_image import missing, replay_artifacts
from evopolicygym._episode.rules import Rules
from evopolicygym._records import Artifact, EpisodeSpec, EvaluationResult
from evopolicygym.benchmark import Benchmark
from evopolicygym.policy import PolicyValue

_SPAWNED = (
    "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); "
    f"from {__name__} import draw; draw(pickle.load(sys.stdin.buffer), int(sys.argv[1]))"
)


class Job(NamedTuple):
    benchmark: Benchmark
    episode: EpisodeSpec
    actions: list[PolicyValue]
    frames: int
    seconds: float
    cores: Collection[int]


class Replay:
    """Starts at once. Close it, whether or not it was added to Feedback."""

    def __init__(self, job: Job, *, spawn: bool) -> None:
        self._seconds = job.seconds
        self._file: IO[bytes] | None = None
        self._spawned: subprocess.Popen[bytes] | None = None
        self._pid = 0
        with suppress(OSError, pickle.PicklingError, TypeError):  # the replay is missing then
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
            self._pid = (self._spawn if spawn else _fork)(job, self._file.fileno())

    def add_to(self, result: EvaluationResult) -> EvaluationResult:
        """Wait for the drawings, and put them among the Artifacts."""
        artifacts = (*result.feedback.artifacts, *self._artifacts())
        return attrs.evolve(result, feedback=attrs.evolve(result.feedback, artifacts=artifacts))

    def close(self) -> None:
        if self._pid:
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGKILL)
            self._wait()
        if self._file:
            self._file.close()

    def _artifacts(self) -> list[Artifact]:
        if not (self._pid and self._file):
            return [missing("no process could be started to draw it")]
        code = self._wait()
        self._file.seek(0)
        with suppress(EOFError, pickle.UnpicklingError):
            artifacts: list[Artifact] = pickle.load(self._file)
            return artifacts
        if code == -signal.SIGALRM:
            return [missing(f"drawing took over {self._seconds:g} seconds")]
        return [missing("the renderer crashed")]

    def _wait(self) -> int:
        code = 0
        with suppress(ChildProcessError):  # the caller reaps its children itself
            if self._spawned:
                code = self._spawned.wait()
            else:
                code = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
        self._pid = 0
        return code

    def _spawn(self, job: Job, output: int) -> int:
        import cloudpickle  # type: ignore[import-untyped]

        with tempfile.TemporaryFile() as given:
            given.write(pickle.dumps(sys.path) + cloudpickle.dumps(job))
            given.seek(0)
            command = [sys.executable, "-P", "-c", _SPAWNED, str(output)]
            self._spawned = subprocess.Popen(command, stdin=given, pass_fds=[output])
        return self._spawned.pid


def _fork(job: Job, output: int) -> int:
    # A Ctrl-C must not unwind the child's copy of the Host's stack.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM))
    try:
        return os.fork() or draw(job, output)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def draw(job: Job, output: int) -> NoReturn:
    try:
        _detach(job)
        try:
            rules = Rules(job.benchmark, timeout_seconds=None)
            artifacts = replay_artifacts(rules, job.episode, job.actions, job.frames)
        except Exception as error:
            cause = error.__cause__ or error
            artifacts = [missing(f"{type(cause).__name__}: {cause}")]
        with open(output, "wb") as file:
            pickle.dump(artifacts, file)
    finally:
        os._exit(0)  # without the Host's clean-up


def _detach(job: Job) -> None:
    """Print nothing, hold no pipe of the Host's open, and end in time even if the Host is gone."""
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in map(int, os.listdir("/dev/fd")):
        with suppress(OSError):
            kind = stat.S_IFMT(os.fstat(descriptor).st_mode)
            if descriptor <= 2 or kind in (stat.S_IFIFO, stat.S_IFSOCK):
                os.dup2(null, descriptor)
    for number in (signal.SIGALRM, signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    signal.alarm(min(ceil(job.seconds), 2**30))
    if sys.platform == "linux":
        os.sched_setaffinity(0, job.cores)  # the Host may be held to one
