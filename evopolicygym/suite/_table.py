"""Normalised scores and their aggregate. Nothing here does I/O."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Final, Literal

from evopolicygym._records.suites import Aggregate, Measurement, Member, MemberResult, PlayerResult
from evopolicygym.statistics import Interval, combined_interval, mean_of

_MOST_NAMED: Final = 4


def scored(member: Member, measured: Measurement, *, is_kept: bool) -> MemberResult:
    if not (anchors := member.anchors):
        return MemberResult(member.name, measured, is_kept=is_kept)
    span = anchors.one - anchors.zero
    score, *ends = (
        (each - anchors.zero) / span + 0.0  # which turns -0.0 into 0.0
        for each in (measured.score, *(measured.interval or ()))
    )
    if not all(map(math.isfinite, (score, *ends))):
        return MemberResult(member.name, measured, is_kept=is_kept)
    return MemberResult(member.name, measured, None, is_kept, score, sorted(ends) or None)


def summed_up(
    name: str,
    kind: Literal["programs", "model", "agent"],
    members: Sequence[Member],
    results: Sequence[MemberResult],
) -> PlayerResult:
    """A mean of only some members would look like that of all, so then there is none."""
    for lacking, what in (
        ([each.name for each in results if not each.measured], "score"),
        ([each.name for each in members if not each.anchors], "anchors"),
        ([each.name for each in results if each.normalised is None], "finite normalised score"),
    ):
        if lacking:
            return PlayerResult(name, kind, results, None, _lack(lacking, what))
    scores = sorted(each.normalised for each in results if each.normalised is not None)
    middle = scores[(len(scores) - 1) // 2 : len(scores) // 2 + 1]
    parts = [_evidence(each) for each in results]
    interval, reason = None, None
    if unknown := [each.name for each, part in zip(results, parts, strict=True) if not part]:
        reason = _lack(unknown, "interval")
    else:
        # Members of one Benchmark play the same seeds, so their errors may well go together.
        related = [member.benchmark for member in members]
        interval = combined_interval([part for part in parts if part], related)
        reason = None if interval else "the scores are too large"
    aggregate = Aggregate(
        mean=mean_of(scores), interval=interval, why_no_interval=reason, median=mean_of(middle)
    )
    return PlayerResult(name, kind, results, aggregate)


def _evidence(result: MemberResult) -> Interval | None:
    """Where all tasks came out the same, those that may differ are taken to do so by one unit."""
    score, measured = result.normalised, result.measured
    assert score is not None and measured is not None
    if result.normalised_interval:
        return Interval(score, *result.normalised_interval)
    share = measured.unseen_share
    return None if share is None else Interval(score, score - share, score + share)


def _lack(names: Sequence[str], what: str) -> str:
    if len(names) > _MOST_NAMED:
        return f"{len(names)} members have no {what}"
    listed = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
    return f"{listed} {'has' if len(names) == 1 else 'have'} no {what}"
