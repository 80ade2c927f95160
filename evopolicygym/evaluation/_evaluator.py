"""Evaluate a Program: choose where Episodes run, collect them in order, and score them."""

from __future__ import annotations

import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING, Protocol, Self

from evopolicygym._episode.rules import FileBenchmark, Rules
from evopolicygym._episode.sinks import Sink
from evopolicygym._episode.tasks import Computed
from evopolicygym._records import (
    Confinement,
    EpisodeRecord,
    EpisodeSpec,
    EpisodeSummary,
    EvaluationConfig,
    EvaluationResult,
)
from evopolicygym._sandbox.hiding import refuse_copies
from evopolicygym.benchmark import Benchmark
from evopolicygym.evaluation._placement import usable_cores
from evopolicygym.evaluation._plan import (
    PlannedEpisode,
    plan_episodes,
    refuse_informed,
    resolve_seed,
)
from evopolicygym.evaluation._runner import Batch, EpisodeRunner, Settings
from evopolicygym.evaluation._scorecard import Finished, Scorecard
from evopolicygym.execution import Execution, ProcessExecution, RayExecution
from evopolicygym.policy import PolicyValue
from evopolicygym.program import Program

if TYPE_CHECKING:
    from evopolicygym.evaluation._replay import Replay


def evaluate(
    program: Program,
    benchmark: Benchmark,
    *,
    execution: Execution | None = None,
    config: EvaluationConfig | None = None,
    on_record: Callable[[EpisodeRecord], object] | None = None,
    on_summary: Callable[[EpisodeSummary], object] | None = None,
    sink: Callable[[int], Sink] | None = None,
    replay: bool = True,
) -> EvaluationResult:
    """Run `program` on the Episodes that `config` names, confined unless `execution` says not.

    A Policy's failure ends its Episode and is part of the result. A fault of the Benchmark or the
    Host raises EvaluationError, and Ctrl-C raises EvaluationInterrupted; both have the finished
    `episodes`. `on_record` and then `on_summary` get each Episode, in order, in the calling thread.
    `sink` makes a Sink from an Episode's index, in the process that plays it, so it must pickle.
    With `replay`, default Feedback has drawings of the first Episode, if its Environment draws.
    """
    _require(program, Program, "program")
    with Evaluator(benchmark, execution=execution, config=config) as evaluator:
        return evaluator.evaluate(
            program, on_record=on_record, on_summary=on_summary, sink=sink, replay=replay
        )


class Evaluator:
    """Evaluates one Program after another, keeping its processes warm in between.

    Use it in a `with` block. It can go on after a fault. Threads that share it take turns.
    """

    def __init__(
        self,
        benchmark: Benchmark,
        *,
        execution: Execution | None = None,
        config: EvaluationConfig | None = None,
    ) -> None:
        execution = ProcessExecution.confined() if execution is None else execution
        config = EvaluationConfig() if config is None else config
        if type(execution) is not RayExecution:
            _require(execution, ProcessExecution, "execution")
        _require(config, EvaluationConfig, "config")
        self._rules = Rules(benchmark)
        self._config = config
        self._lock = threading.RLock()
        self._is_evaluating = False
        process = execution.process if isinstance(execution, RayExecution) else execution
        self._settings = Settings(benchmark, process, config)
        self._scheduler = _choose_scheduler(benchmark, execution, config)

    def evaluate(
        self,
        program: Program,
        plan: Iterable[tuple[EpisodeSpec, int]] | None = None,
        *,
        on_record: Callable[[EpisodeRecord], object] | None = None,
        on_summary: Callable[[EpisodeSummary], object] | None = None,
        sink: Callable[[int], Sink] | None = None,
        replay: bool = False,
    ) -> EvaluationResult:
        """As the function `evaluate`, but with no replay unless asked: that takes longer than
        many a warm evaluation.

        `plan` has each Episode with its Policy's seed. Without it, the config's split, seed and
        number of Episodes are planned.
        """
        _require(program, Program, "program")
        refuse_copies(program, self._rules.benchmark)
        frames, cores = self._replay_frames() if replay else 0, usable_cores()
        with self._turn():  # a Benchmark need not be safe to plan from two threads either
            planned = self._planned(program, plan)
        batch = Batch(0, planned, on_record is not None, sink, frames > 0)
        drawing: Replay | None = None
        with self._turn(), Scorecard(self._rules, batch.plan) as scorecard, ExitStack() as stack:
            try:
                with closing(self._scheduler.run(program, batch)) as episodes:
                    for index in range(len(batch.plan)):
                        finished = next(episodes)
                        if finished.actions is not None:
                            first = batch.plan[0].episode
                            drawing = self._draw(first, finished.actions, frames, cores)
                            stack.callback(drawing.close)
                        if on_record and finished.record:
                            on_record(finished.record)
                        summary = scorecard.add(index, finished)
                        if on_summary:
                            on_summary(summary)
                        del finished  # or two records would be held while the next is made
                    next(episodes, None)  # a scheduler tidies up after its last Episode
                result = scorecard.result(program.digest, self._scheduler.confinement)
                return drawing.add_to(result) if drawing else result
            except BaseException:
                self.close()
                raise

    def plan(self, *programs: Program) -> Sequence[PlannedEpisode]:
        """The config's Episodes. Raises ProgramSourceError if a Program has their default seed."""
        benchmark, config = self._rules.benchmark, self._config
        seed = resolve_seed(benchmark, config.split, config.seed)
        if config.seed is None:
            for program in programs:
                refuse_informed(program, seed)
        return plan_episodes(
            benchmark, config.split, seed=seed, count=config.episodes, samples=config.samples
        )

    def close(self) -> None:
        """End every process that this started. A later evaluation starts new ones."""
        with self._lock:
            self._scheduler.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with self._lock:
            if self._is_evaluating:
                raise RuntimeError("an Evaluator cannot evaluate from inside one of its callbacks")
            self._is_evaluating = True
            try:
                yield
            finally:
                self._is_evaluating = False

    def _replay_frames(self) -> int:
        benchmark = self._rules.benchmark
        if isinstance(benchmark, FileBenchmark) and self._rules.trace(0):  # default Feedback
            return benchmark.trace_limits.frames
        return 0

    def _draw(
        self, episode: EpisodeSpec, actions: list[PolicyValue], frames: int, cores: list[int]
    ) -> Replay:
        from evopolicygym._sandbox.forking import can_fork
        from evopolicygym.evaluation._replay import Job, Replay

        settings = self._settings
        job = Job(settings.benchmark, episode, actions, frames, settings.environment_seconds, cores)
        return Replay(job, spawn=settings.execution.start_method == "spawn" or not can_fork())

    def _planned(
        self, program: Program, plan: Iterable[tuple[EpisodeSpec, int]] | None
    ) -> Sequence[PlannedEpisode]:
        if plan is None:
            return self.plan(program)
        if isinstance(plan, Computed):  # it may be far too long to hold
            return plan
        planned = [PlannedEpisode(*pair) for pair in plan]
        if not planned:
            raise ValueError("the plan has no Episodes")
        for episode, policy_seed in planned:
            EpisodeRecord(episode, policy_seed, None, ())  # its schema has the rules for both
        return planned


class _Scheduler(Protocol):
    @property
    def confinement(self) -> Confinement: ...

    def run(self, program: Program, batch: Batch) -> Generator[Finished, None, None]:
        """Yield the Episodes in order, up to the first fault."""
        ...

    def close(self) -> None: ...


def _choose_scheduler(
    benchmark: Benchmark, execution: Execution, config: EvaluationConfig
) -> _Scheduler:
    if isinstance(execution, RayExecution):
        from evopolicygym.evaluation._ray import RayPool

        return RayPool(Settings(benchmark, execution.process, config), execution.address)
    settings = Settings(benchmark, execution, config)
    if config.workers == 1 or not (config.workers or isinstance(benchmark, FileBenchmark)):
        return EpisodeRunner(settings)
    from evopolicygym.evaluation._pool import WorkerPool

    return WorkerPool(settings, config.workers or len(usable_cores()))


def _require(value: object, kind: type, name: str) -> None:
    if type(value) is not kind:
        raise TypeError(f"{name} must be {kind.__name__}, not {type(value).__name__}")
