"""What an Episode tells its driver and its Benchmark, and the summary of default Feedback."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from math import fsum
from typing import Generic, NamedTuple

import attrs
from typing_extensions import TypeVar

from codegen.runtime import Space
from evopolicygym._base.text import clip
from evopolicygym._episode.spaces import to_typed
from evopolicygym._records import EpisodeRecord, EpisodeSummary, PolicyFailure, Step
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
        last = record.transitions[-1].step if record.transitions else None
        return outcome_of(record.total_reward, record.steps, record.policy_failure, last, metrics)


def outcome_of(
    reward: float,
    steps: int,
    failure: PolicyFailure | None,
    last: Step | None,
    metrics: Space[_T] | None,
) -> Outcome[_T]:
    if last is None:
        return Outcome(0.0, 0, failure)
    return Outcome(
        reward,
        steps,
        failure,
        last.terminated,
        last.truncated,
        last.ending_reason,
        last.reward,
        None if last.metrics is None else to_typed(metrics, last.metrics),
    )


class Scored(NamedTuple, Generic[_MetricsT]):
    """All that default Feedback needs of one Episode."""

    outcome: Outcome[_MetricsT]
    score: float
    trace: bytes


@attrs.frozen
class Refusal:
    """An action that was not taken. It is no step, and earns no reward."""

    action: PolicyValue
    """The action or, where it is no PolicyValue, a description of it."""
    reason: str
    step_index: int
    """The number of steps before it."""
    failure: PolicyFailure = "invalid_action"
    """`protocol_error` for what is no PolicyValue, or is over a limit."""

    @property
    def detail(self) -> str:
        """The refusal as a sentence for the Policy's author."""
        if self.failure == "protocol_error":
            return f"The action cannot be sent: {self.reason}."
        action, reason = clip(repr(self.action), 300), f": {self.reason}" if self.reason else "."
        return f"The action {action} was refused at step {self.step_index}{reason}"


@attrs.frozen
class EpisodeResult:
    """The verdict on a finished Episode."""

    outcome: Outcome[object]
    score: float | None
    """What it counts for. None if it was cut, or only the Benchmark's own `feedback` knows."""
    detail: str | None
    """Why the Policy failed, if it did."""
    refusal: Refusal | None
    """The refusal that ended it, if one did."""
    cut: str | None
    """The reason that was given to `cut`, which the last Step does not show a Sink."""
    record: EpisodeRecord | None
    """The whole Episode, if `keep_record` asked for it."""

    @property
    def summary(self) -> EpisodeSummary:
        """The Episode as an evaluation's result lists it."""
        outcome = self.outcome
        if outcome.failure:
            return EpisodeSummary(
                "policy_failed", None, outcome.steps, outcome.failure, self.detail
            )
        return EpisodeSummary("completed", outcome.reward, outcome.steps)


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
