"""What the schemas of trajectories name under `x-python`: members, and rules beyond a schema."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evopolicygym._records._generated.trajectory import Trajectory
    from evopolicygym._records._generated.transition import Transition


def combine(task: float, process: float, safety: float, cost: float) -> float:
    """The reward that four components make."""
    return task + process - safety - cost


def reward(transition: Transition) -> float | None:
    """task + process - safety - cost, or None if the action has not been rewarded."""
    parts = transition.reward_components
    return combine(parts.task, parts.process, parts.safety, parts.cost) if parts else None


def check_transition(transition: Transition) -> None:
    tokens, logprobs = transition.token_ids, transition.logprobs
    if tokens is not None and logprobs is not None and len(tokens) != len(logprobs):
        raise ValueError(f"there are {len(tokens)} token_ids, but {len(logprobs)} logprobs")


def check_trajectory(trajectory: Trajectory) -> None:
    for index, event in enumerate(trajectory.events):
        if event.after_steps > len(trajectory.transitions):
            raise ValueError(f"events/{index} comes after more steps than the trajectory has")
