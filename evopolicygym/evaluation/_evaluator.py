"""Evaluate a Program: choose where Episodes run, collect them in order, and score them."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from math import isclose
from typing import Protocol, Self

from evopolicygym._episode.faults import benchmark_call, expect
from evopolicygym._records import (
    BenchmarkSpec,
    Confinement,
    EpisodeRecord,
    EpisodeSpec,
    EpisodeSummary,
    EvaluationConfig,
    EvaluationResult,
    Feedback,
)
from evopolicygym.authoring._schema_benchmark import SchemaBenchmark, Scored
from evopolicygym.authoring._scoring import feedback_reducer
from evopolicygym.benchmark import Benchmark
from evopolicygym.errors import EvaluationError, EvaluationInterrupted
from evopolicygym.evaluation._placement import usable_cores
from evopolicygym.evaluation._plan import PlannedEpisode, plan_episodes
from evopolicygym.evaluation._runner import Batch, EpisodeRunner, Finished, Settings
from evopolicygym.execution import Execution, ProcessExecution, RayExecution
from evopolicygym.program import Program


def evaluate(
    program: Program,
    benchmark: Benchmark,
    *,
    execution: Execution | None = None,
    config: EvaluationConfig | None = None,
    on_record: Callable[[EpisodeRecord], object] | None = None,
    on_summary: Callable[[EpisodeSummary], object] | None = None,
) -> EvaluationResult:
    """Run `program` on the Episodes that `config` names, confined unless `execution` says not.

    A Policy's failure ends its Episode and is part of the result. A fault of the Benchmark or the
    Host raises EvaluationError, and Ctrl-C raises EvaluationInterrupted; both have the finished
    `episodes`. `on_record` and then `on_summary` get each Episode, in order, in the calling thread.
    """
    _require(program, Program, "program")
    with Evaluator(benchmark, execution=execution, config=config) as evaluator:
        return evaluator.evaluate(program, on_record=on_record, on_summary=on_summary)


class Evaluator:
    """Evaluates one Program after another, keeping its processes warm in between.

    Use it in a `with` block, and from one thread at a time. It can go on after a fault.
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
        with benchmark_call("spec"):  # before Python 3.12, isinstance runs the property
            is_benchmark = isinstance(benchmark, Benchmark) and not isinstance(benchmark, type)
            spec = benchmark.spec if is_benchmark else None
        if not is_benchmark:
            raise TypeError(f"benchmark must be a Benchmark, not {type(benchmark).__name__}")
        expect(spec, BenchmarkSpec, "a Benchmark's spec")
        assert spec is not None
        self._benchmark = benchmark
        self._spec = spec
        self._config = config
        self._scheduler = _choose_scheduler(benchmark, spec, execution, config)

    def evaluate(
        self,
        program: Program,
        plan: Iterable[tuple[EpisodeSpec, int]] | None = None,
        *,
        on_record: Callable[[EpisodeRecord], object] | None = None,
        on_summary: Callable[[EpisodeSummary], object] | None = None,
    ) -> EvaluationResult:
        """As the function `evaluate`.

        `plan` has each Episode with its Policy's seed. Without it, the config's split, seed and
        number of Episodes are planned.
        """
        _require(program, Program, "program")
        batch = Batch(0, self._planned(plan), keep_records=on_record is not None)
        summaries: list[EpisodeSummary] = []
        distinct: dict[EpisodeSummary, EpisodeSummary] = {}  # one traceback often fails them all
        reduced: list[object] = []
        try:
            with closing(self._scheduler.run(program, batch)) as episodes:
                for finished in episodes:
                    if on_record and finished.record:
                        on_record(finished.record)
                    summary = finished.summary
                    if summary.detail:
                        summary = distinct.setdefault(summary, summary)
                    summaries.append(summary)
                    reduced.append(finished.reduced)
                    if on_summary:
                        on_summary(summary)
                    del finished  # or two records would be held while the next is made
            with benchmark_call("feedback()"):
                feedback = feedback_reducer(self._benchmark).conclude(reduced)
            expect(feedback, Feedback, "feedback()")
        except BaseException as error:
            self.close()
            if isinstance(error, EvaluationError):
                error.episodes = tuple(summaries)
            elif isinstance(error, KeyboardInterrupt):
                interrupted = EvaluationInterrupted(*error.args)
                interrupted.episodes = tuple(summaries)
                raise interrupted.with_traceback(error.__traceback__) from None
            raise
        return EvaluationResult(
            self._spec.id,
            self._spec.environment_digest,
            program.digest,
            feedback,
            summaries,
            self._scheduler.confinement,
            _episode_scores(feedback.score, summaries, reduced),
        )

    def close(self) -> None:
        """End every process that this started. A later evaluation starts new ones."""
        self._scheduler.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _planned(self, plan: Iterable[tuple[EpisodeSpec, int]] | None) -> Sequence[PlannedEpisode]:
        if plan is None:
            config = self._config
            return plan_episodes(
                self._benchmark, config.split, seed=config.seed, count=config.episodes
            )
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
    benchmark: Benchmark, spec: BenchmarkSpec, execution: Execution, config: EvaluationConfig
) -> _Scheduler:
    if isinstance(execution, RayExecution):
        from evopolicygym.evaluation._ray import RayPool

        return RayPool(Settings(benchmark, spec, execution.process, config), execution.address)
    settings = Settings(benchmark, spec, execution, config)
    if config.workers == 1 or not (config.workers or isinstance(benchmark, SchemaBenchmark)):
        return EpisodeRunner(settings)
    from evopolicygym.evaluation._pool import WorkerPool

    return WorkerPool(settings, config.workers or len(usable_cores()))


def _episode_scores(
    score: float, summaries: Sequence[EpisodeSummary], reduced: Sequence[object]
) -> list[float]:
    """The terms that `score` is the mean of, where they are known."""
    terms = [each.score for each in reduced if isinstance(each, Scored)] or [
        summary.reward for summary in summaries if summary.reward is not None
    ]
    mean = sum(term / len(summaries) for term in terms)
    return terms if len(terms) == len(summaries) and isclose(mean, score, abs_tol=1e-12) else []


def _require(value: object, kind: type, name: str) -> None:
    if type(value) is not kind:
        raise TypeError(f"{name} must be {kind.__name__}, not {type(value).__name__}")
