"""A model's Episodes go into a store, from which a later run takes those that it need not play."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from evopolicygym._base.hashing import Hasher
from evopolicygym._episode.tasks import task_identity
from evopolicygym._records import EpisodeSpec, EvaluationResult
from evopolicygym.benchmark import Benchmark
from evopolicygym.evaluation import PlannedEpisode
from evopolicygym.models._chat import Script
from evopolicygym.trajectory import Store, Trajectory, Transcript, environment_version


class Keeper:
    """The Episodes of one model, with one set of settings, on one split with one seed.

    The server's address is no setting, so a run goes on after the server has moved.
    """

    def __init__(
        self,
        store: Store | str | os.PathLike[str],
        benchmark: Benchmark,
        script: Script,
        *,
        split: str,
        seed: int,
        policy_version: int,
    ) -> None:
        self.environment_version = environment_version(benchmark)
        identity = self.environment_version, script.digest, split, seed, policy_version
        self._evaluation_id = Hasher("model-evaluation").value(identity).digest()[-32:]
        self._benchmark, self._script = benchmark, script
        self._split, self._policy_version = split, policy_version
        self.transcript(0)  # a bad policy version must leave no empty store behind
        self._owns_store = not isinstance(store, Store)
        self._store = store if isinstance(store, Store) else Store(store, create=True)
        self._waiting: list[Trajectory] = []
        self._ids: dict[int, str] = {}

    def stored(self, plan: Sequence[PlannedEpisode]) -> Iterator[tuple[int, Trajectory]]:
        """The planned Episodes that the store has, each with its index."""
        known: dict[int, dict[str, int]] = {}
        for name in self._store.ids_of(self._evaluation_id):
            if (trajectory := self._store[name]).episode and trajectory.conversation:
                samples = known.setdefault(_key(trajectory.episode), {})
                samples[name] = trajectory.policy_seed or 0
        for index, (episode, policy_seed) in enumerate(plan if known else ()):
            if samples := known.get(_key(episode), {}):
                # Any sample of the Episode will do, but not the first to finish, which is short.
                ranked = ((seed != policy_seed, seed, name) for name, seed in samples.items())
                self._ids[index] = name = min(ranked)[2]
                del samples[name]
                yield index, self._store[name]

    def transcript(self, policy_seed: int) -> Transcript:
        transcript = Transcript(
            self._benchmark, policy_version=self._policy_version, split=self._split
        )
        transcript.describe(
            evaluation_id=self._evaluation_id,
            program_digest=self._script.digest,
            program_name=self._script.model.name,
            policy_seed=policy_seed,
        )
        return transcript

    def keep(self, index: int, trajectory: Trajectory) -> None:
        """It is stored at the next `commit`."""
        self._ids[index] = trajectory.trajectory_id
        self._waiting.append(trajectory)

    def commit(self) -> None:
        if self._waiting:
            self._store.add(self._waiting)
            self._waiting = []

    def keep_scores(self, result: EvaluationResult) -> None:
        """For a Benchmark whose own `feedback` knows the scores only once it has all Episodes."""
        self.commit()
        scores = enumerate(result.episode_scores)
        self._store.set_scores((self._ids[index], score) for index, score in scores)

    def close(self) -> None:
        try:
            self.commit()
        finally:
            if self._owns_store:
                self._store.close()


def _key(episode: EpisodeSpec) -> int:
    return task_identity("task", episode, is_from_file=False).seed()
