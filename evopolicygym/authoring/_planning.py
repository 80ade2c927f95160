"""Seeds and tasks for planned Episodes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from evopolicygym._base.hashing import Hasher
from evopolicygym._episode.tasks import computed, sample
from evopolicygym._records import EpisodeSpec

if TYPE_CHECKING:
    from codegen.tasks import TaskFile


def episode_seed(domain: str, split: str, seed: int, index: int) -> int:
    """The Environment seed of Episode `index` in the plan for `split` and `seed`.

    It is a hash of all four, so splits are disjoint and a longer plan starts with the shorter.
    `domain` keeps Benchmarks apart, and is written like `my-benchmark/episode-seed/v1`.
    """
    return Hasher(domain).raw(split.encode() + b"\0").number(seed).number(index).seed()


def plan_tasks(
    file: TaskFile, domain: str, split: str, seed: int, count: int
) -> Sequence[EpisodeSpec]:
    """A task's seed follows from its place in the file, so its repeats are the same Episode."""
    order = sample(len(file), count, Hasher("task-order").sized(split).number(seed).seed())

    def episodes(places: range) -> list[EpisodeSpec]:
        indices = [order[place % len(order)] for place in places]
        return [
            EpisodeSpec(episode_seed(domain, split, seed, index), task)
            for index, task in zip(indices, file.read(indices), strict=True)
        ]

    return computed(count, episodes)
