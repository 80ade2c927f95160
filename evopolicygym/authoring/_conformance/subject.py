"""The Benchmark under check, with what every stage needs to know of it."""

from __future__ import annotations

from contextlib import suppress
from typing import TypeAlias

import attrs

from codegen.runtime import Space, Unchecked
from evopolicygym._episode.contract import AnyContract
from evopolicygym._episode.rules import Rules
from evopolicygym._records import BenchmarkFixture
from evopolicygym.authoring._conformance.findings import ERRORS, Budget, Findings
from evopolicygym.authoring._schema_benchmark import SchemaBenchmark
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
    rules: Rules = attrs.field(init=False)
    probing_rules: Rules = attrs.field(init=False)
    """These leave it to a hand-written Environment to refuse an action outside its space."""
    _first_state: str = attrs.field(init=False)

    def __attrs_post_init__(self) -> None:
        self._first_state = self._state()
        self.rules, self.probing_rules = (  # the Budget has the watchdog, for all stages
            Rules(self.benchmark, timeout_seconds=None, spaces=(self.observation_space, actions))
            for actions in (self.action_space, None)
        )

    @property
    def contract(self) -> AnyContract | None:
        return self.benchmark.contract if isinstance(self.benchmark, SchemaBenchmark) else None

    def has_changed(self) -> bool:
        """Whether a hand-written Benchmark's attributes show that it remembers our calls."""
        return self._state() != self._first_state

    def _state(self) -> str:
        if self.contract is None:
            with suppress(*ERRORS):
                return repr(object.__getstate__(self.benchmark))
        return ""
