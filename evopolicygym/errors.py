"""The errors that this package raises. A Policy's failure is a result, never one of these."""

from __future__ import annotations

from typing import Protocol

__all__ = [
    "AgentRunError",
    "AgentSkillError",
    "BenchmarkError",
    "BenchmarkLookupError",
    "ConfinementError",
    "EvaluationError",
    "EvaluationInterrupted",
    "EvoPolicyGymError",
    "FinishedEpisode",
    "InputError",
    "ModelServerError",
    "PlanningError",
    "ProgramChangedError",
    "ProgramError",
    "ProgramLimitError",
    "ProgramSourceError",
    "RunSetupError",
    "StoreError",
]


class FinishedEpisode(Protocol):
    """The type of an `EpisodeSummary`, for this module, which the records themselves import."""

    @property
    def status(self) -> str:
        """Whether the Episode reached its end."""

    @property
    def reward(self) -> float | None:
        """The return of a completed Episode."""

    @property
    def steps(self) -> int:
        """How many actions the Environment accepted."""

    @property
    def failure(self) -> str | None:
        """How the Policy failed, if it did."""

    @property
    def detail(self) -> str | None:
        """What the Policy's author needs to mend a failure."""


class EvoPolicyGymError(Exception):
    """The base of this package's errors."""


class InputError(EvoPolicyGymError, ValueError):
    """The caller gave something that cannot be used. Commands exit with status 2."""


class BenchmarkError(EvoPolicyGymError):
    """A Benchmark broke its contract."""


class BenchmarkLookupError(BenchmarkError, InputError):
    """No Benchmark goes by that name, or it cannot be built with those parameters."""


class EvaluationError(EvoPolicyGymError):
    """Trusted code (the Benchmark or the Host) failed, so there is no score.

    The message holds nothing private. The Benchmark's own exception, which may, is `__cause__`.
    """

    episodes: tuple[FinishedEpisode, ...] = ()
    """The Episodes that were finished before the fault, in planned order."""
    call: str | None = None
    """The call into the Benchmark that failed, such as `step()`, if one did."""
    rule: str | None = None
    """The rule that the call broke, such as `horizon`. The page on Episodes lists them."""


class PlanningError(EvaluationError, InputError):
    """The Benchmark refused to plan the Episodes asked for, such as those of an unknown split."""


class ConfinementError(EvaluationError):
    """This system cannot confine a process, and running it unconfined was not allowed."""


class ModelServerError(EvaluationError):
    """A model's server refused a request, or still failed after retries. The model is not to blame."""


class EvaluationInterrupted(KeyboardInterrupt):
    """Ctrl-C stopped an evaluation."""

    episodes: tuple[FinishedEpisode, ...] = ()
    """The Episodes that were finished by then, in planned order."""


class AgentRunError(EvoPolicyGymError):
    """A Run could not be started or recorded."""


class RunSetupError(AgentRunError, InputError):
    """A Run's settings, agent or record cannot be used. No agent was started."""


class AgentSkillError(InputError):
    """A directory is not a valid Skill."""


class ProgramError(InputError):
    """A directory could not be captured as a Program."""


class ProgramSourceError(ProgramError):
    """The directory is missing, lacks `policy.py`, or holds something that is no plain file."""


class ProgramLimitError(ProgramError):
    """The directory has too many files or bytes."""


class ProgramChangedError(ProgramError):
    """The directory changed while it was being read."""


class StoreError(EvoPolicyGymError):
    """A trajectory store could not be read or written, as when it is damaged or the disk is full."""
