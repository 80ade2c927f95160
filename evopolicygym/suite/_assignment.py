"""One member as a player gets it, and the Measurement that the player gives back."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple, TypeAlias

import attrs

from evopolicygym._base.text import clip
from evopolicygym._episode.rules import spec_of
from evopolicygym._records import EpisodeSummary, EvaluationConfig, EvaluationResult
from evopolicygym._records.runs import AssessmentResult
from evopolicygym._records.suites import Measurement, Member
from evopolicygym.benchmark import Benchmark
from evopolicygym.evaluation import resolve_seed
from evopolicygym.execution import Execution, RayExecution
from evopolicygym.policy import PolicyValue
from evopolicygym.statistics import (
    FEWEST_TASKS,
    is_constant,
    mean_interval,
    task_means,
    unseen_share,
    why_no_interval,
)
from evopolicygym.suite._file import Suite
from evopolicygym.suite._folder import Slot
from evopolicygym.trajectory import environment_version

OnEpisode: TypeAlias = Callable[[object], object]
Progress: TypeAlias = Callable[[str, int], AbstractContextManager[OnEpisode]]
"""Given a label and a number of Episodes, it gives what to call with each that is finished."""


class Job(NamedTuple):
    identity: PolicyValue
    """All that the player adds to what the score depends on."""
    play: Callable[[Slot, OnEpisode], Measurement]


@attrs.frozen
class Assignment:
    suite: Suite
    member: Member
    benchmark: Benchmark
    config: EvaluationConfig
    """Its `episodes` have been counted. Its seed is None unless the user gave one."""
    execution: Execution

    @property
    def seed(self) -> int:
        return resolve_seed(self.benchmark, self.config.split, self.config.seed)

    @property
    def limits(self) -> PolicyValue:
        """Those that can make a Policy fail. The number of workers changes no result."""
        execution = self.execution
        process = execution.process if isinstance(execution, RayExecution) else execution
        seconds = self.config.episode_timeout_seconds
        return [seconds, process.memory_limit_bytes, process.scratch_limit_bytes]

    def evaluated(self, result: EvaluationResult, **more: str | None) -> Measurement:
        return self._measured(result, result.feedback.score, result.episodes, self.seed, **more)

    def assessed(self, result: AssessmentResult, **more: str | None) -> Measurement:
        return self._measured(result, result.score, result.episode_results, None, **more)

    def _measured(
        self,
        result: EvaluationResult | AssessmentResult,
        score: float,
        episodes: Sequence[EpisodeSummary],
        seed: int | None,
        record: str | None = None,
        note: str | None = None,
    ) -> Measurement:
        spec, scores, tasks = spec_of(self.benchmark), result.episode_scores, result.episode_tasks
        interval = mean_interval(scores, tasks=tasks, metric=spec.primary_metric)
        means = task_means(scores, tasks)
        is_uniform = not interval and len(means) >= FEWEST_TASKS and is_constant(means)
        failed = [episode for episode in episodes if episode.failure]
        return Measurement(
            benchmark_id=spec.id,
            environment_version=environment_version(self.benchmark),
            primary_metric=spec.primary_metric,
            score_direction=spec.score_direction,
            program_digest=result.program_digest,
            seed=seed,
            episodes=len(episodes),
            failed=len(failed),
            score=score,
            interval=interval,
            why_no_interval=None if interval else why_no_interval(scores, tasks=tasks),
            unseen_share=unseen_share(len(means)) if is_uniform else None,
            first_failure=_told(failed[0]) if failed else None,
            record=record,
            note=note,
        )


def _told(episode: EpisodeSummary) -> str:
    return f"{episode.failure}: {clip((episode.detail or '').strip(), 2000, 'ends')}"
