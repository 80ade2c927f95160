"""The Episodes of an evaluation go into a store."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Final, Self

from evopolicygym._records import EpisodeRecord, Step, Transition
from evopolicygym._records.paging import Paged
from evopolicygym.errors import InputError
from evopolicygym.policy import PolicyValue
from evopolicygym.trajectory._packing import Packed
from evopolicygym.trajectory._store import Store, add_packed
from evopolicygym.trajectory._transcript import Origin, new_id

if TYPE_CHECKING:
    from evopolicygym.benchmark import Benchmark
    from evopolicygym.results import EpisodeSummary, EvaluationResult

_COMMIT_STEPS: Final = 50_000
_COMMIT_SECONDS: Final = 0.5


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
        program_name: str | None = None,
        split: str | None = None,
        evaluation_id: str | None = None,
        resume: bool = False,
    ) -> None:
        from evopolicygym._episode.rules import Rules

        self.evaluation_id = evaluation_id or new_id()
        self._origin = Origin(
            benchmark,
            policy_version,
            program_digest=program_digest,
            program_name=program_name,
            split=split,
            evaluation_id=self.evaluation_id,
        )
        self.environment_version = self._origin.environment_version
        self._rules = Rules(benchmark)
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
        """Take an Episode. Give this method to `evaluate`, as `on_record`."""
        self._keep(None)
        if self._to_skip:
            self._to_skip -= 1
        else:
            self._record = record

    def on_summary(self, summary: EpisodeSummary) -> None:
        """Add the latest Episode, with its failure's detail. Give this as `on_summary`."""
        self._keep(summary.detail)

    def finish(self, result: EvaluationResult) -> None:
        """Commit, and keep the Episodes' scores if only the result knows them."""
        self._keep(None)
        self._commit()
        if not self._rules.scores_episodes and result.episode_scores:
            if len(result.episode_scores) != self.count:
                raise InputError("a Recorder takes all the Episodes of one evaluation, and no more")
            self._store.set_scores(zip(self._ids, result.episode_scores, strict=True))

    def close(self) -> None:
        """Commit what is left, and close the store if it was opened here."""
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
        packed = self._origin.pack(
            record.episode,
            record.initial_observation,
            *_halves(record.transitions),
            failure=record.policy_failure,
            detail=detail,
            refusals=record.retries,
            score=self._rules.score_record(record),
            policy_seed=record.policy_seed,
        )
        self._ids.append(packed.trajectory.trajectory_id)
        self._waiting.append(packed)
        self._waiting_steps += record.steps + 1
        overdue = time.monotonic() - self._committed_at > _COMMIT_SECONDS
        if (
            overdue
            or packed.trajectory.transitions.is_paged
            or self._waiting_steps >= _COMMIT_STEPS
        ):
            self._commit()

    def _commit(self) -> None:
        if self._waiting:
            add_packed(self._store, self._waiting)
            self._waiting, self._waiting_steps = [], 0
        self._committed_at = time.monotonic()


def _halves(transitions: Sequence[Transition]) -> tuple[Sequence[PolicyValue], Sequence[Step]]:
    if type(transitions) is Paged:
        return transitions.view(attrgetter("action")), transitions.view(attrgetter("step"))
    return [each.action for each in transitions], [each.step for each in transitions]
