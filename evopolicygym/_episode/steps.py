"""What an Episode does to Steps: make them plain, truncate them, and add up their rewards."""

from __future__ import annotations

from math import fsum, inf, isfinite
from typing import Final

from codegen.runtime import Model, Space, Unchecked
from codegen.runtime.records import unchecked
from evopolicygym._episode.rules import published
from evopolicygym._records import Step
from evopolicygym.policy import PolicyValue

_step: Final = unchecked(Step)


def restated(step: Step, observation: PolicyValue, metrics: PolicyValue) -> Step:
    """`step` with another form of its values, which are checked and copied already."""
    return _step(
        observation,
        step.reward,
        step.terminated,
        step.truncated,
        metrics,
        step.reward_parts,
        step.ending_reason,
    )


def truncated(step: Step, reason: str) -> Step:
    return _step(
        step.observation, step.reward, False, True, step.metrics, step.reward_parts, reason
    )


def plain(
    step: Step, observations: Space[Unchecked] | None, space: Space[Unchecked] | None
) -> Step:
    """A typed Step as a plain one, given the spaces of its observation and its metrics."""
    observation, metrics = step.observation, step.metrics
    # A Step has copied an observation that was plain already.
    if isinstance(observation, Model) or not observations or observations.check(observation):
        observation = published("observation_space", observations, observation)
    elif metrics is None:
        return step
    if metrics is not None:
        metrics = published("step_metrics", space, metrics)
    return restated(step, observation, metrics)


def total(terms: list[float]) -> float:
    """The sum, rounded once. It is not finite if it overflows."""
    try:
        return fsum(terms)
    except OverflowError:
        return inf


def condensed(terms: list[float]) -> list[float]:
    """A few numbers with exactly the sum of `terms`."""
    parts: list[float] = []
    while isfinite(rest := total([*terms, *(-part for part in parts)])) and rest:
        parts.append(rest)
    return [rest] if rest else parts
