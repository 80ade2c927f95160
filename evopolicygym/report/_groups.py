"""Sum up the Episodes of each Program, and compare Programs on the tasks that they share."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from itertools import combinations
from typing import NamedTuple

import attrs

from evopolicygym._records import ScoreDirection
from evopolicygym.comparison import paired_differences
from evopolicygym.report import _limits
from evopolicygym.report._model import Group, Pair
from evopolicygym.report._outcomes import Outcome, Pile
from evopolicygym.statistics import Interval, mean_interval, mean_of, why_no_interval

_RISK = 0.05


class _Estimate(NamedTuple):
    mean: float | None
    interval: Interval | None
    why_no_interval: str | None


def summarize(piles: Sequence[Pile], metric: str | None) -> list[Group]:
    words = [pile.label.split(" · ") for pile in piles]
    shared = set.intersection(*map(set, words)) if len(piles) > 1 else set()
    titles = (" · ".join(word for word in each if word not in shared) for each in words)
    return [_group(pile, title, metric) for pile, title in zip(piles, titles, strict=True)]


def _group(pile: Pile, title: str, metric: str | None) -> Group:
    outcomes = pile.outcomes
    scores = [(each.task, each.score) for each in outcomes if each.score is not None]
    returns = [
        (each.task, each.reward)
        for each in outcomes
        if each.reward is not None and math.isfinite(each.reward)
    ]
    # The mean of only some Episodes would pass for the score of all.
    scores = scores if len(scores) == len(outcomes) else []
    scored = _estimate(scores, metric)
    returned = scored if returns == scores else _estimate(returns, None)
    return Group(
        label=pile.label,
        title=title or pile.label,
        program_name=pile.program_name,
        program_digest=pile.program_digest,
        policy_version=pile.policy_version,
        split=pile.split,
        episodes=len(outcomes),
        tasks=len({each.task for each in outcomes}),
        failed=sum(each.failure is not None for each in outcomes),
        score=scored.mean if pile.score is None else pile.score,
        interval=scored.interval,
        why_no_interval=scored.why_no_interval,
        mean_return=returned.mean,
        return_interval=returned.interval,
        why_no_return_interval=returned.why_no_interval if returns else "no Episode has a return",
        mean_steps=sum(each.steps for each in outcomes) / len(outcomes),
        scores=[value for _, value in scores],
        failure_scores=[each.score or 0.0 for each in outcomes if each.failure and scores],
        returns=[value for _, value in returns],
        counts_returns=all(each.failure or each.score == each.reward for each in outcomes),
        endings=dict(Counter(each.ending for each in outcomes).most_common()),
    )


def _estimate(samples: Sequence[tuple[Hashable, float]], metric: str | None) -> _Estimate:
    tasks, values = [task for task, _ in samples], [value for _, value in samples]
    interval = mean_interval(values, tasks=tasks, metric=metric)
    why = None if interval else why_no_interval(values, tasks=tasks)
    return _Estimate(mean_of(values) if values else None, interval, why)


def pair_up(
    piles: Sequence[Pile], direction: ScoreDirection, metric: str | None, *, every: bool
) -> list[Pair]:
    """Each of a split's latest Piles, or `every` one, against each earlier one that shares tasks with it.

    As in `compare`, the chance of error is divided among a split's pairs. The latest come first.
    """
    splits: dict[str | None, list[Pile]] = defaultdict(list)
    for pile in piles:
        if all(each.score is not None for each in pile.outcomes):
            splits[pile.split].append(pile)
    pairs = []
    for rivals in splits.values():
        latest = rivals if every else rivals[-_limits.COMPARED_GROUPS :]
        played = {pile: _by_task(pile) for pile in latest}
        meetings = [
            (earlier, later, shared)
            for earlier, later in combinations(played, 2)
            if (shared := [task for task in played[earlier] if task in played[later]])
        ]
        for earlier, later, shared in meetings:
            old, new = (
                [mean_of([each.score or 0.0 for each in played[pile][task]]) for task in shared]
                for pile in (earlier, later)
            )
            confidence = 1 - _RISK / len(meetings)
            [found] = paired_differences(
                {"": old, "new": new}, direction, confidence, metric=metric
            )
            widest = shared[max(range(len(shared)), key=lambda at: abs(new[at] - old[at]))]
            pair = Pair(
                difference=attrs.evolve(found, program=later.label, reference=earlier.label),
                tasks=len(shared),
                widest=(played[later][widest][0].number, played[earlier][widest][0].number),
            )
            pairs.append(pair)
    return pairs[::-1]


def _by_task(pile: Pile) -> dict[Hashable, list[Outcome]]:
    tasks = defaultdict(list)
    for each in pile.outcomes:
        tasks[each.task].append(each)
    return tasks
