"""What the records of Runs and agents name under `x-python`: the rules beyond their schemas.

The generated records import this module, so it imports them for annotations only.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from math import isfinite
from types import MappingProxyType
from typing import TYPE_CHECKING

from evopolicygym.policy import PolicyScalar
from evopolicygym.statistics import Interval, mean_interval

if TYPE_CHECKING:
    from evopolicygym._records._generated.agent import AgentTask
    from evopolicygym._records._generated.run_config import RunConfig
    from evopolicygym._records._generated.run_results import (
        AssessmentResult,
        SubmissionResult,
        ValidationCandidateResult,
        ValidationResult,
    )

_MAX_INSTRUCTIONS_BYTES = 256 * 1024
_MAX_OPTION_BYTES = {"model": 128, "effort": 64, "reasoning_effort": 64}


def complete_config(config: RunConfig) -> None:
    """Fill in the limits that default to the budget, and check that all can hold together."""
    budget, cap = config.episode_budget, config.max_episodes_per_submission
    submissions, pool = config.max_submissions or budget, config.episode_pool_size or budget
    object.__setattr__(config, "max_submissions", submissions)
    object.__setattr__(config, "episode_pool_size", pool)
    if cap is not None and cap > min(budget, pool):
        raise ValueError(
            f"max_episodes_per_submission ({cap}) cannot exceed episode_budget ({budget}) "
            f"or episode_pool_size ({pool})"
        )
    must_spend_all = config.finish_budget_policy == "require_budget_exhaustion"
    if must_spend_all and budget > submissions * (cap or pool):
        raise ValueError(
            f"episode_budget ({budget}) must be spent, but {submissions} submissions "
            f"of {cap or pool} Episodes cannot spend it"
        )
    if config.validation and config.validation.max_candidates > submissions:
        raise ValueError(
            f"max_candidates ({config.validation.max_candidates}) cannot exceed "
            f"max_submissions ({submissions})"
        )


def program_digest(submission: SubmissionResult) -> str:
    """The digest of the Program."""
    return submission.program.digest


def interval(result: ValidationCandidateResult | AssessmentResult) -> Interval | None:
    """Student's 95% interval for the score; None without two `episode_scores`."""
    return mean_interval(result.episode_scores)


def check_failures(result: ValidationCandidateResult | AssessmentResult) -> None:
    if result.policy_failures > result.episodes:
        raise ValueError("policy_failures cannot exceed episodes")


def check_validation(result: ValidationResult) -> None:
    ids = {candidate.submission_id for candidate in result.candidates}
    if len(ids) < len(result.candidates):
        raise ValueError("a submission can be a candidate only once")
    if result.selected_submission_id not in ids:
        raise ValueError("selected_submission_id must be one of the candidates")


def event_fields(fields: Mapping[str, PolicyScalar]) -> Mapping[str, PolicyScalar]:
    for name, value in fields.items():
        is_scalar = value is None or type(value) in (bool, int, str)
        if type(name) is not str or not (is_scalar or (type(value) is float and isfinite(value))):
            raise ValueError(f"the field {name!r} must have a str name and a JSON scalar")
    return MappingProxyType(dict(fields))


def words(items: Iterable[str]) -> tuple[str, ...]:
    if isinstance(items, str):  # it would be taken letter by letter
        raise ValueError(f"expected a sequence of words, not the one str {items!r}")
    return tuple(items)


def frozen_identity(entries: Mapping[str, str]) -> Mapping[str, str]:
    if not (
        isinstance(entries, Mapping)
        and "provider" in entries
        and all(type(part) is str and part for entry in entries.items() for part in entry)
    ):
        raise ValueError("identity must map text to text, and have the key 'provider'")
    return MappingProxyType(dict(entries))


def check_task(task: AgentTask) -> None:
    _check_size("instructions", task.instructions, _MAX_INSTRUCTIONS_BYTES)


def check_option_sizes(options: object) -> None:
    for name, most in _MAX_OPTION_BYTES.items():
        _check_size(name, getattr(options, name, None) or "", most)


def _check_size(name: str, text: str, most: int) -> None:
    if (size := len(text.encode())) > most:
        raise ValueError(f"{name} has {size:,} bytes; the limit is {most:,}")
