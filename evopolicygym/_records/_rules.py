"""What `schemas/records/` names under `x-python`: converters, members, and rules beyond a schema.

The generated records import this module, so it imports them for annotations only.
"""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Mapping
from math import fsum, isclose
from typing import TYPE_CHECKING

from codegen.runtime import Model
from evopolicygym.errors import BenchmarkError
from evopolicygym.policy import ReadOnlyMapping, copy_policy_value

if TYPE_CHECKING:
    from evopolicygym._records._generated.conformance import BenchmarkFixture, ConformanceReport
    from evopolicygym._records._generated.episode import EpisodeRecord, RewardParts, Step
    from evopolicygym._records._generated.feedback import Artifact, Feedback
    from evopolicygym._records._generated.program import ProgramLimits
    from evopolicygym._records._generated.spec import BenchmarkSpec


def read_only_mapping(entries: Mapping[str, object]) -> ReadOnlyMapping:
    return ReadOnlyMapping(entries)


def flag(value: object) -> object:
    """Turn NumPy's bool into Python's, and leave the rest to the schema."""
    if value is True or value is False:
        return value
    numpy = sys.modules.get("numpy")  # not loaded means that no such value exists
    return bool(value) if numpy and isinstance(value, numpy.bool_) else value


def typed_or_copied(value: object) -> object:
    """Copy a PolicyValue. Keep a value of generated types: its space checks and copies it."""
    if value is None or isinstance(value, Model):
        return value
    try:
        return copy_policy_value(value)
    except TypeError:
        if _holds_model(value):
            return value
        raise


def _holds_model(value: object) -> bool:
    if isinstance(value, dict):
        return any(map(_holds_model, value.values()))
    if isinstance(value, list | tuple):
        return any(map(_holds_model, value))
    return isinstance(value, Model)


def environment_digest(spec: BenchmarkSpec) -> str:
    """The identity of the published parameters. The Benchmark's id takes no part in it."""
    from evopolicygym._base import hashing

    return hashing.environment_digest(spec.environment_parameters)


def reward_total(parts: RewardParts) -> float:
    """task + process - safety - cost."""
    return parts.task + parts.process - parts.safety - parts.cost


def done(step: Step[object, object]) -> bool:
    """Whether this Step is the last of its Episode."""
    return step.terminated or step.truncated


def check_step(step: Step[object, object]) -> None:
    parts = step.reward_parts
    if parts is not None and not isclose(reward_total(parts), step.reward, abs_tol=1e-9):
        raise ValueError(
            f"reward is {step.reward}, but reward_parts total {reward_total(parts)} "
            "(task + process - safety - cost)"
        )
    if step.ending_reason is not None and not done(step):
        raise ValueError("ending_reason is given, but the Step is neither terminated nor truncated")


def step_count(record: EpisodeRecord) -> int:
    """How many actions the Environment accepted."""
    return len(record.transitions)


def total_reward(record: EpisodeRecord) -> float:
    """The sum of the rewards so far, the same on every Python version."""
    rewards = [transition.step.reward for transition in record.transitions]
    try:
        return fsum(rewards)  # `sum` rounds this well only from Python 3.12 on
    except OverflowError:
        return sum(rewards)  # infinite, which whoever scores it refuses


def check_record(record: EpisodeRecord) -> None:
    for index, transition in enumerate(record.transitions[:-1]):
        if transition.step.terminated or transition.step.truncated:
            raise ValueError(f"transitions/{index} is done, so no transition can follow it")
    if record.policy_failure and record.transitions and done(record.transitions[-1].step):
        raise ValueError("an Episode whose last Step is done cannot have a policy_failure")


def artifact_size(artifact: Artifact) -> int:
    """The length of the content in bytes."""
    return len(artifact.content)


def artifact_bytes(artifact: Artifact) -> bytes:
    """The content."""
    return artifact.content


def check_feedback(feedback: Feedback) -> None:
    for name, count in Counter(artifact.name for artifact in feedback.artifacts).items():
        if count > 1:
            raise ValueError(f"artifact names must be unique, but {count} are named {name!r}")


def check_program_limits(limits: ProgramLimits) -> None:
    if limits.max_file_bytes > limits.max_total_bytes:
        raise ValueError("max_file_bytes cannot exceed max_total_bytes")


def check_fixture(fixture: BenchmarkFixture) -> None:
    if fixture.ending not in (None, "running") and not fixture.actions:
        raise ValueError(f"a fixture with the ending {fixture.ending!r} needs an action")
    accepted = len(fixture.actions) - (fixture.ending == "invalid_action")
    if fixture.rewards is not None and len(fixture.rewards) != accepted:
        raise ValueError(
            f"rewards needs one entry for each of the {accepted} accepted actions, "
            f"but has {len(fixture.rewards)}"
        )


def passed(report: ConformanceReport) -> bool:
    """Whether no issue was found."""
    return not report.issues


def raise_for_errors(report: ConformanceReport) -> None:
    """Raise BenchmarkError, describing every issue, unless the report passed."""
    if report.issues:
        from evopolicygym.authoring._conformance.text import describe_report

        raise BenchmarkError(describe_report(report))
