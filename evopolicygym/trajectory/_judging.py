"""A judge's reward, which comes after the Episode, and is added to that of its last action."""

from __future__ import annotations

from typing import Any, SupportsFloat

import attrs

from evopolicygym._records.trajectories import Judgement, Trajectory
from evopolicygym._records.transitions import Transitions
from evopolicygym.errors import InputError
from evopolicygym.trajectory._admission import evidence_standing, is_as_sealed, standing
from evopolicygym.trajectory._credit import finite
from evopolicygym.trajectory._packing import Packed, pack, replaced, seal_new
from evopolicygym.trajectory._records import FORMAT_VERSION


def awaiting_judge(trajectory: Trajectory) -> Packed:
    """The trajectory as one that no claim takes yet. One that none would take stays as it is."""
    if trajectory.judgement or standing(trajectory) != "ok":
        return pack(trajectory)
    return seal_new(replaced(trajectory, reward_status="pending", lifecycle_state="collected"))


def judged(trajectory: Trajectory, judge: str, reward: SupportsFloat) -> Packed:
    """The trajectory with the judge's reward, ready for a claim."""
    name = repr(trajectory.trajectory_id)
    if isinstance(reward, str | bool):
        raise InputError(f"the reward of {name} must be a number, not {reward!r:.60}")
    judgement = Judgement(judge, finite(f"the reward of {name}", reward))
    if earlier := trajectory.judgement:
        if earlier == judgement:
            return pack(trajectory)
        raise InputError(f"{name} has {earlier.reward:g} from the judge {earlier.judge!r} already")
    if trajectory.consumed_by:
        raise InputError(
            f"{name} was consumed by {trajectory.consumed_by!r} before it was judged; "
            "add rollouts as pending, so that no claim takes them first"
        )
    if not is_as_sealed(trajectory):
        raise InputError(f"{name} was edited after it was sealed, and cannot be judged")
    if trajectory.transitions.rewards is None:
        raise InputError(f"{name} has no rewards to add to; attach_rewards gives it some")
    if trajectory.reward_status == "pending":
        trajectory = replaced(trajectory, reward_status="completed", lifecycle_state="rewarded")
    steps = with_judgement(trajectory.transitions, judgement)
    changed = attrs.evolve(
        trajectory, transitions=steps, judgement=judgement, format_version=FORMAT_VERSION
    )
    if (reason := evidence_standing(changed, is_seal_checked=True)) != "ok":
        raise InputError(f"{name} could not be claimed even with a judge's reward ({reason})")
    return seal_new(changed)


def with_judgement(steps: Transitions, judgement: Judgement | None) -> Transitions:
    if not (judgement and steps.rewards):
        return steps
    task: list[Any] = list(steps.column("task"))
    task[-1] += judgement.reward
    return Transitions(len(steps), {**steps.columns, "task": tuple(task)})
