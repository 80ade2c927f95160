"""What a Benchmark's author imports.

Most Benchmarks start from a benchmark file, whose generated base is a SchemaBenchmark. One that is
written by hand needs only to follow the Benchmark protocol.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from evopolicygym._generated.conformance import (
    BenchmarkFixture,
    ConformanceIssue,
    ConformanceReport,
    FixtureEnding,
)
from evopolicygym._generated.episode import (
    EpisodeRecord,
    EpisodeSpec,
    PolicyFailure,
    RewardParts,
    Step,
    Transition,
)
from evopolicygym._generated.feedback import Artifact, ArtifactRetention, Feedback
from evopolicygym.authoring.base import SchemaBenchmark
from evopolicygym.authoring.contract import Contract
from evopolicygym.authoring.outcome import Outcome, mean, summarize
from evopolicygym.authoring.planning import episode_seed
from evopolicygym.authoring.spaces import Schema, narrow
from evopolicygym.authoring.trace import TraceLimits, trace_artifact
from evopolicygym.benchmark import (
    Benchmark,
    BenchmarkSpec,
    Environment,
    InvalidAction,
    ScoreDirection,
)

__all__ = [
    "Artifact",
    "ArtifactRetention",
    "Benchmark",
    "BenchmarkFixture",
    "BenchmarkSpec",
    "ConformanceIssue",
    "ConformanceReport",
    "Contract",
    "Environment",
    "EpisodeRecord",
    "EpisodeSpec",
    "Feedback",
    "FixtureEnding",
    "InvalidAction",
    "Outcome",
    "PolicyFailure",
    "RewardParts",
    "Schema",
    "SchemaBenchmark",
    "ScoreDirection",
    "Step",
    "TraceLimits",
    "Transition",
    "check_benchmark",
    "episode_seed",
    "mean",
    "narrow",
    "summarize",
    "trace_artifact",
]


def check_benchmark(
    benchmark: Benchmark,
    *,
    fixtures: Iterable[BenchmarkFixture] | None = None,
    seed: int = 0,
    seconds: float = 3.0,
    parameters: Mapping[str, object] | None = None,
) -> ConformanceReport:
    """Check a Benchmark's spec, planning, Environments, Feedback and scoring.

    Each fixture is replayed in full, twice; the default is those of the benchmark file. Then
    Episodes drawn from `seed` are explored. `seconds` bounds that exploration for a slow
    simulator, and the report's `unchecked` lists what was cut short or could not be checked.
    `parameters` are the arguments that the Benchmark was built with, to compare with its spec.
    A fault of the Benchmark is an issue in the report, never an exception.
    """
    from evopolicygym.authoring.conformance.checker import check  # evaluation needs none of it

    return check(benchmark, fixtures, seed, seconds, parameters or {})
