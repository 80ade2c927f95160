"""Evaluate a Program and keep its Episodes as trajectories."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from evopolicygym._records.programs import check_outside
from evopolicygym.trajectory._recording import Recorder
from evopolicygym.trajectory._store import Store

if TYPE_CHECKING:  # what only reads trajectories loads no evaluator
    from evopolicygym._records import EpisodeSpec, EpisodeSummary, EvaluationResult
    from evopolicygym.benchmark import Benchmark
    from evopolicygym.evaluation import EvaluationConfig, Evaluator
    from evopolicygym.execution import Execution
    from evopolicygym.program import Program


class Recorded(NamedTuple):
    """The result of an evaluation whose Episodes were added to a store."""

    result: EvaluationResult
    environment_version: str
    """What a trainer claims these trajectories by."""


def evaluate_recorded(
    program: Program,
    benchmark: Benchmark,
    store: Store | str | os.PathLike[str],
    *,
    policy_version: int = 0,
    execution: Execution | None = None,
    config: EvaluationConfig | None = None,
    on_summary: Callable[[EpisodeSummary], object] | None = None,
    replay: bool = True,
) -> Recorded:
    """As `evaluate`, and add each Episode to `store`, which is made if it is missing."""
    from evopolicygym.evaluation import EvaluationConfig, Evaluator

    check_outside(program, store.path if isinstance(store, Store) else store)
    config = config or EvaluationConfig()
    with Evaluator(benchmark, execution=execution, config=config) as evaluator:
        # Planned first, so that a mistyped split leaves no empty store behind.
        plan = evaluator.plan(program)
        with Recorder(
            store,
            benchmark,
            policy_version=policy_version,
            program_digest=program.digest,
            program_name=program.name,
            split=config.split,
        ) as recorder:
            result = evaluate_into(
                recorder, evaluator, program, plan, on_summary=on_summary, replay=replay
            )
    return Recorded(result, recorder.environment_version)


def evaluate_into(
    recorder: Recorder,
    evaluator: Evaluator,
    program: Program,
    plan: Iterable[tuple[EpisodeSpec, int]] | None = None,
    *,
    on_summary: Callable[[EpisodeSummary], object] | None = None,
    replay: bool = False,
) -> EvaluationResult:
    """As `evaluate_recorded`, with a warm Evaluator and a Recorder of the caller's own."""

    def summarize(summary: EpisodeSummary) -> None:
        recorder.on_summary(summary)
        if on_summary:
            on_summary(summary)

    result = evaluator.evaluate(
        program, plan, on_record=recorder.on_record, on_summary=summarize, replay=replay
    )
    recorder.finish(result)
    return result
