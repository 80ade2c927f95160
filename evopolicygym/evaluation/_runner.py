"""One Episode, from making its Environment to closing it. Every way of scheduling runs this.

Blame: PolicyFailed and InvalidAction end the Episode and count against the Policy. Anything else
is an EvaluationError, and there is no score.
"""

from __future__ import annotations

from collections.abc import Generator, Sequence
from contextlib import suppress
from functools import cached_property
from math import isfinite
from time import monotonic
from typing import NamedTuple

from codegen.runtime import Space
from evopolicygym._base.text import clip
from evopolicygym._base.watchdog import Watchdog
from evopolicygym._episode._checked import CheckedEnvironment
from evopolicygym._episode._guard import GuardedEnvironment
from evopolicygym._episode.faults import BENCHMARK_FAULTS, benchmark_call, blame_benchmark
from evopolicygym._episode.spaces import enforced_space
from evopolicygym._records import (
    BenchmarkSpec,
    Confinement,
    EpisodeRecord,
    EpisodeSummary,
    EvaluationConfig,
    PolicyFailure,
    Step,
    columns,
)
from evopolicygym._sandbox import wire
from evopolicygym._sandbox.policy_process import PolicyFailed, PolicyProcess
from evopolicygym._sandbox.template import Template
from evopolicygym.authoring._schema_benchmark import SchemaBenchmark
from evopolicygym.authoring._scoring import feedback_reducer
from evopolicygym.benchmark import Benchmark, Environment, InvalidAction
from evopolicygym.errors import EvaluationError
from evopolicygym.evaluation._placement import Placement
from evopolicygym.evaluation._plan import PlannedEpisode
from evopolicygym.execution import ProcessExecution
from evopolicygym.policy import PolicyValue
from evopolicygym.program import Program


class Settings(NamedTuple):
    """What stays the same for an Evaluator's life."""

    benchmark: Benchmark
    spec: BenchmarkSpec
    execution: ProcessExecution
    config: EvaluationConfig

    @property
    def environment_seconds(self) -> float:
        return self.config.environment_timeout_seconds or max(
            30.0, 2 * self.config.episode_timeout_seconds
        )


class Batch(NamedTuple):
    """Consecutive Episodes of one evaluation."""

    first_index: int
    plan: Sequence[PlannedEpisode]
    keep_records: bool


class Finished(NamedTuple):
    summary: EpisodeSummary
    reduced: object
    """What the Benchmark's Feedback needs of the record."""
    record: EpisodeRecord | None


class EpisodeRunner:
    """Runs Episodes one after another, with a template that stays warm."""

    def __init__(self, settings: Settings, *, expendable: bool = False) -> None:
        benchmark, self._spec, execution, config = settings
        public_module = None
        self._has_plain_observations = False
        if isinstance(benchmark, SchemaBenchmark):
            public_module = benchmark.contract.public_module
            schema = repr(benchmark.contract.observation.schema)
            self._has_plain_observations = "'tuple'" not in schema and "'tensor'" not in schema
        self._benchmark = benchmark
        self._reducer = feedback_reducer(benchmark)
        self._template = Template(execution, self._spec, public_module)
        self._policy_seconds = config.episode_timeout_seconds
        self._watchdog = Watchdog(settings.environment_seconds, expendable=expendable)
        self.placement = Placement()

    @property
    def confinement(self) -> Confinement:
        return self._template.confinement

    def run(self, program: Program, batch: Batch) -> Generator[Finished, None, None]:
        with self._watchdog.watching():
            for index, planned in enumerate(batch.plan, batch.first_index):
                yield self._run_one(program, index, planned, batch.keep_records)

    def close(self) -> None:
        self._template.close()

    def _run_one(
        self, program: Program, index: int, planned: PlannedEpisode, keep_record: bool
    ) -> Finished:
        try:
            self._template.load(program)
            record, detail = self._record(planned)
            summary = _summarize(record, detail)
            with self._calling("scoring an Episode"):
                reduced = self._reducer.reduce(record, index)
        except OSError as error:
            raise EvaluationError(f"the Host cannot run a Policy: {error.strerror}") from error
        finally:
            self._watchdog.call = None
        return Finished(summary, reduced, record if keep_record else None)

    def _calling(self, call: str) -> benchmark_call:
        self._watchdog.call = object()
        return benchmark_call(call)

    @cached_property
    def _spaces(self) -> tuple[Space[object] | None, Space[object] | None]:
        with self._calling("describing its spaces"):
            spec = self._spec
            return enforced_space(spec.observation_space), enforced_space(spec.action_space)

    def _record(self, planned: PlannedEpisode) -> tuple[EpisodeRecord, str | None]:
        with self._calling("make_environment()"):
            environment = self._benchmark.make_environment(planned.episode)
        try:
            result = self._play(self._checked(environment), planned)
        except BaseException:
            with suppress(EvaluationError), self._calling("close()"):  # the first fault matters
                environment.close()
            raise
        with self._calling("close()"):
            environment.close()
        return result

    def _checked(self, environment: Environment) -> Environment:
        if type(environment) is GuardedEnvironment:
            return environment
        if not all(hasattr(environment, name) for name in ("reset", "step", "close")):
            raise EvaluationError(
                f"make_environment() must give an Environment, not {type(environment).__name__}"
            )
        return CheckedEnvironment(environment, *self._spaces)

    def _play(
        self, environment: Environment, planned: PlannedEpisode
    ) -> tuple[EpisodeRecord, str | None]:
        with self._calling("reset()"):
            first = environment.reset()
        self._watchdog.call = None
        actions: list[PolicyValue] = []
        steps: list[Step] = []
        failure: PolicyFailure | None = None
        detail = None
        policy = self._template.start(planned.policy_seed, self._policy_seconds)
        try:
            self.placement.begin(policy.pid, self._template.pid)
            self._alternate(environment, policy, first, actions, steps)
        except PolicyFailed as failed:
            self._watchdog.call = None
            failure = failed.code
            seeds = (planned.policy_seed, planned.episode.environment_seed)
            detail = self._template.explain(failed.cause, policy, seeds)
        finally:
            policy.close()
            self.placement.end(len(steps))
        return columns.assemble(*planned, first, actions, steps, failure), detail

    def _alternate(
        self,
        environment: Environment,
        policy: PolicyProcess,
        observation: PolicyValue,
        actions: list[PolicyValue],
        steps: list[Step],
    ) -> None:
        """The per-step path."""
        watchdog, placement = self._watchdog, self.placement
        is_plain = self._has_plain_observations and type(environment) is GuardedEnvironment
        encode = wire.encode_plain if is_plain else wire.encode
        for number in range(self._spec.max_episode_steps):
            watchdog.call = None
            try:
                message = encode(observation)
            except (ValueError, TypeError) as error:
                raise EvaluationError(f"an observation cannot be sent: {error}") from None
            action = policy.act(message)
            watchdog.call = now = monotonic()
            if now > placement.next_review:
                placement.review(now, number)
            try:
                step = environment.step(action)
            except InvalidAction as error:
                raise PolicyFailed("invalid_action", _refusal(number, action, error)) from None
            except BENCHMARK_FAULTS as error:
                fault = blame_benchmark("step()", error)
                raise fault from fault.__cause__
            actions.append(action)
            steps.append(step)
            if step.terminated or step.truncated:
                return
            observation = step.observation
        raise EvaluationError(
            f"the Environment was not done after max_episode_steps ({len(steps)}); "
            "it must truncate the Episode itself"
        )


def _summarize(record: EpisodeRecord, detail: str | None) -> EpisodeSummary:
    if record.policy_failure:
        return EpisodeSummary("policy_failed", None, record.steps, record.policy_failure, detail)
    if not isfinite(reward := record.total_reward):
        raise EvaluationError("the Benchmark's rewards add up to more than a float can hold")
    return EpisodeSummary("completed", reward, record.steps)


def _refusal(number: int, action: PolicyValue, error: InvalidAction) -> str:
    reason = f": {error}" if str(error) else "."
    return f"The action {clip(repr(action), 300)} was refused at step {number}{reason}"
