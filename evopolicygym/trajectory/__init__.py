"""Trajectories that a trainer can trust: records, credit, admission, replay and a store."""

from evopolicygym._generated.trajectory import BenchmarkIdentity, Event, ToolContract, Trajectory
from evopolicygym._generated.transition import RewardComponents, Transition
from evopolicygym._transitions import Transitions
from evopolicygym.trajectory._admission import Assessment, Reason, assess_agentic_update
from evopolicygym.trajectory._credit import (
    ActionReturn,
    BatchReturns,
    compute_action_returns,
    compute_batch_returns,
)
from evopolicygym.trajectory._packing import seal
from evopolicygym.trajectory._recording import Recorder, environment_version
from evopolicygym.trajectory._records import AnyTrajectory, from_record, to_record
from evopolicygym.trajectory._store import Added, Claim, Store
from evopolicygym.trajectory._summary import TrajectorySummary
