"""One Episode as the checker plays it, with each fault placed at the actions that show it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

import attrs

from codegen.runtime import show
from evopolicygym._episode.episode import Episode
from evopolicygym._episode.plain import PlainEnvironment
from evopolicygym._episode.results import Refusal
from evopolicygym._records import BenchmarkFixture, EpisodeSpec, FixtureEnding, Transition
from evopolicygym.authoring._conformance.blame import cause_of, episode_fault
from evopolicygym.authoring._conformance.findings import ERRORS, Fault
from evopolicygym.authoring._conformance.subject import Subject
from evopolicygym.errors import EvaluationError
from evopolicygym.policy import PolicyValue


@attrs.define(eq=False, slots=False)
class History:
    """What an Environment has answered so far."""

    episode: EpisodeSpec
    initial: PolicyValue
    transitions: list[Transition]

    @property
    def actions(self) -> list[PolicyValue]:
        return [transition.action for transition in self.transitions]


class Playthrough(History):
    """Its methods raise Fault, apart from `close`, whose fault is recorded at once.

    It may go on after a refusal. With `probing`, a hand-written Environment must itself refuse an
    action outside its space, which an Episode otherwise does for it.
    """

    def __init__(self, subject: Subject, episode: EpisodeSpec, *, probing: bool = False) -> None:
        super().__init__(episode, None, [])
        self.subject = subject
        rules = subject.probing_rules if probing else subject.rules
        self._play = Episode(rules, episode, forgiving=True)
        self._moment = "after reset()"

    @property
    def authors_environment(self) -> object:
        made = self._play.environment
        return made.unwrapped if isinstance(made, PlainEnvironment) else made

    @property
    def ending(self) -> FixtureEnding:
        if not self.transitions or not (last := self.transitions[-1].step).done:
            return "running"
        return "terminated" if last.terminated else "truncated"

    @property
    def done(self) -> bool:
        return self.ending != "running"

    def legal_actions(self) -> list[PolicyValue] | None:
        """What the file's `action_mask` allows now. Raises Fault if that is nothing."""
        if (legal := self._play.legal_actions()) == []:
            message = "the action_mask allows no action, but the Episode is not over"
            raise self.place(Fault("action.mask", message))
        return legal

    def draw(self) -> str | None:
        """Have it drawn, and give what went wrong, if anything did."""
        self.subject.budget.note_progress()
        self._play.draw()
        return self._play.drawing_problem

    def place(self, fault: Fault, *more: PolicyValue, ending: FixtureEnding | None = None) -> Fault:
        """Say that `fault` showed after the accepted actions and `more`."""
        actions = [*self.actions, *more]
        fault.step = len(actions)
        fault.fixture = BenchmarkFixture(self.episode, actions, ending=ending)
        return fault

    def reset(self) -> None:
        self.subject.budget.note_progress()
        try:
            self.initial = self._play.reset()
        except EvaluationError as error:
            raise self.place(episode_fault(self.subject, error)) from None
        self.subject.environment_types.add(type(self.authors_environment))

    def step(self, action: PolicyValue) -> Refusal | None:
        """Apply an action. A refusal is for the caller to judge."""
        self.subject.budget.note_progress()
        try:
            step = self._play.step(action)
        except EvaluationError as error:
            self._moment = "after step() failed"
            raise self.place(episode_fault(self.subject, error), action) from None
        if isinstance(step, Refusal):
            self._moment = "after an InvalidAction"
            return step
        self.transitions.append(Transition(action, step))
        self._moment = "after the last Step" if step.done else "in the middle of an Episode"
        # A Step holds its own copy, so only what reset() returned can change later.
        if not self._play.rules.is_typed and self._play.returned_by_reset != self.initial:
            message = "the observation that reset() returned was changed later; return a copy"
            now = show(self._play.returned_by_reset)
            raise self.place(Fault("observation.mutated", message, show(self.initial), now))
        return None

    def require_accepted(self, action: PolicyValue) -> None:
        if refusal := self.step(action):
            message = f"step({show(action)}) raised InvalidAction: {refusal.reason}"
            raise self.place(Fault("environment.replay", message.removesuffix(": ")), action)

    def close(self) -> None:
        try:
            self._play.close()
        except EvaluationError as error:
            self._report_close(self._moment, cause_of(error))
            return
        if self._play.rules.is_typed or self._play.environment is None:
            return  # a file's Environment is closed only once, whoever holds it
        try:
            self._play.environment.close()
        except ERRORS as error:
            self._report_close("called a second time", error)

    def _report_close(self, moment: str, error: BaseException) -> None:
        fault = Fault.raised("environment.close", f"close(), {moment},", error)
        self.subject.findings.add(self.place(fault))


@contextmanager
def started(
    subject: Subject, episode: EpisodeSpec, *, probing: bool = False
) -> Iterator[Playthrough]:
    """An Episode that has been reset, and is closed on every way out."""
    before = monotonic()
    play = Playthrough(subject, episode, probing=probing)
    try:
        play.reset()
        subject.budget.note_opening(monotonic() - before)
        yield play
    finally:
        play.close()
