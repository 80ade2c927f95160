"""Episodes become trajectories."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Final, Self

from evopolicygym._base.hashing import Hasher
from evopolicygym._records import EpisodeRecord, EpisodeSpec, PolicyFailure, Step
from evopolicygym._records.trajectories import BenchmarkIdentity, ToolContract, Trajectory
from evopolicygym._records.transitions import PARTS, Transitions
from evopolicygym.errors import InputError
from evopolicygym.policy import PolicyValue
from evopolicygym.trajectory._admission import check_version
from evopolicygym.trajectory._packing import Packed, seal_new
from evopolicygym.trajectory._records import FORMAT_VERSION
from evopolicygym.trajectory._store import Store, add_packed

if TYPE_CHECKING:
    from evopolicygym.benchmark import Benchmark
    from evopolicygym.results import EpisodeSummary, EvaluationResult

_COMMIT_STEPS: Final = 50_000
_COMMIT_SECONDS: Final = 0.5


def environment_version(benchmark: Benchmark) -> str:
    """The Benchmark's id, `@`, and the start of the digest of its parameters."""
    spec = benchmark.spec
    return f"{spec.id}@{spec.environment_digest.removeprefix('sha256:')[:12]}"


def new_id() -> str:
    """The time, which keeps a store's index in order, and 80 random bits."""
    return f"{time.time_ns() // 10**6:012x}{os.urandom(10).hex()}"


def step_columns(
    actions: Iterable[PolicyValue], steps: Sequence[Step]
) -> dict[str, tuple[Any, ...]]:
    """The columns of the transitions that an Environment's checked Steps make."""
    columns: dict[str, tuple[Any, ...]] = {
        "action": tuple(actions),
        "observation": tuple([step.observation for step in steps]),
        "task": tuple([step.reward for step in steps]),
        "metrics": tuple([step.metrics for step in steps]),
    }
    for last in steps[-1:]:  # no other Step can have an ending
        running = len(steps) - 1
        columns["terminated"] = (False,) * running + (last.terminated,)
        columns["truncated"] = (False,) * running + (last.truncated,)
        columns["termination_reason"] = (None,) * running + (last.ending_reason,)
    parts = [step.reward_parts for step in steps]
    if any(parts):
        plain = {part: (0.0,) * len(steps) for part in PARTS} | {"task": columns["task"]}
        for part in PARTS:
            columns[part] = tuple(map(getattr, parts, [part] * len(parts), plain[part]))
    if any(columns["metrics"]):
        columns["tool_error"] = tuple(map(_tool_error, columns["metrics"]))
    return columns


def _tool_error(metrics: PolicyValue) -> str | None:
    error = metrics.get("tool_error") if isinstance(metrics, dict) else None
    return error if isinstance(error, str) else None


class Origin:
    """What the trajectories of one policy version on one Benchmark have in common."""

    def __init__(self, benchmark: Benchmark, policy_version: int, **fields: str | None) -> None:
        check_version("policy_version", policy_version)
        spec = benchmark.spec
        self.environment_version = environment_version(benchmark)
        self._task_domain = f"{self.environment_version}/task/v1"
        self._fields: Mapping[str, Any] = {
            "format_version": FORMAT_VERSION,
            "environment_version": self.environment_version,
            "policy_version": policy_version,
            "verifier_version": spec.id,
            "tool_contract": ToolContract(spec.action_space, spec.observation_space),
            "benchmark": BenchmarkIdentity(
                spec.id,
                type(benchmark).__module__.partition(".")[0],
                dict(spec.environment_parameters),
                spec.primary_metric,
                spec.score_direction,
            ),
            **fields,
        }

    def sample(
        self,
        episode: EpisodeSpec,
        transitions: Transitions,
        failure: PolicyFailure | None,
        **fields: Any,
    ) -> Packed:
        """A sealed trajectory with a new id."""
        task = Hasher(self._task_domain).number(episode.environment_seed).value(episode.scenario)
        trajectory = Trajectory(
            trajectory_id=new_id(),
            task_id=task.digest().removeprefix("sha256:")[:24],
            reward_status="policy_failed" if failure else "completed",
            lifecycle_state="failed" if failure else "rewarded",
            episode=episode,
            transitions=transitions,
            failure=failure,
            **self._fields,
            **fields,
        )
        return seal_new(trajectory)


class Recorder:
    """Puts the Episodes of one evaluation into a store, which it creates if need be.

    Give `on_record` and `on_summary` to `evaluate`, inside a `with` block. Episodes are committed
    in small batches, and leaving the block commits the rest, after an error too. With `resume`, an
    evaluation that was cut off may be played again from its start: as many Episodes as the store
    has under `evaluation_id` are skipped.
    """

    def __init__(
        self,
        store: Store | str | os.PathLike[str],
        benchmark: Benchmark,
        *,
        policy_version: int = 0,
        program_digest: str | None = None,
        split: str | None = None,
        evaluation_id: str | None = None,
        resume: bool = False,
    ) -> None:
        from evopolicygym.authoring import SchemaBenchmark
        from evopolicygym.authoring._scoring import feedback_reducer

        self.evaluation_id = evaluation_id or new_id()
        self._origin = Origin(
            benchmark,
            policy_version,
            program_digest=program_digest,
            split=split,
            evaluation_id=self.evaluation_id,
        )
        self.environment_version = self._origin.environment_version
        reducer = feedback_reducer(benchmark)
        self._scorer = reducer if isinstance(reducer, SchemaBenchmark) else None
        self._owns_store = not isinstance(store, Store)
        self._store = store if isinstance(store, Store) else Store(store, create=True)
        self._record: EpisodeRecord | None = None
        self._ids = self._store.ids_of(self.evaluation_id) if resume else []
        self._to_skip = len(self._ids)
        self._waiting: list[Packed] = []
        self._waiting_steps = 0
        self._committed_at = time.monotonic()

    @property
    def count(self) -> int:
        """How many Episodes have been recorded."""
        return len(self._ids)

    def on_record(self, record: EpisodeRecord) -> None:
        self._keep(None)
        if self._to_skip:
            self._to_skip -= 1
        else:
            self._record = record

    def on_summary(self, summary: EpisodeSummary) -> None:
        self._keep(summary.detail)

    def finish(self, result: EvaluationResult) -> None:
        """Commit, and keep the Episodes' scores if only the result knows them."""
        self._keep(None)
        self._commit()
        if self._scorer is None and result.episode_scores:
            if len(result.episode_scores) != self.count:
                raise InputError("a Recorder takes all the Episodes of one evaluation, and no more")
            self._store.set_scores(zip(self._ids, result.episode_scores, strict=True))

    def close(self) -> None:
        try:
            self._keep(None)
            self._commit()
        finally:
            if self._owns_store:
                self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _keep(self, detail: str | None) -> None:
        record, self._record = self._record, None
        if record is None:
            return
        actions = [transition.action for transition in record.transitions]
        steps = [transition.step for transition in record.transitions]
        packed = self._origin.sample(
            record.episode,
            Transitions(len(steps), step_columns(actions, steps)),
            record.policy_failure,
            failure_detail=detail and detail.encode(errors="backslashreplace").decode(),
            initial_state=record.initial_observation,
            policy_seed=record.policy_seed,
            # An index past every trace's limit, as only the score is wanted.
            score=self._scorer.reduce(record, sys.maxsize).score if self._scorer else None,
        )
        self._ids.append(packed.trajectory.trajectory_id)
        self._waiting.append(packed)
        self._waiting_steps += len(steps) + 1
        overdue = time.monotonic() - self._committed_at > _COMMIT_SECONDS
        if overdue or self._waiting_steps >= _COMMIT_STEPS:
            self._commit()

    def _commit(self) -> None:
        if self._waiting:
            add_packed(self._store, self._waiting)
            self._waiting, self._waiting_steps = [], 0
        self._committed_at = time.monotonic()
