"""Refused turns as transitions, so that what a model got wrong can be trained on.

The Environment did not move, so such a transition repeats the observation before it. Its
`tool_error` is the reason.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final, NamedTuple

from evopolicygym._records import Refusal, RewardParts, Step
from evopolicygym.policy import PolicyValue

INVALID_ACTION: Final = "invalid_action"


class Turns(NamedTuple):
    actions: Sequence[PolicyValue]
    steps: Sequence[Step]
    refusals: Sequence[Refusal | None]
    """Empty if no turn was refused."""


def in_order(
    start: PolicyValue,
    actions: Sequence[PolicyValue],
    steps: Sequence[Step],
    refusals: Sequence[Refusal],
) -> Turns:
    """The accepted turns, with the refused ones in their places between them."""
    if not refusals:
        return Turns(actions, steps, ())
    all_actions, all_steps = list(actions), list(steps)
    marks: list[Refusal | None] = [None] * len(steps)
    for earlier, refusal in enumerate(refusals):
        accepted = refusal.step_index
        observation = steps[accepted - 1].observation if accepted else start
        all_actions.insert(accepted + earlier, refusal.action)
        all_steps.insert(accepted + earlier, _as_step(refusal, observation))
        marks.insert(accepted + earlier, refusal)
    return Turns(all_actions, all_steps, marks)


def _as_step(refusal: Refusal, observation: PolicyValue) -> Step:
    reward = refusal.reward
    if refusal.is_final:
        return Step(observation, reward, True, ending_reason=INVALID_ACTION)
    parts = RewardParts(cost=-reward) if reward < 0 else None
    return Step(observation, reward, False, reward_parts=parts)
