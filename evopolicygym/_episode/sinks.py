"""Where an Episode's steps go, since it keeps none itself."""

from __future__ import annotations

from collections.abc import Callable
from operator import attrgetter
from typing import Final

from evopolicygym._episode.results import EpisodeResult, Refusal
from evopolicygym._records import (
    EpisodeRecord,
    EpisodeSpec,
    PolicyFailure,
    Step,
    Transition,
    columns,
)
from evopolicygym._records.paging import Pager
from evopolicygym.policy import PolicyValue

_BULK: Final = attrgetter("action", "step.observation", "step.metrics")


class Sink:
    """Is told of one Episode as it goes on. Override what you need.

    The values are checked, and their keys sorted. A Sink may keep them, but must not change them.
    """

    needs_score = False
    """Whether the result is to have a score, even if the Benchmark's own `feedback` must give it."""

    def begin(self, episode: EpisodeSpec, policy_seed: int, observation: PolicyValue) -> None:
        """The Environment was reset."""

    def step(self, action: PolicyValue, step: Step) -> None:
        """The Environment accepted `action`."""

    def refusal(self, refusal: Refusal) -> None:
        """An action was refused. Unless the refusal `is_final`, the Episode goes on."""

    def end(self, result: EpisodeResult) -> None:
        """The Episode is finished. After a fault of the Benchmark this call never comes."""


class Recording(Sink):
    """Keeps everything: in memory, or on the disk once it is large."""

    def begin(self, episode: EpisodeSpec, policy_seed: int, observation: PolicyValue) -> None:
        self._start = episode, policy_seed, observation
        self._transitions: Pager[Transition] = Pager(_BULK)
        self.retries: list[Refusal] = []

    def step(self, action: PolicyValue, step: Step) -> None:
        self._transitions.append(columns.transition(action, step))

    def amend(self, change: Callable[[Step], Step]) -> None:
        """Change the last Step."""
        latest = self._transitions.latest
        latest[-1] = columns.transition(latest[-1].action, change(latest[-1].step))

    def refusal(self, refusal: Refusal) -> None:
        if not refusal.is_final:
            self.retries.append(refusal)

    def record(self, failure: PolicyFailure | None) -> EpisodeRecord:
        return columns.assemble(*self._start, self._transitions.contents(), failure, self.retries)
