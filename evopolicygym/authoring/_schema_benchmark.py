"""The base of every Benchmark that is built from a benchmark file."""

from __future__ import annotations

import warnings
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Generic

from codegen import publish_space
from codegen.runtime import Space, Unchecked, ValidationError, plain, suggestion
from evopolicygym._episode.contract import (
    ActionT,
    ContentT,
    Contract,
    MetricsT,
    ObservationT,
    ParametersT,
    ScenarioT,
)
from evopolicygym._episode.faults import FailureRewarded, SpaceError
from evopolicygym._episode.plain import PlainEnvironment, plain_rules
from evopolicygym._episode.results import Outcome, Scored, is_worse, mean, summarize
from evopolicygym._episode.rules import FileBenchmark, Rules, published
from evopolicygym._episode.spaces import Schema, restricted, to_typed
from evopolicygym._episode.trace import DEFAULT_LIMITS, TraceLimits, join_traces, trace_episode
from evopolicygym._records import (
    BenchmarkFixture,
    EpisodeRecord,
    EpisodeSpec,
    Feedback,
    FixtureEnding,
)
from evopolicygym.authoring._following import Following
from evopolicygym.authoring._planning import episode_seed, plan_tasks
from evopolicygym.benchmark import BenchmarkSpec, Environment
from evopolicygym.errors import BenchmarkError
from evopolicygym.policy import TensorValue

if TYPE_CHECKING:
    from codegen.tasks import TaskFile

_HOOKS = (
    *("create_environment", "derive_parameters", "benchmark_id", "horizon", "failure_return"),
    *("observation_space", "action_space", "draw_scenario", "episode_score", "feedback_content"),
)


class SchemaBenchmark(
    FileBenchmark, Generic[ParametersT, ObservationT, ActionT, ScenarioT, MetricsT, ContentT]
):
    """Gives the spec, seeded splits, checked Environments and Feedback from a Contract.

    Derive from the generated subclass, write `create_environment`, and override a hook only where
    the file cannot say it. Episodes may run in other processes, so keep no state between them.
    """

    contract: Contract[ParametersT, ObservationT, ActionT, ScenarioT, MetricsT, ContentT]
    """What the benchmark file says. The generated subclass sets it."""
    trace_limits: TraceLimits = DEFAULT_LIMITS
    """How much of the Episodes default Feedback shows."""

    def __init_subclass__(cls) -> None:
        """Point out an override that is none, since the default would silently stand in for it."""
        super().__init_subclass__()
        for name in _HOOKS:
            if isinstance(vars(cls).get(name), int | float | str | dict | property):
                raise TypeError(f"{cls.__name__}.{name} must be a method: `def {name}(self, ...)`")
        if "draw_scenario" in vars(cls) and hasattr(cls, "contract") and cls.contract.tasks:
            raise TypeError(f"{cls.__name__}.draw_scenario is never called: the file has `tasks`")
        inherited = {name for base in cls.__bases__ for name in dir(base)}
        hooks = [name for name in (*_HOOKS, "trace_limits") if name not in vars(cls)]
        for name in vars(cls).keys() - inherited - {"contract"}:
            meant = "horizon" if name == "max_episode_steps" else name
            if not name.startswith("_") and (hint := suggestion(meant, hooks, cutoff=0.9)):
                warnings.warn(f"{cls.__name__}.{name} overrides nothing{hint}", stacklevel=3)

    def __init__(self, parameters: ParametersT) -> None:
        # Through the space and back, so that 10 and 10.0 are one value with one digest.
        normal = self.contract.parameters.structure
        given = plain(normal(plain(parameters)))
        self._following = Following(self.contract, given)
        if self.contract.following_spaces:
            _ = self._file_spaces  # so that parameters which break a space are refused here
        self._parameters = normal(
            plain(self.derive_parameters(normal(given | self._following.derived)))
        )

    @property
    def parameters(self) -> ParametersT:
        """The checked parameters. The spec publishes this same value."""
        if "_parameters" not in vars(self):
            raise BenchmarkError(f"{type(self).__name__} must first call super().__init__()")
        return self._parameters

    @property
    def private_paths(self) -> Iterable[Path]:
        """What no Policy or agent may read, wherever it lies: the task files."""
        return tuple(self.contract.tasks.values())

    # What an author writes or overrides.

    @abstractmethod
    def create_environment(
        self, seed: int, scenario: ScenarioT
    ) -> Environment[ObservationT, ActionT, MetricsT]:
        """Open a fresh Environment whose chance all comes from `seed`.

        It gets only actions that are in the space, in the right order of calls, and is truncated
        at the horizon. It raises InvalidAction for an action that is illegal in its state.
        """

    def derive_parameters(self, parameters: ParametersT) -> ParametersT:
        """Fill in the `readOnly` parameters from the others, as with `attrs.evolve`."""
        return parameters

    def benchmark_id(self) -> str:
        """The spec's id."""
        return str(self._fact("id"))

    def horizon(self) -> int:
        """The step at which an Episode is truncated."""
        return int(self._fact("max_episode_steps"))

    def failure_return(self) -> float:
        """What an Episode counts for when the Policy fails."""
        failure_return: float = self._fact("failure_return")
        return failure_return

    def observation_space(self) -> Schema:
        """The schema to publish and enforce. Use `narrow` to fit the file's to the parameters."""
        return self._file_spaces[0].schema

    def action_space(self) -> Schema:
        """The schema to publish and enforce. Use `narrow` to fit the file's to the parameters."""
        return self._file_spaces[1].schema

    def draw_scenario(self, split: str, seed: int) -> ScenarioT:
        """The private scenario of the planned Episode whose Environment gets `seed`."""
        try:
            return to_typed(self.contract.scenario, None)
        except ValidationError:
            raise self._missing_hook("scenario", "draw_scenario") from None

    def episode_score(self, outcome: Outcome[MetricsT, ScenarioT]) -> float:
        """What a completed Episode counts for: its return. The score is the mean of these."""
        return outcome.reward

    def feedback_content(
        self, outcomes: Sequence[Outcome[MetricsT, ScenarioT]], score: float
    ) -> ContentT:
        """The public diagnostics beside the score: counts of how the Episodes ended."""
        content = summarize(outcomes, self.contract.primary_metric, score)
        try:
            return to_typed(self.contract.feedback, content)
        except ValidationError:
            raise self._missing_hook("feedback", "feedback_content") from None

    # The Benchmark protocol.

    @property
    def spec(self) -> BenchmarkSpec:
        """What is static and public."""
        return self._spec

    def episodes(self, split: str, *, seed: int, count: int) -> Sequence[EpisodeSpec]:
        """Plan `count` Episodes. Raises ValueError for an unknown split, or a bad seed or count.

        Tasks come in an order that `seed` shuffles, and repeat only once all have been played.
        """
        contract = self.contract
        self._require_split(split)
        if type(seed) is not int or not 0 <= seed < 2**64:
            raise ValueError(f"seed must be an unsigned 64-bit integer, not {seed!r}")
        if type(count) is not int or count < 1:
            raise ValueError(f"count must be a positive integer, not {count!r}")
        domain = contract.seed_domain or f"{contract.id}/episode-seed/v1"
        if contract.tasks:
            return plan_tasks(self._task_file(split), domain, split, seed, count)
        seeds = (episode_seed(domain, split, seed, index) for index in range(count))
        return tuple(self._episode(each, self.draw_scenario(split, each)) for each in seeds)

    def task_count(self, split: str) -> int | None:
        """How many tasks the split has, or None if the file has no `tasks`."""
        self._require_split(split)
        return len(self._task_file(split)) if self.contract.tasks else None

    def make_environment(self, episode: EpisodeSpec) -> Environment:
        """Open the author's Environment behind the checks of the contract."""
        if type(episode) is not EpisodeSpec:
            raise TypeError(f"expected an EpisodeSpec, not {type(episode).__name__}")
        return PlainEnvironment(self._plain_rules, episode)

    def feedback(self, episodes: Sequence[EpisodeRecord]) -> Feedback:
        """Score the records. Overriding this makes an evaluation keep all of them in memory."""
        return self._conclude(
            [self._reduce(record, index) for index, record in enumerate(episodes)]
        )

    # What an Episode asks of a Benchmark that has a file.

    def _inherits(self, method: str) -> bool:
        return getattr(getattr(self, method), "__func__", None) is getattr(SchemaBenchmark, method)

    def _open(self, episode: EpisodeSpec) -> Environment[ObservationT, ActionT, MetricsT]:
        try:
            if self.contract.scenario is None and episode.scenario is not None:
                raise ValidationError("", "None, as the file has no such schema", episode.scenario)
            scenario = to_typed(self.contract.scenario, episode.scenario)
        except ValidationError as error:
            raise SpaceError("scenario", error) from None
        return self.create_environment(episode.environment_seed, scenario)

    def _score(self, outcome: Outcome[MetricsT, ScenarioT]) -> float:
        if outcome.failure:
            return float(self.failure_return())
        score = float(self.episode_score(outcome))
        if self.contract.enforce_failure_return and (outcome.terminated or outcome.truncated):
            failure = self.failure_return()
            if is_worse(score, failure, self.contract.score_direction):
                raise FailureRewarded(score, failure)
        return score

    def _reduce(self, record: EpisodeRecord, index: int) -> Scored[MetricsT]:
        outcome = Outcome.of(record, self.contract.step_metrics, self.contract.scenario)
        return Scored(
            outcome, self._score(outcome), trace_episode(record, index, self.trace_limits)
        )

    def _conclude(self, reduced: Sequence[Scored[MetricsT]]) -> Feedback:
        if not reduced:
            raise ValueError("Feedback needs at least one Episode")
        score = mean(each.score for each in reduced)
        content = self.feedback_content([each.outcome for each in reduced], score)
        traces = [each.trace for each in reduced if each.trace]
        return Feedback(
            score,
            published("feedback", self.contract.feedback, content),
            [join_traces(traces, self.trace_limits)] if traces else [],
        )

    # Conformance.

    def fixture(
        self,
        seed: int,
        actions: Iterable[ActionT],
        *,
        scenario: ScenarioT | None = None,
        rewards: Iterable[float] | None = None,
        ending: FixtureEnding | None = None,
    ) -> BenchmarkFixture:
        """A fixture whose actions and scenario a type checker can verify."""
        episode = EpisodeSpec(seed, plain(scenario))
        return BenchmarkFixture(episode, [plain(action) for action in actions], rewards, ending)

    def file_fixtures(self) -> tuple[BenchmarkFixture, ...]:
        """The fixtures of the benchmark file. They are written for the default parameters."""
        return tuple(
            BenchmarkFixture(
                EpisodeSpec(**entry["episode"]),
                entry["actions"],
                entry.get("rewards"),
                entry.get("ending"),
            )
            for entry in self.contract.fixtures
        )

    def __getstate__(self) -> dict[str, object]:
        # Spaces compiled at run time do not pickle, and are compiled again on first use.
        caches = ("_spaces", "_file_spaces", "_plain_rules", "_task_files")
        return {name: value for name, value in vars(self).items() if name not in caches}

    def _require_split(self, split: str) -> None:
        if split not in (splits := self.contract.splits):
            raise ValueError(f"unknown split {split!r}; expected {', '.join(splits)}")

    def _task_file(self, split: str) -> TaskFile:
        from codegen.tasks import TaskFile

        files, schema = self._task_files, self.contract.scenario
        if split not in files or files[split].is_stale:
            assert schema
            files[split] = TaskFile(self.contract.tasks[split], schema.check, TensorValue)
        return files[split]

    @cached_property
    def _task_files(self) -> dict[str, TaskFile]:
        return {}

    @cached_property
    def _plain_rules(self) -> Rules:
        return plain_rules(self)

    def _fact(self, key: str) -> Unchecked:
        """What the file says under `key`, for these parameters."""
        facts = self._following.facts if self.contract.formulas else {}
        return facts[key] if key in facts else getattr(self.contract, key)

    @cached_property
    def _file_spaces(self) -> tuple[Space[ObservationT], Space[ActionT]]:
        contract = self.contract
        if not contract.following_spaces:
            return contract.observation, contract.action
        space = self._following.space
        return space(contract, "observation"), space(contract, "action")

    @cached_property
    def _spaces(self) -> tuple[Space[ObservationT], Space[ActionT]]:
        return (
            restricted(self._file_spaces[0], self.observation_space()),
            restricted(self._file_spaces[1], self.action_space()),
        )

    @cached_property
    def _spec(self) -> BenchmarkSpec:
        contract = self.contract
        observation, action = self._spaces
        stated: Unchecked = {"retries": contract.retries} if contract.retries else {}
        if contract.action_mask is not None:
            stated["action_mask"] = contract.action_mask
        return BenchmarkSpec(
            id=self.benchmark_id(),
            description=self._fact("description"),
            observation_space=publish_space(observation.schema),
            action_space=publish_space(action.schema),
            metadata={**self._fact("metadata"), **stated},
            max_episode_steps=self.horizon(),
            primary_metric=contract.primary_metric,
            score_direction=contract.score_direction,
            environment_parameters=contract.parameters.unstructure(self.parameters),
        )

    def _episode(self, seed: int, scenario: ScenarioT) -> EpisodeSpec:
        return EpisodeSpec(seed, published("scenario", self.contract.scenario, scenario))

    def _missing_hook(self, key: str, hook: str) -> BenchmarkError:
        return BenchmarkError(
            f"the benchmark file has a `{key}` schema, so {type(self).__name__} must define {hook}()"
        )
