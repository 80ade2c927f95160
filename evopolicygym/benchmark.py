"""The protocols that a Benchmark and its Environments follow. Neither needs a base class."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from typing_extensions import TypeVar

from evopolicygym._records import (
    BenchmarkSpec,
    EpisodeRecord,
    EpisodeSpec,
    Feedback,
    ScoreDirection,
    Step,
)
from evopolicygym.policy import PolicyValue

__all__ = ["Benchmark", "BenchmarkSpec", "Environment", "InvalidAction", "ScoreDirection"]

_ObservationT = TypeVar("_ObservationT", covariant=True, default=PolicyValue)
_ActionT = TypeVar("_ActionT", contravariant=True, default=PolicyValue)
_MetricsT = TypeVar("_MetricsT", covariant=True, default=PolicyValue)


class InvalidAction(Exception):
    """Raised by `Environment.step` for an illegal action, in place of clipping or replacing it.

    The Policy's author is shown `reason`, so it must hold nothing private.
    """

    def __init__(self, reason: str = "") -> None:
        super().__init__(reason)
        self.reason = reason


@runtime_checkable
class Environment(Protocol[_ObservationT, _ActionT, _MetricsT]):
    """Serves one Episode. Type arguments that are left out mean PolicyValue."""

    def reset(self) -> _ObservationT:
        """Start the Episode and return the first observation. It is called once."""
        ...

    def step(self, action: _ActionT, /) -> Step[_ObservationT, _MetricsT]:
        """Apply the Policy's action, or raise InvalidAction. No call follows a done Step."""
        ...

    def close(self) -> None:
        """Release what is held. It must be safe at every point, also before `reset`."""
        ...


@runtime_checkable
class Benchmark(Protocol):
    """Plans Episodes, opens an Environment for each, and scores their records."""

    @property
    def spec(self) -> BenchmarkSpec:
        """What is static and public."""
        ...

    def episodes(self, split: str, *, seed: int, count: int) -> Sequence[EpisodeSpec]:
        """Plan exactly `count` Episodes, the same for the same arguments, opening none.

        Raises ValueError for a split that the Benchmark does not have.
        """
        ...

    def make_environment(self, episode: EpisodeSpec, /) -> Environment:
        """Open a fresh Environment, which shares no state with any other."""
        ...

    def feedback(self, episodes: Sequence[EpisodeRecord], /) -> Feedback:
        """Score completed and failed Episodes, showing no seed, scenario or Host path."""
        ...
