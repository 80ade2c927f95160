"""The toolkit's records: classes generated from `schemas/`, their rules, and their JSON form.

Those of Runs and trajectories have modules of their own, so that an evaluation loads neither.
"""

from evopolicygym._records._generated.conformance import (
    BenchmarkFixture,
    ConformanceIssue,
    ConformanceReport,
    FixtureEnding,
)
from evopolicygym._records._generated.episode import (
    EpisodeRecord,
    EpisodeSpec,
    PolicyFailure,
    Refusal,
    RewardParts,
    Step,
    Transition,
)
from evopolicygym._records._generated.evaluation import (
    Confinement,
    EpisodeStatus,
    EpisodeSummary,
    EvaluationConfig,
    EvaluationResult,
)
from evopolicygym._records._generated.feedback import Artifact, ArtifactRetention, Feedback
from evopolicygym._records._generated.program import ProgramLimits
from evopolicygym._records._generated.skill import AgentSkillLimits
from evopolicygym._records._generated.spec import BenchmarkSpec, ScoreDirection
from evopolicygym._records._rules import ARTIFACT_MAX_BYTES

__all__ = [
    "ARTIFACT_MAX_BYTES",
    "AgentSkillLimits",
    "Artifact",
    "ArtifactRetention",
    "BenchmarkFixture",
    "BenchmarkSpec",
    "Confinement",
    "ConformanceIssue",
    "ConformanceReport",
    "EpisodeRecord",
    "EpisodeSpec",
    "EpisodeStatus",
    "EpisodeSummary",
    "EvaluationConfig",
    "EvaluationResult",
    "Feedback",
    "FixtureEnding",
    "PolicyFailure",
    "ProgramLimits",
    "Refusal",
    "RewardParts",
    "ScoreDirection",
    "Step",
    "Transition",
]
