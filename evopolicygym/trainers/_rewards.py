"""The figure that a trainer is given for an Episode."""

from __future__ import annotations

from evopolicygym._records import BenchmarkSpec
from evopolicygym.errors import InputError
from evopolicygym.trajectory import RewardKind, training_rows


def check_reward(reward: RewardKind, spec: BenchmarkSpec) -> None:
    training_rows((), reward=reward)  # which knows the kinds
    if reward == "return" and spec.score_direction == "minimize":
        raise InputError(
            f"{spec.id} is minimised, so a failure's return is high and a trainer would seek it; "
            "use reward='score', which is negated"
        )
