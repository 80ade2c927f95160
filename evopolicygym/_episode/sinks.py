"""Where an Episode's steps go, since it keeps none itself."""

from __future__ import annotations

from evopolicygym._episode.results import EpisodeResult, Refusal
from evopolicygym._records import EpisodeRecord, EpisodeSpec, PolicyFailure, Step, columns
from evopolicygym.policy import PolicyValue


class Sink:
    """Is told of one Episode as it goes on. Override what you need.

    The values are checked, and their keys sorted. A Sink may keep them, but must not change them.
    """

    needs_failure_return = False
    """Whether a result that a Refusal ended must have a score, even if `feedback` has to give it."""

    def begin(self, episode: EpisodeSpec, policy_seed: int, observation: PolicyValue) -> None:
        """The Environment was reset."""

    def step(self, action: PolicyValue, step: Step) -> None:
        """The Environment accepted `action`."""

    def refusal(self, refusal: Refusal) -> None:
        """An action was refused. Unless the refusal `is_final`, the Episode goes on."""

    def end(self, result: EpisodeResult) -> None:
        """The Episode is finished. After a fault of the Benchmark this call never comes."""


class Recording(Sink):
    """Keeps everything."""

    def begin(self, episode: EpisodeSpec, policy_seed: int, observation: PolicyValue) -> None:
        self._start = episode, policy_seed, observation
        self.actions: list[PolicyValue] = []
        self.steps: list[Step] = []
        self.retries: list[Refusal] = []

    def step(self, action: PolicyValue, step: Step) -> None:
        self.actions.append(action)
        self.steps.append(step)

    def refusal(self, refusal: Refusal) -> None:
        if not refusal.is_final:
            self.retries.append(refusal)

    def record(self, failure: PolicyFailure | None) -> EpisodeRecord:
        return columns.assemble(*self._start, self.actions, self.steps, failure, self.retries)
