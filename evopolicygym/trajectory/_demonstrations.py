"""Which trajectories are worth imitating."""

from __future__ import annotations

import re
from collections.abc import Iterable
from math import isfinite
from typing import Final

from evopolicygym._records.trajectories import Trajectory
from evopolicygym.errors import InputError
from evopolicygym.trajectory._summary import TrajectorySummary, summarize

NOT_SUCCESSFUL: Final = "not_successful"

_SUCCESS: Final = "success"
_FAILURES: Final = ("failure", "defeat", "wrong_answer", "invalid_action", "action_exhausted")
_SHARE_OF_SUCCESSES: Final = re.compile(r"(success|pass|win|solve)_rate$|accuracy$", re.IGNORECASE)


class Standard:
    """By default, all that is not known to have failed. Or else a least score, or `everything`."""

    def __init__(self, min_score: float | None, everything: bool) -> None:
        if min_score is not None and (everything or not isfinite(min_score)):
            raise InputError("the least score must be a finite number, and cannot go with `all`")
        self._min_score = min_score
        self.everything = everything
        self.is_default = min_score is None and not everything
        self._with_successes: set[str] = set()

    def survey(self, summaries: Iterable[TrajectorySummary]) -> None:
        """Learn which Benchmarks say when an Episode has succeeded, so that silence is failure."""
        self._with_successes = {
            each.environment_version for each in summaries if _ending(each) == _SUCCESS
        }

    def objection(self, trajectory: Trajectory) -> str | None:
        if self.everything:
            return None
        summary = summarize(trajectory)
        if self._min_score is None:
            if self._has_failed(summary):
                return NOT_SUCCESSFUL
        elif summary.score is None:
            return "no_score"
        elif (summary.score - self._min_score) * (-1 if _is_minimized(summary) else 1) < 0:
            return "below_min_score"
        return "no_accepted_action" if all(trajectory.transitions.column("refusal")) else None

    def _has_failed(self, summary: TrajectorySummary) -> bool:
        ending = _ending(summary)
        if summary.failure or ending in _FAILURES:
            return True
        if ending == _SUCCESS or summary.reward_status == "pending":
            return False
        if summary.environment_version in self._with_successes:
            return True
        metric = summary.benchmark.primary_metric if summary.benchmark else ""
        is_a_share = _SHARE_OF_SUCCESSES.search(metric) and not _is_minimized(summary)
        return bool(is_a_share) and summary.score is not None and summary.score < 1


def _ending(summary: TrajectorySummary) -> str:
    return (summary.termination_reason or "").lower()


def _is_minimized(summary: TrajectorySummary) -> bool:
    return summary.benchmark is not None and summary.benchmark.score_direction == "minimize"
