"""The Benchmark under check, with what every stage needs to know of it."""

from __future__ import annotations

from typing import TypeAlias

import attrs

from codegen.runtime import Space, Unchecked
from evopolicygym._generated.conformance import BenchmarkFixture
from evopolicygym.authoring.base import SchemaBenchmark
from evopolicygym.authoring.conformance.findings import Budget, Findings
from evopolicygym.authoring.contract import AnyContract
from evopolicygym.benchmark import Benchmark, BenchmarkSpec

AnySpace: TypeAlias = Space[Unchecked]


@attrs.define
class Subject:
    benchmark: Benchmark
    spec: BenchmarkSpec
    observation_space: AnySpace | None
    """None where the spec describes it in prose."""
    action_space: AnySpace | None
    fixtures: tuple[BenchmarkFixture, ...]
    seed: int
    findings: Findings
    budget: Budget
    environment_types: set[type] = attrs.Factory(set)
    """The author's classes that `make_environment` has been seen to build."""

    @property
    def contract(self) -> AnyContract | None:
        return self.benchmark.contract if isinstance(self.benchmark, SchemaBenchmark) else None
