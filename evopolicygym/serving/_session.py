"""One client's Episodes, one after another, whatever protocol it speaks. There is no socket here.

1. An Episode that a client leaves before its end is that client's failure. One that the server
   drops, as when it stops, is nobody's and has no result.
2. A trajectory is in the store before the client hears that its Episode has ended.
3. A fault is reported once, with its cause, to whoever runs the server. The client gets a
   Faulted, whose message holds nothing private.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING, Final, NamedTuple, TypeAlias

import attrs

from evopolicygym._base.watchdog import Watchdog
from evopolicygym._dialogue import Dialogue
from evopolicygym._episode.faults import broken
from evopolicygym._records import EpisodeSpec
from evopolicygym._records.commands_generated.serve import Served
from evopolicygym.benchmark import Benchmark
from evopolicygym.episode import Episode, Refusal, Rules
from evopolicygym.errors import EvaluationError, InputError, StoreError
from evopolicygym.policy import PolicyValue
from evopolicygym.serving._deck import Deck

if TYPE_CHECKING:
    from evopolicygym.trajectory import Store, Transcript

STUCK_SECONDS: Final = 1.0
"""How long a call that was interrupted has to return, before it is given up."""

_NO_FAULT_OF_YOURS: Final = "The Episode has no result, and does not count against you."


class Faulted(Exception):
    """The Benchmark or the store failed. The message is for the client."""


class Verdict(NamedTuple):
    """What a client may know of an Episode that has ended."""

    score: float | None
    """None where only a whole evaluation can be scored."""
    failure: str | None
    terminated: bool
    truncated: bool
    ending_reason: str | None
    trajectory_id: str | None


class Turn(NamedTuple):
    """What came of an action. The observation is the Session's."""

    reward: float
    refusal: str | None = None
    verdict: Verdict | None = None


Report: TypeAlias = Callable[[Verdict | EvaluationError], object]


@attrs.define(slots=False, kw_only=True)
class Offer:
    """What all Sessions of one server share. Raises InputError for what cannot be served."""

    benchmark: Benchmark
    split: str
    seed: int | None
    store: str | os.PathLike[str] | None
    policy_version: int
    timeout_seconds: float | None

    def __attrs_post_init__(self) -> None:
        self.spec = self.rules.spec
        self.deck = Deck(self.benchmark, self.split, self.seed)

    @cached_property
    def rules(self) -> Rules:
        return Rules(self.benchmark, timeout_seconds=self.timeout_seconds)

    @cached_property
    def dialogue(self) -> Dialogue:
        return Dialogue.of(self.spec)

    def transcript(self, policy_version: int | None = None) -> Transcript | None:
        if self.store is None:
            return None
        from evopolicygym.trajectory import Transcript

        version = self.policy_version if policy_version is None else policy_version
        return Transcript(self.benchmark, policy_version=version, split=self.split)

    def create_store(self) -> None:
        """Do this last, so that bad input leaves no empty store behind."""
        if self.store is not None:
            from evopolicygym.trajectory import Store

            self.transcript()
            self.store = os.path.abspath(self.store)
            Store(self.store, create=True).close()

    @cached_property
    def opened_store(self) -> Store:
        """Opened by the process that writes to it."""
        from evopolicygym.trajectory import Store

        assert self.store is not None
        return Store(self.store)

    def close(self) -> None:
        if store := vars(self).pop("opened_store", None):
            store.close()

    def __getstate__(self) -> dict[str, object]:
        return {key: each for key, each in vars(self).items() if key not in ("rules", "dialogue")}


class Session:
    """Its methods raise Faulted. Only `is_stuck` and `give_up` are for another thread."""

    def __init__(self, offer: Offer, report: Report) -> None:
        self._offer, self._report = offer, report
        self._episode: Episode | None = None
        self._transcript: Transcript | None = None
        self._planning = Watchdog(offer.timeout_seconds or inf)
        self._call = ""
        self._is_given_up = False
        self.closer: threading.Thread | None = None
        """What closes the Environment after `give_up`."""
        self.observation: PolicyValue = None
        self.is_running = False

    @property
    def steps(self) -> int:
        return self._episode.steps if self._episode else 0

    def begin(self, choose: Callable[[], EpisodeSpec], policy_version: int | None = None) -> None:
        """Leave the Episode under way, if there is one, and start the chosen one."""
        self.leave()
        self._episode, self._call = None, "episodes()"
        with self._faults():
            spec = self._planned(choose)
            self._call = "reset()"
            self._transcript = transcript = self._offer.transcript(policy_version)
            self._episode = Episode(self._offer.rules, spec, sinks=filter(None, [transcript]))
            self.observation = self._episode.reset()
            self._call, self.is_running = "step()", True

    def legal_actions(self) -> list[PolicyValue] | None:
        return self._episode.legal_actions() if self._episode and self.is_running else None

    def act(self, action: PolicyValue, problem: str | None = None) -> Turn:
        """With a `problem`, `action` is what the client sent, from which none could be read."""
        episode = self._episode
        assert episode
        try:
            step = episode.step(action) if problem is None else episode.refuse(action, problem)
        except EvaluationError as error:
            raise self._faulted(error) from None
        reward, refusal = step.reward, None
        if isinstance(step, Refusal):
            refusal = step.reason or "it is not legal now"
        else:
            self.observation = step.observation
        if not episode.done:
            return Turn(reward, refusal)
        verdict = self._finish(episode)
        if refusal and verdict.score is not None:  # a client that adds rewards up gets the score
            reward = verdict.score - episode.finish().outcome.reward
        return Turn(reward, refusal, verdict)

    def leave(self) -> None:
        """The client has gone from its Episode."""
        if self._episode and self.is_running:
            with suppress(Faulted):
                self._finish(self._episode)

    def drop(self) -> None:
        """Close the Environment, with no result."""
        self.is_running = False
        with suppress(Faulted), self._faults():
            if self._episode:
                self._episode.close()

    @property
    def is_stuck(self) -> bool:
        episode = self._episode
        return self._planning.is_overdue or (episode is not None and episode.is_stuck)

    def give_up(self) -> Faulted:
        """Leave a stuck call to its thread, and close the Environment from a new one."""
        message = f"the Benchmark hung in {self._call}; see environment_timeout_seconds"
        cause = TimeoutError("the call could not be interrupted")
        faulted = self._faulted(broken("hang", self._call, cause, message))
        self._is_given_up = True
        self.closer = threading.Thread(target=self.drop, daemon=True)
        self.closer.start()
        return faulted

    def _planned(self, choose: Callable[[], EpisodeSpec]) -> EpisodeSpec:
        watchdog = self._planning
        watchdog.start()
        try:
            watchdog.thread, watchdog.call = threading.get_ident(), object()
            return choose()
        finally:
            watchdog.call = None
            watchdog.stop()

    def _finish(self, episode: Episode) -> Verdict:
        self._call, self.is_running = "close()", False
        with self._faults():
            result, name = episode.finish(), None
            outcome, score = result.outcome, result.score
            if score is None and result.refusal:
                score = episode.score()
            elif score is None and not self._transcript:
                with suppress(EvaluationError):  # not every `feedback` can score one Episode
                    score = episode.score()
            if self._transcript:
                self._offer.opened_store.add([self._transcript.trajectory])
                name = self._transcript.trajectory.trajectory_id
        is_terminated = outcome.terminated or outcome.failure is not None
        reason = outcome.failure or outcome.ending_reason
        verdict = Verdict(score, outcome.failure, is_terminated, outcome.truncated, reason, name)
        self._report(verdict)
        return verdict

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except EvaluationError as error:
            raise self._faulted(error) from None
        except (StoreError, InputError, OSError) as error:  # their messages may have a path
            fault = EvaluationError("the server could not record the Episode")
            fault.__cause__ = error
            raise self._faulted(fault) from None

    def _faulted(self, error: EvaluationError) -> Faulted:
        self.is_running = False
        if not self._is_given_up:
            self._report(error)
        return Faulted(f"{str(error).partition('; see ')[0]}. {_NO_FAULT_OF_YOURS}")


class Tally:
    """Counts what Sessions report, and passes their faults on."""

    def __init__(self, on_fault: Callable[[EvaluationError], object] | None) -> None:
        self._on_fault = on_fault
        self._episodes = self._failures = self._faults = self._unscored = 0
        self._mean = 0.0

    def add(self, news: Verdict | EvaluationError) -> None:
        if isinstance(news, EvaluationError):
            self._faults += 1
            if self._on_fault:
                self._on_fault(news)
            return
        self._episodes += 1
        self._failures += news.failure is not None
        self._unscored += news.score is None
        self._mean += (news.score or 0.0) / self._episodes - self._mean / self._episodes

    @property
    def served(self) -> Served:
        """A mean that left Episodes out would be no score, so there is none after a fault."""
        is_whole = self._episodes and not (self._unscored or self._faults)
        return Served(
            self._episodes, self._failures, self._faults, self._mean if is_whole else None
        )
