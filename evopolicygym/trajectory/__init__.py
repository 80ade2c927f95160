"""Trajectories that a trainer can trust: records, credit, admission, replay and a store."""

from evopolicygym._records.trajectories import (
    BenchmarkIdentity,
    Conversation,
    EnvironmentVersion,
    Event,
    Judgement,
    Message,
    RewardComponents,
    ToolCall,
    ToolContract,
    Trajectory,
    Transition,
)
from evopolicygym._records.transitions import Transitions
from evopolicygym._versions.differences import version_difference
from evopolicygym.trajectory._admission import Assessment, Reason, assess_agentic_update
from evopolicygym.trajectory._advantages import (
    Advantage,
    Advantages,
    compute_advantages,
    read_advantages,
)
from evopolicygym.trajectory._audit import read_assessments, read_replays, read_returns
from evopolicygym.trajectory._credit import (
    ActionReturn,
    BatchReturns,
    compute_action_returns,
    compute_batch_returns,
)
from evopolicygym.trajectory._export import FORMATS, Exported, export_trajectories
from evopolicygym.trajectory._formats.lines import write_record
from evopolicygym.trajectory._packing import seal
from evopolicygym.trajectory._recorded import Recorded, evaluate_into, evaluate_recorded
from evopolicygym.trajectory._recording import Recorder
from evopolicygym.trajectory._records import AnyTrajectory, from_record, to_record
from evopolicygym.trajectory._recovery import recover_environment
from evopolicygym.trajectory._replay import Difference, Replayer, VersionReplay, replay
from evopolicygym.trajectory._rollout import attach_rewards, rollout, rollout_actions
from evopolicygym.trajectory._rows import TrlRow, VerlRow, training_rows
from evopolicygym.trajectory._selection import RewardKind
from evopolicygym.trajectory._sources import (
    find_trajectory,
    import_trajectories,
    judge_from_file,
    read_summaries,
    read_trajectories,
)
from evopolicygym.trajectory._stage import (
    Recommendation,
    StageEvidence,
    measure_stage,
    recommend_agentic_stage,
)
from evopolicygym.trajectory._store import Added, Claim, Store
from evopolicygym.trajectory._store.database import is_store, store_files
from evopolicygym.trajectory._summary import TrajectorySummary
from evopolicygym.trajectory._transcript import Sample, Transcript
from evopolicygym.trajectory._versioning import environment_version, installed_benchmark, version_of

__all__ = [
    "FORMATS",
    "ActionReturn",
    "Added",
    "Advantage",
    "Advantages",
    "AnyTrajectory",
    "Assessment",
    "BatchReturns",
    "BenchmarkIdentity",
    "Claim",
    "Conversation",
    "Difference",
    "EnvironmentVersion",
    "Event",
    "Exported",
    "Judgement",
    "Message",
    "Reason",
    "Recommendation",
    "Recorded",
    "Recorder",
    "Replayer",
    "RewardComponents",
    "RewardKind",
    "Sample",
    "StageEvidence",
    "Store",
    "ToolCall",
    "ToolContract",
    "Trajectory",
    "TrajectorySummary",
    "Transcript",
    "Transition",
    "Transitions",
    "TrlRow",
    "VerlRow",
    "VersionReplay",
    "assess_agentic_update",
    "attach_rewards",
    "compute_action_returns",
    "compute_advantages",
    "compute_batch_returns",
    "environment_version",
    "evaluate_into",
    "evaluate_recorded",
    "export_trajectories",
    "find_trajectory",
    "from_record",
    "import_trajectories",
    "installed_benchmark",
    "is_store",
    "judge_from_file",
    "measure_stage",
    "read_advantages",
    "read_assessments",
    "read_replays",
    "read_returns",
    "read_summaries",
    "read_trajectories",
    "recommend_agentic_stage",
    "recover_environment",
    "replay",
    "rollout",
    "rollout_actions",
    "seal",
    "store_files",
    "to_record",
    "training_rows",
    "version_difference",
    "version_of",
    "write_record",
]
