"""What a trainer chooses: the split that it learns from, and the figure that it takes as reward."""

from __future__ import annotations

from math import isclose
from typing import Final, Literal, TypeAlias

from evopolicygym._records.trajectories import Trajectory
from evopolicygym.errors import InputError

TRAIN: Final = "train"
EVERY_SPLIT: Final = "all"
OTHER_SPLIT: Final = "split_mismatch"

RewardKind: TypeAlias = Literal["return", "score"]
"""What a trainer learns from: the sum of the rewards, or what the Episode counted for."""


def check_choices(split: object = TRAIN, reward: object = None) -> None:
    if type(split) is not str or not split:
        raise InputError(f"the split must be a name, or {EVERY_SPLIT!r}, not {split!r}")
    if reward not in (None, "return", "score"):
        raise InputError(f"the reward must be 'return' or 'score', not {reward!r}")


def is_in_split(found: str | None, wanted: str) -> bool:
    """A record that names no split counts as one for training."""
    return wanted in (EVERY_SPLIT, found or TRAIN)


def reward_of(trajectory: Trajectory, kind: RewardKind) -> float | None:
    """The undiscounted return or the score, if the trajectory has it. A higher score is better."""
    if kind == "score":
        score = trajectory.score
        return -score if score and _is_minimized(trajectory) else score
    rewards = trajectory.transitions.rewards
    return sum(rewards) if rewards else None


def reward_kind(trajectory: Trajectory, chosen: RewardKind | None) -> RewardKind:
    """By default the return, unless a lower score is better: then the return may be a cost."""
    return chosen or ("score" if _is_minimized(trajectory) else "return")


def training_reward(trajectory: Trajectory, chosen: RewardKind | None) -> float | None:
    """As `reward_of`. Raises InputError for a return that a trainer must not be told to raise."""
    kind = reward_kind(trajectory, chosen)
    reward, score = reward_of(trajectory, kind), trajectory.score
    if kind == "return" and score and _is_minimized(trajectory):
        judged = trajectory.judgement.reward if trajectory.judgement else 0.0
        if reward is not None and isclose(reward - judged, score):
            raise InputError(
                f"the return of the trajectory {trajectory.trajectory_id!r} is a score that is "
                "minimised, so a trainer would seek the worst play; take the score as the reward "
                "(--reward score), which is negated"
            )
    return reward


def group_key(trajectory: Trajectory) -> tuple[str, int, str]:
    """What the samples of a group have in common."""
    return trajectory.environment_version, trajectory.policy_version, trajectory.task_id


def _is_minimized(trajectory: Trajectory) -> bool:
    return trajectory.benchmark is not None and trajectory.benchmark.score_direction == "minimize"
