"""What a report needs of a trajectory, without its steps."""

from __future__ import annotations

from math import isfinite, nan
from typing import Any, Final, NamedTuple

from evopolicygym._records import PolicyFailure
from evopolicygym._records.trajectories import BenchmarkIdentity, Trajectory
from evopolicygym.trajectory._evidence import unrewarded_failure


class TrajectorySummary(NamedTuple):
    """How one trajectory went. It holds no seed or scenario."""

    trajectory_id: str
    task_id: str
    environment_version: str
    policy_version: int
    reward_status: str
    steps: int
    total_reward: float | None
    """The undiscounted return. None after a crash, if an action has no reward, or it overflows."""
    terminated: bool
    truncated: bool
    termination_reason: str | None
    failure: PolicyFailure | None
    failure_detail: str | None
    program_digest: str | None
    evaluation_id: str | None
    split: str | None
    # The store keeps these three in columns of their own, and all others by their position.
    consumed_by: str | None
    """The id of the update that claimed it, if one has."""
    score: float | None
    """What it counted for in the Benchmark's score, where that is a known mean."""
    benchmark: BenchmarkIdentity | None
    # A new field goes last, with the default that it has for what was stored before it.
    program_name: str | None = None


_ENDING: Final = frozenset({"terminated", "truncated", "termination_reason"})
_APART: Final = TrajectorySummary._fields.index("consumed_by")


def to_stored(summary: TrajectorySummary) -> tuple[object, ...]:
    return summary[:_APART] + summary[_APART + 3 :]


def from_stored(stored: list[Any], *apart: Any) -> TrajectorySummary:
    return TrajectorySummary(*stored[:_APART], *apart, *stored[_APART:])


def summarize(trajectory: Trajectory) -> TrajectorySummary:
    steps = trajectory.transitions
    is_failed = trajectory.failure and unrewarded_failure(trajectory)
    total = nan if is_failed else sum(steps.rewards or [nan])
    ending = {name: steps.columns[name][-1] for name in steps.columns.keys() & _ENDING}
    return TrajectorySummary(
        trajectory.trajectory_id,
        trajectory.task_id,
        trajectory.environment_version,
        trajectory.policy_version,
        trajectory.reward_status,
        len(steps),
        total if isfinite(total) else None,
        ending.get("terminated", False),
        ending.get("truncated", False),
        ending.get("termination_reason"),
        trajectory.failure,
        trajectory.failure_detail,
        trajectory.program_digest,
        trajectory.evaluation_id,
        trajectory.split,
        trajectory.consumed_by,
        trajectory.score,
        trajectory.benchmark,
        trajectory.program_name,
    )
