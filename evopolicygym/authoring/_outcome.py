"""What scoring needs of an Episode, and the summary that default Feedback gives."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from math import fsum
from typing import Generic

import attrs
from typing_extensions import TypeVar

from codegen.runtime import Space
from evopolicygym._episode.spaces import to_typed
from evopolicygym._records import EpisodeRecord, PolicyFailure
from evopolicygym.policy import PolicyValue

_MetricsT = TypeVar("_MetricsT", covariant=True, default=PolicyValue)
_T = TypeVar("_T", default=PolicyValue)

_MOST_REASONS = 16


@attrs.frozen
class Outcome(Generic[_MetricsT]):
    """How one Episode went. It is small, and holds no seed or scenario."""

    reward: float
    """The sum of the rewards, up to the failure if there was one."""
    steps: int
    failure: PolicyFailure | None = None
    terminated: bool = False
    truncated: bool = False
    ending_reason: str | None = None
    final_reward: float = 0.0
    final_metrics: _MetricsT | None = None
    """The private metrics of the last Step. Keep running totals there to score on them."""

    @staticmethod
    def of(record: EpisodeRecord, metrics: Space[_T] | None = None) -> Outcome[_T]:
        """Reduce a record, giving its last metrics the types of the space `metrics`."""
        if not record.transitions:
            return Outcome(0.0, 0, record.policy_failure)
        last = record.transitions[-1].step
        return Outcome(
            record.total_reward,
            record.steps,
            record.policy_failure,
            last.terminated,
            last.truncated,
            last.ending_reason,
            last.reward,
            None if last.metrics is None else to_typed(metrics, last.metrics),
        )


def mean(values: Iterable[float]) -> float:
    """The mean, the same in any order. It is 0.0 for no values, as when every Episode failed."""
    listed = list(values)
    return fsum(listed) / len(listed) if listed else 0.0


def summarize(
    outcomes: Sequence[Outcome[object]], metric: str, score: float
) -> dict[str, PolicyValue]:
    """Public Feedback content of bounded size: the score, and counts of how Episodes ended."""
    failures = Counter(outcome.failure for outcome in outcomes if outcome.failure)
    reasons = Counter(outcome.ending_reason for outcome in outcomes if outcome.ending_reason)
    episodes = "1 Episode" if len(outcomes) == 1 else f"{len(outcomes)} Episodes"
    return {
        "summary": f"{metric} is {score:g} over {episodes}; {failures.total()} failed.",
        "metrics": {"mean_steps": mean(outcome.steps for outcome in outcomes), metric: score},
        "episodes": len(outcomes),
        "terminated": sum(outcome.terminated for outcome in outcomes),
        "truncated": sum(outcome.truncated for outcome in outcomes),
        "policy_failures": failures.total(),
        "failures": dict(failures.most_common()),
        "ending_reasons": dict(reasons.most_common(_MOST_REASONS)),
    }
