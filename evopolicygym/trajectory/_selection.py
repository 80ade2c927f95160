"""What a trainer chooses: the split that it learns from, and the figure that it takes as reward."""

from __future__ import annotations

from typing import Final, Literal, TypeAlias

from evopolicygym._records.trajectories import Trajectory
from evopolicygym.errors import InputError

TRAIN: Final = "train"
EVERY_SPLIT: Final = "all"
OTHER_SPLIT: Final = "split_mismatch"

RewardKind: TypeAlias = Literal["return", "score"]
"""What a trainer learns from: the sum of the rewards, or what the Episode counted for."""


def check_choices(split: object = TRAIN, reward: object = "return") -> None:
    if type(split) is not str or not split:
        raise InputError(f"the split must be a name, or {EVERY_SPLIT!r}, not {split!r}")
    if reward not in ("return", "score"):
        raise InputError(f"the reward must be 'return' or 'score', not {reward!r}")


def is_in_split(found: str | None, wanted: str) -> bool:
    """A record that names no split counts as one for training."""
    return wanted in (EVERY_SPLIT, found or TRAIN)


def reward_of(trajectory: Trajectory, kind: RewardKind) -> float | None:
    """The undiscounted return or the score, if the trajectory has it. More is always better."""
    if kind == "score":
        score, benchmark = trajectory.score, trajectory.benchmark
        return -score if score and benchmark and benchmark.score_direction == "minimize" else score
    rewards = trajectory.transitions.rewards
    return sum(rewards) if rewards else None


def group_key(trajectory: Trajectory) -> tuple[str, int, str]:
    """What the samples of a group have in common."""
    return trajectory.environment_version, trajectory.policy_version, trajectory.task_id
