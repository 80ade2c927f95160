"""Which Episode a client gets. Each comes from the Benchmark's plan for the one split that is served.

A client's seed is hashed before the Benchmark sees it. So it cannot steer a Benchmark whose splits
are ranges of one line of seeds from the served range into another.
"""

from __future__ import annotations

import secrets
from collections.abc import Sequence
from typing import Final

from evopolicygym._base.hashing import Hasher
from evopolicygym._episode.tasks import has_tasks
from evopolicygym._records import EpisodeSpec
from evopolicygym.benchmark import Benchmark
from evopolicygym.errors import InputError
from evopolicygym.evaluation import PlannedEpisode, plan_episodes, resolve_count, resolve_seed

TRAIN: Final = "train"

# Without tasks, Episode N is the last of a plan of N + 1, which costs the time of them all.
_MOST_INDEXED: Final = 10_000


class Deck:
    """Raises PlanningError for an unknown split, and its methods as `plan_episodes` does."""

    def __init__(self, benchmark: Benchmark, split: str, seed: int | None) -> None:
        if seed is not None:
            require_seed(seed)
        self._benchmark, self._split, self._seed = benchmark, split, seed
        self.tasks = resolve_count(benchmark, split) if has_tasks(benchmark) else None
        """How many tasks the split has, if they come from a file."""
        self._dealing = secrets.randbits(64) if seed is None else self._hashed("dealt", seed)
        # Servers on several machines must agree on a training seed. Held-out Episodes stay secret.
        key = (seed or 0) if split == TRAIN else resolve_seed(benchmark, split, seed)
        self._seeding = self._hashed("seeded", key)
        self._shuffles: dict[int, Sequence[PlannedEpisode]] = {}

    def prepare(self) -> None:
        """Find a bad split or task now, and make the plans that every worker will want."""
        self.dealt(0)
        self.seeded(0)

    def dealt(self, turn: int) -> EpisodeSpec:
        """For the `turn`-th reset that has no seed. Tasks repeat only once all have been dealt."""
        return self._drawn(self._dealing, turn)

    def seeded(self, seed: int) -> EpisodeSpec:
        """For a client's seed. Seeds in a row give every task before they repeat one."""
        return self._drawn(self._seeding, seed)

    def indexed(self, index: int) -> EpisodeSpec:
        """The Episode at this place in an evaluation with the same split and seed."""
        self.require_index(index)
        seed = resolve_seed(self._benchmark, self._split, self._seed)
        if self.tasks:
            return self._drawn(seed, index)
        return plan_episodes(self._benchmark, self._split, seed=seed, count=index + 1)[-1].episode

    def single(self) -> EpisodeSpec:
        """As `dealt(0)`, without a plan of all the tasks."""
        if not self.tasks:
            return self.dealt(0)
        return plan_episodes(self._benchmark, self._split, seed=self._dealing, count=1)[0].episode

    def require_index(self, index: object) -> None:
        end = self.tasks or _MOST_INDEXED
        if type(index) is not int or not 0 <= index < end:
            raise InputError(f"the Episode's index must be a whole number from 0 to {end - 1}")

    def _drawn(self, key: int, number: int) -> EpisodeSpec:
        if not self.tasks:
            seed = self._hashed("episode", key, number)
            return plan_episodes(self._benchmark, self._split, seed=seed, count=1)[0].episode
        if key not in self._shuffles:
            self._shuffles[key] = plan_episodes(self._benchmark, self._split, seed=key)
        plan = self._shuffles[key]
        return plan[number % len(plan)].episode

    def _hashed(self, purpose: str, key: int, number: int = 0) -> int:
        return Hasher(f"served-{purpose}").sized(self._split).number(key).number(number).seed()

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_shuffles": {}}  # a long plan does not pickle


def require_seed(seed: object) -> None:
    if type(seed) is not int or not 0 <= seed < 2**64:
        raise InputError("the seed must be a whole number from 0 to 2^64 - 1")
