"""What an Episode tells its driver and its Benchmark, and the summary of default Feedback."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from math import fsum
from typing import Generic, NamedTuple

import attrs
from typing_extensions import TypeVar

from codegen.runtime import Space, Unchecked
from evopolicygym._episode.spaces import to_typed
from evopolicygym._records import (
    EpisodeRecord,
    EpisodeSpec,
    EpisodeSummary,
    PolicyFailure,
    ScoreDirection,
    Step,
)
from evopolicygym._records import Refusal as Refusal
from evopolicygym.policy import PolicyValue

_MetricsT = TypeVar("_MetricsT", covariant=True, default=PolicyValue)
_ScenarioT = TypeVar("_ScenarioT", covariant=True, default=object)
_T = TypeVar("_T", default=PolicyValue)
_U = TypeVar("_U", default=PolicyValue)

_MOST_REASONS = 16
_NO_SCENARIO: Unchecked = None


@attrs.frozen
class Outcome(Generic[_MetricsT, _ScenarioT]):
    """How one Episode went. It holds no seed."""

    reward: float
    """The sum of the rewards, up to the failure if there was one."""
    steps: int
    """How many actions the Environment accepted."""
    failure: PolicyFailure | None = None
    """How the Policy failed, if it did."""
    terminated: bool = False
    """Whether the task itself came to an end."""
    truncated: bool = False
    """Whether it was cut off, as by the horizon."""
    ending_reason: str | None = None
    """The public reason that the last Step gave for the end."""
    final_reward: float = 0.0
    """The reward of the last Step."""
    final_metrics: _MetricsT | None = None
    """The private metrics of the last Step. Keep running totals there to score on them."""
    retries: int = 0
    """How many refused actions the Episode went on after. Their penalties are in `reward`."""
    scenario: _ScenarioT = attrs.field(default=_NO_SCENARIO, repr=False)
    """The task, as `create_environment` got it. It is private."""

    @staticmethod
    def of(
        record: EpisodeRecord, metrics: Space[_T] | None = None, scenarios: Space[_U] | None = None
    ) -> Outcome[_T, _U]:
        """Reduce a record, giving its last metrics and its scenario the types of these spaces."""
        last = record.transitions[-1].step if record.transitions else None
        played = (record.total_reward, record.steps, record.policy_failure, len(record.retries))
        return outcome_of(*played, last, record.episode, metrics, scenarios)


def outcome_of(
    reward: float,
    steps: int,
    failure: PolicyFailure | None,
    retries: int,
    last: Step | None,
    episode: EpisodeSpec,
    metrics: Space[_T] | None,
    scenarios: Space[_U] | None,
) -> Outcome[_T, _U]:
    scenario: Unchecked = episode.scenario
    if scenarios and scenario is not None:
        scenario = scenarios.build(scenario)  # checked when its Environment was opened
    if last is None:
        return Outcome(reward, 0, failure, retries=retries, scenario=scenario)
    return Outcome(
        reward,
        steps,
        failure,
        last.terminated,
        last.truncated,
        last.ending_reason,
        last.reward,
        None if last.metrics is None else to_typed(metrics, last.metrics),
        retries,
        scenario,
    )


class Scored(NamedTuple, Generic[_MetricsT]):
    """All that default Feedback needs of one Episode."""

    outcome: Outcome[_MetricsT, Unchecked]
    score: float
    trace: bytes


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


def is_worse(score: float, other: float, direction: ScoreDirection) -> bool:
    """Whether `score` is worse than `other` by more than rounding."""
    loss = other - score if direction == "maximize" else score - other
    return loss > 1e-9 * max(abs(score), 1)


def summarize(
    outcomes: Sequence[Outcome[object]], metric: str, score: float
) -> dict[str, PolicyValue]:
    """Public Feedback content of bounded size: the score, and counts of how Episodes ended."""
    failures = Counter(outcome.failure for outcome in outcomes if outcome.failure)
    reasons = Counter(outcome.ending_reason for outcome in outcomes if outcome.ending_reason)
    episodes = "1 Episode" if len(outcomes) == 1 else f"{len(outcomes)} Episodes"
    retries = sum(outcome.retries for outcome in outcomes)
    return {
        "summary": f"{metric} is {score:g} over {episodes}; {failures.total()} failed.",
        "metrics": {"mean_steps": mean(outcome.steps for outcome in outcomes), metric: score},
        "episodes": len(outcomes),
        "terminated": sum(outcome.terminated for outcome in outcomes),
        "truncated": sum(outcome.truncated for outcome in outcomes),
        "policy_failures": failures.total(),
        "failures": dict(failures.most_common()),
        "ending_reasons": dict(reasons.most_common(_MOST_REASONS)),
        **({"retries": retries} if retries else {}),
    }
