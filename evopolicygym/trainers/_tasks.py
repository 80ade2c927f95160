"""Names for a plan's Episodes, which can stand in a trainer's dataset and its logs.

A name is SPLIT/SEED/COUNT/INDEX. It is enough to plan its Episode again in any process, and it
shows neither a scenario nor the user's default seed.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Final, NamedTuple

from codegen.runtime import show
from evopolicygym._records import EpisodeSpec
from evopolicygym.benchmark import Benchmark
from evopolicygym.errors import InputError
from evopolicygym.evaluation import PlannedEpisode, plan_episodes, resolve_count

_DRAWN_TASKS: Final = 1000
_NAME: Final = re.compile(r"(.+)/(default|\d{1,20})/(\d{1,12})/(\d{1,12})", re.ASCII | re.DOTALL)


class Task(NamedTuple):
    split: str
    episode: EpisodeSpec


class Tasks:
    def __init__(self, benchmark: Benchmark) -> None:
        self._benchmark = benchmark
        self._plans: dict[tuple[str, int | None, int], Sequence[PlannedEpisode]] = {}

    def names(self, split: str, seed: int | None, count: int | None) -> list[str]:
        count = resolve_count(self._benchmark, split, count, default=_DRAWN_TASKS)
        self._plan(split, seed, count)  # a bad split or task file is found before a model is loaded
        start = f"{split}/{'default' if seed is None else seed}/{count}"
        return [f"{start}/{index}" for index in range(count)]

    def named(self, name: object) -> Task:
        found = _NAME.fullmatch(name) if isinstance(name, str) else None
        if not found or int(found[4]) >= int(found[3]):
            raise InputError(
                f"{show(name)} names no task; give the trainer Dataset.from_list(rows), "
                "with the rows of this object's rows()"
            )
        split, seed, count, index = found.groups()
        plan = self._plan(split, None if seed == "default" else int(seed), int(count))
        return Task(split, plan[int(index)].episode)

    def _plan(self, split: str, seed: int | None, count: int) -> Sequence[PlannedEpisode]:
        if (key := (split, seed, count)) not in self._plans:
            self._plans[key] = plan_episodes(self._benchmark, split, seed=seed, count=count)
        return self._plans[key]
