"""Run Episodes on a Ray cluster, each of its CPUs with an actor.

An Episode's result depends on its plan alone, and each index is accepted once. So the batch of an
actor that dies is simply run again.
"""

from __future__ import annotations

import os
import pickle
import socket
from collections.abc import Callable, Generator
from contextlib import suppress
from time import monotonic
from typing import Any, NamedTuple

from evopolicygym._base.extras import require_extra
from evopolicygym._base.snapshot import files_of
from evopolicygym._episode.faults import Fault
from evopolicygym._records import Confinement, columns
from evopolicygym._records.programs import lend
from evopolicygym._records.trajectories import EnvironmentVersion
from evopolicygym._sandbox.children import TemplateLost
from evopolicygym._versions.parts import describe, difference_from_host
from evopolicygym.errors import EvaluationError, InputError
from evopolicygym.evaluation._pool import pickle_settings
from evopolicygym.evaluation._runner import Batch, EpisodeRunner, Settings
from evopolicygym.evaluation._schedule import Schedule
from evopolicygym.evaluation._scorecard import Finished
from evopolicygym.evaluation._worker import pickled_results, unkept
from evopolicygym.program import Program

_BATCH_SECONDS = 0.5
_GRACE_SECONDS = 2.0
_ATTEMPTS = 4  # a simulator that crashes every time must end the evaluation


class _Reply(NamedTuple):
    results: list[list[Any]]
    """The messages of each. A long record's chunks are references, which Ray can move to a disk."""
    confinement: Confinement | None
    seconds: float


class _Actor:
    def __init__(self, settings: bytes, version: EnvironmentVersion) -> None:
        self._version = version
        self._settings = settings
        self._runner: EpisodeRunner | None = None
        self._held: Program | None = None

    def ready(self) -> str:
        """Gives its node, once the cluster has found room for this actor."""
        import ray

        node: str = ray.get_runtime_context().get_node_id()
        return node

    def hold(self, program: Program) -> Callable[[], Program]:
        """Keep a Program for all actors of this node."""
        self._held = program
        return lend(program)

    def run(self, references: list[Any], batch: Batch) -> _Reply:
        """`references` are to the Program and its loan. Ray would fetch a bare one every time."""
        import ray

        started = monotonic()
        try:
            program = self._borrow(*references)
            self._runner = self._runner or self._start()
        except Exception as error:
            return _Reply([[pickle.dumps(Fault.of(error))]], None, 0.0)
        results: list[list[Any]] = []
        chunks: list[Any] = []
        for last in pickled_results(
            self._runner, program, batch, lambda chunk: chunks.append(ray.put(chunk))
        ):
            results.append([*chunks, last])
            chunks.clear()
        return _Reply(results, self._runner.confinement, monotonic() - started)

    def close(self) -> None:
        if self._runner:
            self._runner.close()

    def _borrow(self, stored: Any, loan: Any) -> Program:
        import ray

        with suppress(ray.exceptions.RayError):
            program: Program = ray.get(loan)()
            if self._held and self._held == program:
                return self._held
            contents = (file.content for file in files_of(program).values())
            if all(isinstance(each, bytes) or os.path.exists(each.path) for each in contents):
                return program
        own: Program = ray.get(stored)  # the lender has died
        self._held = own
        return own

    def _start(self) -> EpisodeRunner:
        """The Benchmark's modules, data and simulator are this node's, and may not be the Host's."""
        settings = pickle.loads(self._settings)
        if difference := difference_from_host(self._version, settings.benchmark):
            raise EvaluationError(
                f"the Ray node {socket.gethostname()} has another version of the Benchmark than "
                f"this machine: it differs in {difference}; install the same on every node"
            )
        return EpisodeRunner(settings, expendable=True)


class _Task(NamedTuple):
    actor: Any
    batch: Batch | None  # None while the actor is starting


class RayPool:
    def __init__(self, settings: Settings, address: str | None) -> None:
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
        require_extra("--ray", "ray")
        import ray

        self._ray: Any = ray
        self._address = address
        self._settings = pickle_settings(settings)
        self._version = describe(settings.benchmark).version
        self._workers = settings.config.workers
        self._actors: list[Any] = []
        self._confinements: set[Confinement] = set()
        self._is_own_connection = False

    @property
    def confinement(self) -> Confinement:
        """The weakest of the nodes'."""
        return min(self._confinements, key=lambda each: each.landlock_abi or 0)

    def run(self, program: Program, batch: Batch) -> Generator[Finished, None, None]:
        ray = self._ray
        self._connect()
        size = self._workers or max(int(ray.cluster_resources().get("CPU", 0)), 1)
        size = min(size, len(batch.plan))
        while len(self._actors) < size:
            self._new_actor()
        schedule = Schedule(batch, size, _BATCH_SECONDS)
        stored_program = ray.put(program)
        # Only an actor that has started gets Episodes: on a busy cluster some may never start.
        tasks = {actor.ready.remote(): _Task(actor, None) for actor in self._actors}
        idle: list[Any] = []
        nodes: dict[Any, str] = {}
        loans: dict[str, Any] = {}
        again: list[Batch] = []
        deaths: dict[int | None, int] = {}
        pace = None
        while not schedule.is_complete:
            while idle and (part := again.pop() if again else schedule.assign(pace)):
                actor = idle.pop()
                if (node := nodes[actor]) not in loans:
                    loans[node] = actor.hold.remote(stored_program)
                tasks[actor.run.remote([stored_program, loans[node]], part)] = _Task(actor, part)
            [reference], _ = ray.wait(list(tasks))
            actor, part = tasks.pop(reference)
            try:
                reply = ray.get(reference)
                if part:
                    self._accept(schedule, part, reply)
                    pace = reply.seconds / len(part.plan)
                else:
                    nodes[actor] = reply
                idle.append(actor)
            except (ray.exceptions.RayError, TemplateLost) as error:
                self._actors.remove(actor)
                loans.pop(nodes.get(actor, ""), None)
                ray.kill(actor)
                actor = self._new_actor()
                tasks[actor.ready.remote()] = _Task(actor, None)
                index = part.first_index if part else None
                deaths[index] = deaths.get(index, 0) + 1
                fault = EvaluationError(f"Ray workers died {deaths[index]} times on the same task")
                fault.__cause__ = error
                if part is None:
                    if deaths[index] >= _ATTEMPTS * size:
                        raise fault from error
                elif deaths[index] >= _ATTEMPTS:
                    schedule.accept(part.first_index, Fault.of(fault), 0)
                else:
                    again += _singly(part)
            yield from schedule.release()

    def close(self) -> None:
        actors, self._actors = self._actors, []
        if closing := [actor.close.remote() for actor in actors]:
            self._ray.wait(closing, num_returns=len(closing), timeout=_GRACE_SECONDS)
        for actor in actors:
            self._ray.kill(actor)
        if self._is_own_connection:
            self._is_own_connection = False
            self._ray.shutdown()

    def _connect(self) -> None:
        if self._ray.is_initialized():
            return
        if self._address is None:
            raise InputError("RayExecution needs an address, or a call to ray.init() before it")
        try:
            self._ray.init(self._address, logging_level="error")
        except Exception as error:
            raise EvaluationError(f"cannot connect to Ray at {self._address}") from error
        self._is_own_connection = True

    def _new_actor(self) -> Any:
        self._actors.append(
            self._ray.remote(num_cpus=1)(_Actor).remote(self._settings, self._version)
        )
        return self._actors[-1]

    def _accept(self, schedule: Schedule, batch: Batch, reply: _Reply) -> None:
        results = [self._receive(messages) for messages in reply.results]
        if isinstance(last := results[-1][0], Fault) and isinstance(last.error, TemplateLost):
            raise last.restore()  # a node that goes down may take this process first
        if reply.confinement:
            self._confinements.add(reply.confinement)
        for index, (result, size) in enumerate(results, batch.first_index):
            schedule.accept(index, result, size)

    def _receive(self, messages: list[Any]) -> tuple[Finished | Fault, int]:
        fetched = (each if type(each) is bytes else self._ray.get(each) for each in messages)
        try:
            return columns.receive(fetched.__next__)
        except OSError as error:
            return unkept(error), 0


def _singly(batch: Batch) -> list[Batch]:
    """Last first, for popping. If one Episode kills its workers, the others are then not lost."""
    return [
        batch._replace(first_index=index, plan=[planned])
        for index, planned in enumerate(batch.plan, batch.first_index)
    ][::-1]
