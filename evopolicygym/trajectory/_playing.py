"""A Benchmark's Environments in this process, with the checks that an evaluation makes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager

from evopolicygym._episode._checked import CheckedEnvironment
from evopolicygym._episode.faults import BENCHMARK_FAULTS, benchmark_call, blame_benchmark
from evopolicygym._episode.spaces import enforced_space
from evopolicygym._records import EpisodeSpec, Step
from evopolicygym.authoring import SchemaBenchmark
from evopolicygym.benchmark import Benchmark, Environment, InvalidAction
from evopolicygym.policy import PolicyValue


class Play:
    """One Episode. A fault of the Benchmark raises EvaluationError."""

    def __init__(self, environment: Environment) -> None:
        self._environment = environment

    def reset(self) -> PolicyValue:
        with benchmark_call("reset()"):
            return self._environment.reset()

    def step(self, action: PolicyValue) -> Step:
        try:
            return self._environment.step(action)
        except InvalidAction:
            raise
        except BENCHMARK_FAULTS as error:
            fault = blame_benchmark("step()", error)
            raise fault from fault.__cause__

    def close(self) -> None:
        with benchmark_call("close()"):
            self._environment.close()


class Player:
    """Opens Episodes of one Benchmark."""

    def __init__(self, benchmark: Benchmark) -> None:
        self._benchmark = benchmark
        self._spaces = None
        if not isinstance(benchmark, SchemaBenchmark):
            spec = benchmark.spec
            self._spaces = enforced_space(spec.observation_space), enforced_space(spec.action_space)

    @contextmanager
    def open(self, episode: EpisodeSpec) -> Iterator[Play]:
        with benchmark_call("make_environment()"):
            environment = self._benchmark.make_environment(episode)
        if self._spaces:
            environment = CheckedEnvironment(environment, *self._spaces)
        with closing(Play(environment)) as play:
            yield play
