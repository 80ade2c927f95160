"""The records of trajectories."""

from evopolicygym._records._generated.trajectory import (
    BenchmarkIdentity,
    Event,
    ToolContract,
    Trajectory,
)
from evopolicygym._records._generated.transition import RewardComponents, Transition

__all__ = [
    "BenchmarkIdentity",
    "Event",
    "RewardComponents",
    "ToolContract",
    "Trajectory",
    "Transition",
]
