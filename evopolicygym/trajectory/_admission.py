"""Whether a trajectory may enter a policy update.

The reasons come in a fixed order: first those that depend on the update (its environment and
policy versions), then those that depend on the record alone. The store keeps the second kind as
each trajectory's *standing*, so that it can claim without reading what it passes over.
"""

from __future__ import annotations

from collections.abc import Iterable
from math import isfinite
from typing import Literal, NotRequired, TypeAlias, TypedDict

import attrs

from evopolicygym._records.trajectories import RewardComponents, Trajectory
from evopolicygym._records.transitions import combine
from evopolicygym.errors import InputError
from evopolicygym.trajectory._evidence import column, field, has_action_evidence, unrewarded_failure
from evopolicygym.trajectory._packing import pack
from evopolicygym.trajectory._records import AnyTrajectory, typed
from evopolicygym.trajectory._selection import OTHER_SPLIT, TRAIN, check_choices, is_in_split

Reason: TypeAlias = Literal[
    "ok",
    "environment_version_mismatch",
    "future_policy",
    "stale_policy",
    "reward_not_ready",
    "already_consumed",
    "missing_terminal_evidence",
    "transition_after_terminal",
    "invalid_action_evidence",
    "split_mismatch",
]
"""Why a trajectory may not be trained on, or `ok` if it may."""


class Assessment(TypedDict):
    """Whether a trajectory may be trained on now and, if not, why."""

    eligible: bool
    reason: Reason
    policy_lag: NotRequired[int]
    """Absent if the environment's version differs."""


def check_version(name: str, value: object) -> None:
    if not isinstance(value, int) or isinstance(value, bool) or value < 0:
        raise InputError(f"{name} must be a non-negative integer, not {value!r:.60}")


def version_names(given: str | Iterable[str]) -> tuple[str, ...]:
    """One environment version or several, as several."""
    names = tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)
    if not names or not all(isinstance(name, str) and name for name in names):
        raise InputError(
            f"the environment version must be some text, or several, not {given!r:.80}"
        )
    return names


@attrs.frozen
class Window:
    """The versions that an update accepts."""

    versions: tuple[str, ...] = attrs.field(converter=version_names)
    policy_version: int
    max_policy_lag: int

    def __attrs_post_init__(self) -> None:
        check_version("the current policy version", self.policy_version)
        check_version("the maximum policy lag", self.max_policy_lag)

    def objection(self, environment_version: object, policy_version: int) -> Reason | None:
        if environment_version not in self.versions:
            return "environment_version_mismatch"
        if policy_version > self.policy_version:
            return "future_policy"
        if self.policy_version - policy_version > self.max_policy_lag:
            return "stale_policy"
        return None


def assess_agentic_update(
    trajectory: AnyTrajectory,
    expected_environment_version: str | Iterable[str],
    current_policy_version: int,
    max_policy_lag: int = 0,
    *,
    split: str = TRAIN,
) -> Assessment:
    """Say whether the trajectory may be trained on now or, if not, the first reason why.

    As in a claim, it must be of `split`, unless that is "all"; a record with none counts as `train`.
    This consumes nothing: `Store.claim` does both at once. Raises InputError, a ValueError, for a
    policy version or a lag that is not a non-negative integer.
    """
    check_choices(split)
    window = Window(expected_environment_version, current_policy_version, max_policy_lag)
    version = field(trajectory, "policy_version")
    check_version("policy_version", version)
    reason = window.objection(field(trajectory, "environment_version"), version)
    if reason == "environment_version_mismatch":
        return {"eligible": False, "reason": reason}
    reason = reason or standing(trajectory)
    if reason == "ok" and not is_in_split(field(trajectory, "split"), split):
        reason = OTHER_SPLIT
    return {
        "eligible": reason == "ok",
        "reason": reason,
        "policy_lag": current_policy_version - version,
    }


def standing(trajectory: AnyTrajectory, *, is_seal_checked: bool = False) -> Reason:
    """The reason that holds whatever the update's versions are."""
    if field(trajectory, "consumed_by") is not None and _is_rewarded(trajectory):
        return "already_consumed"
    return evidence_standing(trajectory, is_seal_checked=is_seal_checked)


def evidence_standing(trajectory: AnyTrajectory, *, is_seal_checked: bool = False) -> Reason:
    """The standing that the trajectory has until it is consumed."""
    if not _is_rewarded(trajectory):
        return "reward_not_ready"
    terminated, truncated = column(trajectory, "terminated"), column(trajectory, "truncated")
    if not (terminated and (terminated[-1] or truncated[-1])):
        return "missing_terminal_evidence"
    if any(terminated[:-1]) or any(truncated[:-1]):
        return "transition_after_terminal"
    if (
        has_action_evidence(trajectory)
        and _has_sound_rewards(trajectory)
        and _states_follow(trajectory)
        and (is_seal_checked or is_as_sealed(trajectory))
    ):
        return "ok"
    return "invalid_action_evidence"


def is_as_sealed(trajectory: AnyTrajectory) -> bool:
    """Whether the evidence is what it was when it was sealed, if it was."""
    digest = field(trajectory, "digest")
    try:
        return digest is None or pack(typed(trajectory)).is_intact
    except InputError:
        return False


def _is_rewarded(trajectory: AnyTrajectory) -> bool:
    return bool(
        field(trajectory, "reward_status") == "completed"
        and field(trajectory, "lifecycle_state") == "rewarded"
        and unrewarded_failure(trajectory) is None
    )


def _has_sound_rewards(trajectory: AnyTrajectory) -> bool:
    try:
        if isinstance(trajectory, Trajectory):
            return isfinite(sum(trajectory.transitions.rewards or ()))
        checked = [RewardComponents(**parts) for parts in column(trajectory, "reward_components")]
    except ValueError:
        return False
    return isfinite(sum(combine(*attrs.astuple(parts)) for parts in checked))


def _states_follow(trajectory: AnyTrajectory) -> bool:
    """Where states are recorded, they must count from 0 and leave no gap."""
    if isinstance(trajectory, Trajectory) and "state_before" not in trajectory.transitions.columns:
        return True
    previous = None
    states = zip(column(trajectory, "state_before"), column(trajectory, "state_after"), strict=True)
    for index, (before, after) in enumerate(states):
        if before is not None and previous is not None and before != previous:
            return False
        if isinstance(before, dict) and before.get("step_index", index) != index:
            return False
        previous = after
    return True
