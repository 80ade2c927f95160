"""What a Benchmark's author imports.

Most Benchmarks start from a benchmark file, whose generated base is a SchemaBenchmark. One that is
written by hand needs only to follow the Benchmark protocol.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from evopolicygym._episode.contract import Contract
from evopolicygym._episode.results import Outcome, mean, summarize
from evopolicygym._episode.spaces import Schema, narrow
from evopolicygym._episode.trace import TraceLimits, trace_artifact
from evopolicygym._records import (
    Artifact,
    ArtifactRetention,
    BenchmarkFixture,
    ConformanceIssue,
    ConformanceReport,
    EpisodeRecord,
    EpisodeSpec,
    Feedback,
    FixtureEnding,
    PolicyFailure,
    RewardParts,
    Step,
    Transition,
)
from evopolicygym.authoring._planning import episode_seed
from evopolicygym.authoring._schema_benchmark import SchemaBenchmark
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
    seconds: float | None = None,
    parameters: Mapping[str, object] | None = None,
) -> ConformanceReport:
    """Check a Benchmark's spec, planning, Environments, Feedback and scoring.

    Each fixture is replayed in full, twice; the default is those of the benchmark file. Then
    Episodes drawn from `seed` are explored. A slow simulator gets as long as a verdict needs, up to
    `seconds` (by default 600) beyond the fixtures. If that is not enough, the report is
    `inconclusive` and has not `passed`. Its `unchecked` lists what was left out, and why.
    `parameters` are the arguments that the Benchmark was built with, to compare with its spec.
    A fault of the Benchmark is an issue in the report, never an exception.
    """
    from evopolicygym.authoring._conformance.checker import check  # evaluation needs none of it

    return check(benchmark, fixtures, seed, seconds, parameters or {})
