"""The records of trajectories."""

from evopolicygym._records._generated.conversation import Conversation, Message, ToolCall
from evopolicygym._records._generated.trajectory import (
    BenchmarkIdentity,
    Event,
    Judgement,
    ToolContract,
    Trajectory,
)
from evopolicygym._records._generated.transition import RewardComponents, Transition
from evopolicygym._records._generated.version import EnvironmentVersion

__all__ = [
    "BenchmarkIdentity",
    "Conversation",
    "EnvironmentVersion",
    "Event",
    "Judgement",
    "Message",
    "RewardComponents",
    "ToolCall",
    "ToolContract",
    "Trajectory",
    "Transition",
]
