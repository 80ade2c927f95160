"""One way to read a Trajectory and a plain record, so that each rule is written once.

A plain record may lack any field or hold anything in it. Judging that is up to the rules.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from codegen.runtime import ValidationError
from evopolicygym._records.trajectories import Trajectory
from evopolicygym._records.transitions import PARTS
from evopolicygym.errors import InputError
from evopolicygym.trajectory._records import AnyTrajectory


def field(trajectory: AnyTrajectory, name: str) -> Any:
    if isinstance(trajectory, Trajectory):
        return getattr(trajectory, name)
    if not isinstance(trajectory, Mapping):
        raise InputError(str(ValidationError("", "a trajectory", trajectory)))
    return trajectory.get(name)


def column(trajectory: AnyTrajectory, name: str) -> Sequence[Any]:
    """One field of every transition."""
    if isinstance(trajectory, Trajectory):
        return trajectory.transitions.column(name)
    steps = field(trajectory, "transitions") or ()
    if not isinstance(steps, list | tuple) or not all(isinstance(s, Mapping) for s in steps):
        raise InputError(str(ValidationError("/transitions", "an array of objects", steps)))
    return [step.get(name) for step in steps]


def has_action_evidence(trajectory: AnyTrajectory) -> bool:
    """Whether every action has a mask of 1 and exactly the four reward components."""
    masks = column(trajectory, "action_mask")
    if masks.count(1) < len(masks):
        return False
    if isinstance(trajectory, Trajectory):
        return trajectory.transitions.rewards is not None
    return all(
        isinstance(parts, Mapping) and parts.keys() == set(PARTS)
        for parts in column(trajectory, "reward_components")
    )


def unrewarded_failure(trajectory: AnyTrajectory) -> Any:
    """The failure, unless it is a refused turn that is on record and has the failure return."""
    failure = field(trajectory, "failure")
    if failure == "invalid_action":
        last = zip(*(column(trajectory, n)[-1:] for n in ("refusal", "terminated")), strict=True)
        return None if any(refusal and terminated for refusal, terminated in last) else failure
    return failure


def is_unrewarded(trajectory: AnyTrajectory) -> bool:
    """Whether it is by its own account without a return: failed, or still to be rewarded."""
    return bool(unrewarded_failure(trajectory)) or (
        field(trajectory, "reward_status") not in ("completed", None)
        and not (column(trajectory, "action_mask") and has_action_evidence(trajectory))
    )
