"""One Environment, driven as an evaluation drives it and checked at every call."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

from codegen.runtime import show
from evopolicygym._episode._guard import GuardedEnvironment
from evopolicygym._records import BenchmarkFixture, EpisodeSpec, FixtureEnding, Step, Transition
from evopolicygym.authoring._conformance.blame import fault_of, outside
from evopolicygym.authoring._conformance.findings import ERRORS, Fault
from evopolicygym.authoring._conformance.subject import Subject
from evopolicygym.benchmark import Environment, InvalidAction
from evopolicygym.policy import PolicyValue, copy_policy_value


class History:
    """What an Environment has answered so far."""

    def __init__(
        self, episode: EpisodeSpec, initial: PolicyValue, transitions: list[Transition]
    ) -> None:
        self.episode = episode
        self.initial = initial
        self.transitions = transitions

    @property
    def actions(self) -> list[PolicyValue]:
        return [transition.action for transition in self.transitions]


class Playthrough(History):
    """Its methods raise Fault, apart from `close`, whose fault is recorded at once."""

    def __init__(self, subject: Subject, episode: EpisodeSpec) -> None:
        super().__init__(episode, None, [])
        self.subject = subject
        self._returned: PolicyValue = None
        self._moment = "before reset()"
        try:
            self.environment = subject.benchmark.make_environment(episode)
        except ERRORS as error:
            raise self.place(
                fault_of(self.subject, error, "environment.replay", "make_environment()")
            ) from None
        if not isinstance(self.environment, Environment):
            raise self._wrong_type("make_environment()", "an Environment", self.environment)
        subject.environment_types.add(type(self.authors_environment))

    @property
    def authors_environment(self) -> object:
        outer = self.environment
        return outer.unwrapped if isinstance(outer, GuardedEnvironment) else outer

    @property
    def ending(self) -> FixtureEnding:
        if not self.transitions or not (last := self.transitions[-1].step).done:
            return "running"
        return "terminated" if last.terminated else "truncated"

    @property
    def done(self) -> bool:
        return self.ending != "running"

    def place(self, fault: Fault, *more: PolicyValue, ending: FixtureEnding | None = None) -> Fault:
        """Say that `fault` showed after the accepted actions and `more`."""
        actions = [*self.actions, *more]
        fault.step = len(actions)
        fault.fixture = BenchmarkFixture(self.episode, actions, ending=ending)
        return fault

    def reset(self) -> None:
        self._moment = "after reset()"
        try:
            self._returned = self.environment.reset()
        except ERRORS as error:
            raise self.place(
                fault_of(self.subject, error, "environment.replay", "reset()")
            ) from None
        self.initial = self._observed(self._returned, "reset()")

    def step(self, action: PolicyValue) -> None:
        """Apply an action. InvalidAction passes through, for the caller to judge."""
        try:
            step = self.environment.step(copy_policy_value(action))
        except InvalidAction:
            self._moment = "after an InvalidAction"
            raise
        except ERRORS as error:
            self._moment = "after step() raised"
            raise self.place(
                fault_of(self.subject, error, "environment.replay", "step()"), action
            ) from None
        if type(step) is not Step:
            raise self._wrong_type("step()", "a Step", step, action)
        self.transitions.append(Transition(action, step))
        self._moment = "after the last Step" if step.done else "in the middle of an Episode"
        self._observed(step.observation, "step()")
        # A Step holds its own copy, so only what reset() returned can change later.
        if self._returned != self.initial:
            message = "the observation that reset() returned was changed later; return a copy"
            raise self.place(
                Fault("observation.mutated", message, show(self.initial), show(self._returned))
            )
        horizon = self.subject.spec.max_episode_steps
        if len(self.transitions) >= horizon and not step.done:
            message = f"the Episode is not done after max_episode_steps ({horizon}) steps"
            raise self.place(Fault("environment.horizon", message, "truncated=True", "running"))

    def close(self) -> None:
        for moment in (self._moment, "called a second time"):
            try:
                self.environment.close()
            except ERRORS as error:
                fault = Fault.raised("environment.close", f"close(), {moment},", error)
                self.subject.findings.add(self.place(fault))
                return

    def _observed(self, observation: object, call: str) -> PolicyValue:
        try:
            copied = copy_policy_value(observation)
        except (TypeError, ValueError) as error:
            message = f"{call} gave an observation that is no PolicyValue: {error}"
            fault = Fault("environment.replay", message, "a PolicyValue", show(observation))
            raise self.place(fault) from None
        space = self.subject.observation_space
        if space is not None and (mismatch := space.check(copied)):
            raise self.place(outside("observation_space", mismatch.error(), call))
        return copied

    def _wrong_type(self, call: str, expected: str, found: object, *more: PolicyValue) -> Fault:
        message = f"{call} must return {expected}, not {type(found).__name__}"
        return self.place(Fault("environment.replay", message, expected, show(found)), *more)


@contextmanager
def started(subject: Subject, episode: EpisodeSpec) -> Iterator[Playthrough]:
    """An Environment that has been reset, and is closed on every way out."""
    before = monotonic()
    play = Playthrough(subject, episode)
    try:
        play.reset()
        subject.budget.note_opening(monotonic() - before)
        yield play
    finally:
        play.close()
