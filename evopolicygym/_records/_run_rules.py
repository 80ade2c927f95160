"""What the wiring of Runs and agents names: converters, members, and rules beyond a schema."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from math import isfinite
from types import MappingProxyType

from codegen.runtime import FieldError, Json, Record, to_tuple
from evopolicygym._records._generated.evaluation import EpisodeSummary
from evopolicygym._records.converter import converter, to_json
from evopolicygym._records.programs import Program
from evopolicygym.policy import PolicyScalar
from evopolicygym.statistics import Interval, mean_interval

_MAX_INSTRUCTIONS_BYTES = 256 * 1024
_MAX_OPTION_BYTES = {"model": 128, "effort": 64, "reasoning_effort": 64}


def event_fields(fields: Mapping[str, PolicyScalar]) -> Mapping[str, PolicyScalar]:
    for name, value in fields.items():
        is_scalar = value is None or type(value) in (bool, int, str)
        if type(name) is not str or not (is_scalar or (type(value) is float and isfinite(value))):
            raise ValueError(f"the field {name!r} must have a str name and a JSON scalar")
    return MappingProxyType(dict(fields))


def as_words(items: Iterable[str]) -> tuple[str, ...]:
    if isinstance(items, str):  # it would be taken letter by letter
        raise ValueError(f"expected a sequence of words, not the one str {items!r}")
    return tuple(items)


def as_words_or_none(items: Iterable[str] | None) -> tuple[str, ...] | None:
    return None if items is None else as_words(items)


def frozen_identity(entries: Mapping[str, str]) -> Mapping[str, str]:
    if not (
        isinstance(entries, Mapping)
        and "provider" in entries
        and all(type(part) is str and part for entry in entries.items() for part in entry)
    ):
        raise ValueError("identity must map text to text, and have the key 'provider'")
    return MappingProxyType(dict(entries))


def summaries(episodes: Iterable[EpisodeSummary]) -> tuple[EpisodeSummary, ...]:
    items = to_tuple("episode_results", episodes)
    if any(type(item) is not EpisodeSummary for item in items):
        raise FieldError("episode_results", "items, each EpisodeSummary", episodes)
    return items


def numbered(episodes: Iterable[EpisodeSummary]) -> list[Json]:
    return [{"episode_index": index, **to_json(each)} for index, each in enumerate(episodes)]


def unnumbered(entries: object) -> tuple[EpisodeSummary, ...]:
    """The inverse of `numbered`: an index says no more than its place does."""
    if isinstance(entries, list) and all(isinstance(each, dict) for each in entries):
        entries = [{k: v for k, v in each.items() if k != "episode_index"} for each in entries]
    return converter().structure(entries, tuple[EpisodeSummary, ...])


class ValidationConfigRules(Record):
    __slots__ = ()
    max_candidates: int


class RunConfigRules(Record):
    __slots__ = ()
    episode_budget: int
    episode_pool_size: int | None
    max_submissions: int | None
    max_episodes_per_submission: int | None
    finish_budget_policy: str
    validation: ValidationConfigRules | None

    def _check(self) -> None:
        """Fill in the limits that default to the budget, and check that all can hold together."""
        budget, cap = self.episode_budget, self.max_episodes_per_submission
        submissions, pool = self.max_submissions or budget, self.episode_pool_size or budget
        object.__setattr__(self, "max_submissions", submissions)
        object.__setattr__(self, "episode_pool_size", pool)
        if cap is not None and cap > min(budget, pool):
            raise ValueError(
                f"max_episodes_per_submission ({cap}) cannot exceed episode_budget ({budget}) "
                f"or episode_pool_size ({pool})"
            )
        must_spend_all = self.finish_budget_policy == "require_budget_exhaustion"
        if must_spend_all and budget > submissions * (cap or pool):
            raise ValueError(
                f"episode_budget ({budget}) must be spent, but {submissions} submissions "
                f"of {cap or pool} Episodes cannot spend it"
            )
        if self.validation and self.validation.max_candidates > submissions:
            raise ValueError(
                f"max_candidates ({self.validation.max_candidates}) cannot exceed "
                f"max_submissions ({submissions})"
            )


class SubmissionResultRules(Record):
    __slots__ = ()
    program: Program

    @property
    def program_digest(self) -> str:
        """The digest of the Program."""
        return self.program.digest


class TrialRules(Record):
    __slots__ = ()
    submission_id: str
    episodes: int
    policy_failures: int
    episode_scores: tuple[float, ...]
    episode_tasks: tuple[int, ...]
    primary_metric: str | None

    @property
    def interval(self) -> Interval | None:
        """At 95%, for the score. `statistics.why_no_interval` explains a None."""
        tasks = self.episode_tasks if self.episode_scores else ()
        return mean_interval(self.episode_scores, tasks=tasks, metric=self.primary_metric)

    def _check(self) -> None:
        if self.policy_failures > self.episodes:
            raise ValueError("policy_failures cannot exceed episodes")
        if self.episode_tasks and len(self.episode_scores) not in (0, len(self.episode_tasks)):
            raise ValueError("episode_tasks needs one entry for each of episode_scores")


class ValidationResultRules(Record):
    __slots__ = ()
    candidates: tuple[TrialRules, ...]
    selected_submission_id: str

    def _check(self) -> None:
        ids = {candidate.submission_id for candidate in self.candidates}
        if len(ids) < len(self.candidates):
            raise ValueError("a submission can be a candidate only once")
        if self.selected_submission_id not in ids:
            raise ValueError("selected_submission_id must be one of the candidates")


class AgentTaskRules(Record):
    __slots__ = ()
    instructions: str

    def _check(self) -> None:
        _check_size("instructions", self.instructions, _MAX_INSTRUCTIONS_BYTES)


class AgentOptionsRules(Record):
    __slots__ = ()

    def _check(self) -> None:
        for name, most in _MAX_OPTION_BYTES.items():
            _check_size(name, getattr(self, name, None) or "", most)


def _check_size(name: str, text: str, most: int) -> None:
    if (size := len(text.encode())) > most:
        raise ValueError(f"{name} has {size:,} bytes; the limit is {most:,}")
