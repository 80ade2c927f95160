"""Sum up the Episodes of one Program."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from evopolicygym.report._model import Group
from evopolicygym.statistics import Interval, mean_of, task_mean_interval


class Outcome(NamedTuple):
    """What a store and a Run both know of an Episode."""

    name: str
    task: Hashable
    score: float | None
    reward: float | None
    steps: int
    ending: str
    failure: str | None
    detail: str | None


def summarize(
    outcomes: Sequence[Outcome],
    *,
    label: str,
    program_digest: str | None,
    policy_version: int | None,
    split: str | None,
    metric: str | None,
) -> Group:
    scores = [(each.task, each.score) for each in outcomes if each.score is not None]
    returns = [
        (each.task, each.reward)
        for each in outcomes
        if each.reward is not None and math.isfinite(each.reward)
    ]
    # The mean of only some Episodes would pass for the score of all.
    scores = scores if len(scores) == len(outcomes) else []
    score, interval = _estimate(scores, metric)
    mean_return, return_interval = (
        (score, interval) if returns == scores and score else _estimate(returns, None)
    )
    return Group(
        label=label,
        program_digest=program_digest,
        policy_version=policy_version,
        split=split,
        episodes=len(outcomes),
        tasks=len({each.task for each in outcomes}),
        failed=sum(each.failure is not None for each in outcomes),
        score=score,
        interval=interval,
        mean_return=mean_return,
        return_interval=return_interval,
        mean_steps=sum(each.steps for each in outcomes) / len(outcomes),
        returns=[value for _, value in returns],
        endings=dict(Counter(each.ending for each in outcomes).most_common()),
    )


def typical(outcomes: Sequence[Outcome]) -> tuple[Outcome, str]:
    """The Episode to show, and why it is that one."""
    if rewarded := [each for each in outcomes if each.reward is not None]:
        rewarded.sort(key=lambda each: each.reward or 0.0)
        return rewarded[len(rewarded) // 2], "the one with the median return"
    return max(outcomes, key=lambda each: each.steps), "the longest"


def _estimate(
    samples: Sequence[tuple[Hashable, float]], metric: str | None
) -> tuple[float | None, Interval | None]:
    mean = mean_of([value for _, value in samples]) if samples else None
    return mean, task_mean_interval(samples, metric=metric)
