"""What all Episodes of one Benchmark share, worked out once."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import attrs

from codegen.runtime import Space, Unchecked, ValidationError
from evopolicygym._episode.contract import AnyContract
from evopolicygym._episode.encoder import ObservationEncoder
from evopolicygym._episode.faults import Part, SpaceError, benchmark_call, expect
from evopolicygym._episode.guides import action_guide
from evopolicygym._episode.masks import ActionMask
from evopolicygym._episode.results import Outcome, Scored
from evopolicygym._episode.spaces import enforced_space, to_plain
from evopolicygym._episode.trace import Trace, TraceLimits
from evopolicygym._records import BenchmarkSpec, EpisodeRecord, EpisodeSpec, Feedback
from evopolicygym.benchmark import Benchmark, Environment
from evopolicygym.policy import PolicyValue

AnyEnvironment = Environment[Any, Any, Any]


class FileBenchmark(ABC):
    """The side of SchemaBenchmark that Episodes use, in place of the methods that it inherits."""

    contract: AnyContract
    trace_limits: TraceLimits

    @property
    @abstractmethod
    def _spaces(self) -> tuple[Space[Any], Space[Any]]:
        """The typed spaces of observations and actions."""

    @property
    @abstractmethod
    def _file_spaces(self) -> tuple[Space[Any], Space[Any]]:
        """The same, as the file has them for these parameters, before any `narrow`."""

    @abstractmethod
    def _inherits(self, method: str) -> bool:
        """Whether the author left this method of the Benchmark protocol as it was."""

    @abstractmethod
    def _open(self, episode: EpisodeSpec) -> AnyEnvironment:
        """The author's Environment, unchecked."""

    @abstractmethod
    def _score(self, outcome: Outcome[Any, Any]) -> float:
        """What one Episode counts for."""

    @abstractmethod
    def _conclude(self, reduced: Sequence[Scored[Any]]) -> Feedback:
        """Default Feedback, from what was kept of each Episode."""


class Rules:
    """A Benchmark, prepared for any number of Episodes in any number of threads.

    A call into the Benchmark that takes longer than `timeout_seconds` is stopped, and is its
    fault. With None, no call is watched. `spaces` stand in for a hand-written Benchmark's spaces of
    observations and actions, for a checker that wants illegal actions to reach the Environment.
    """

    expendable = False
    """Whether this process may be killed to stop a call that cannot be interrupted."""

    def __init__(
        self,
        benchmark: Benchmark,
        *,
        timeout_seconds: float | None = 60.0,
        spaces: tuple[Space[Unchecked] | None, Space[Unchecked] | None] | None = None,
    ) -> None:
        if timeout_seconds is not None and not timeout_seconds > 0:
            raise ValueError(f"timeout_seconds must be positive or None, not {timeout_seconds!r}")
        self.benchmark = benchmark
        self.timeout_seconds = timeout_seconds
        self.spec = spec = spec_of(benchmark)
        file = benchmark if isinstance(benchmark, FileBenchmark) else None
        self.public_module = file.contract.public_module if file else None
        self.step_metrics = file.contract.step_metrics if file else None
        self.scenarios = file.contract.scenario if file else None
        self._scorer = file if file and file._inherits("feedback") else None
        self.needs_records = self._scorer is None
        """Whether Feedback takes whole records, as a Benchmark's own `feedback` does."""
        self.open: Callable[[EpisodeSpec], AnyEnvironment] = benchmark.make_environment
        self.is_typed = False
        """Whether `open` gives a file's Environment: one with typed values, which we truncate."""
        self.observation_space: Space[Unchecked] | None
        """None where the Benchmark describes a space in prose."""
        self.action_space: Space[Unchecked] | None
        with benchmark_call("describing its spaces"):
            if file and file._inherits("make_environment"):
                self.open_typed(file)
            elif spaces:
                self.observation_space, self.action_space = spaces
            else:
                self.observation_space = enforced_space(spec.observation_space)
                self.action_space = enforced_space(spec.action_space)
        self.encoder = ObservationEncoder(self.observation_space)
        contract = file.contract if file else None
        self.action_guide = action_guide(self.action_space, spec.action_space, contract)
        """What NumPy values in an action are converted by."""
        self.retry_limit, self.retry_reward = _retries(file)
        """How many refused actions an Episode goes on after, and what each adds to its return."""
        self.action_mask: ActionMask | None = None
        if file and file.contract.action_mask is not None:
            self.action_mask = ActionMask(file.contract.action_mask, file._file_spaces[1])

    def open_typed(self, file: FileBenchmark) -> None:
        """Go straight to the author's Environment, so that no value is checked twice."""
        self.open, self.is_typed = file._open, True
        self.observation_space, self.action_space = file._spaces
        self.encoder = ObservationEncoder(self.observation_space)

    @property
    def scores_episodes(self) -> bool:
        """Whether an Episode's score follows from its Outcome, with no call of `feedback`."""
        return self._scorer is not None

    def score(self, outcome: Outcome[Any]) -> float | None:
        """What an Episode counts for, or None unless `scores_episodes`."""
        return self._scorer._score(outcome) if self._scorer else None

    def score_record(self, record: EpisodeRecord) -> float | None:
        """As `score`."""
        if not self._scorer:
            return None
        return self.score(Outcome.of(record, self.step_metrics, self.scenarios))

    def scored(self, outcome: Outcome[object], score: float, trace: bytes) -> Scored[object]:
        """What is kept of an Episode for Feedback. Its task stays only for a hook that may look."""
        scorer = self._scorer
        if outcome.scenario is not None and scorer and scorer._inherits("feedback_content"):
            outcome = attrs.evolve(outcome, scenario=None)
        return Scored(outcome, score, trace)

    def trace(self, index: int) -> Trace | None:
        """The Sink that default Feedback needs on Episode `index` of an evaluation, if any."""
        if self._scorer and index < self._scorer.trace_limits.episodes:
            return Trace(index, self._scorer.trace_limits)
        return None

    def feedback(self, evidence: Sequence[Any]) -> Feedback:
        """Feedback on a record of each Episode if it `needs_records`, or else on its Scored."""
        with benchmark_call("feedback()"):
            if self._scorer:
                feedback = self._scorer._conclude(evidence)
            else:
                feedback = self.benchmark.feedback(tuple(evidence))
        expect(feedback, Feedback, "feedback()")
        return feedback


def _retries(file: FileBenchmark | None) -> tuple[int, float]:
    if not (file and (retries := file.contract.retries)):
        return 0, 0.0
    # Where the return is the score and a lower one is better, taking away would be a prize.
    is_a_cost = file.contract.score_direction == "minimize" and file._inherits("episode_score")
    return retries["limit"], retries["penalty"] if is_a_cost else 0.0 - retries["penalty"]


def spec_of(benchmark: Benchmark) -> BenchmarkSpec:
    """Raises TypeError for what is no Benchmark."""
    with benchmark_call("spec"):  # before Python 3.12, isinstance runs the property
        is_benchmark = isinstance(benchmark, FileBenchmark) or (
            isinstance(benchmark, Benchmark) and not isinstance(benchmark, type)
        )
        spec = benchmark.spec if is_benchmark else None
    if not is_benchmark:
        raise TypeError(f"benchmark must be a Benchmark, not {type(benchmark).__name__}")
    expect(spec, BenchmarkSpec, "a Benchmark's spec")
    assert spec is not None
    return spec


def published(part: Part, space: Space[Unchecked] | None, typed: object) -> PolicyValue:
    """The plain form of what a Benchmark gave for `part`, or SpaceError."""
    try:
        return to_plain(space, typed)
    except ValidationError as error:
        raise SpaceError(part, error) from None
