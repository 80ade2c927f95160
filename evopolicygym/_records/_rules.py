"""What the wiring of the core records names: converters, members, and rules beyond a schema.

Each class is the base of one generated record, and declares the fields that it reads.
"""

from __future__ import annotations

import sys
from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Mapping
from math import fsum, isclose
from typing import Final

from codegen.runtime import FieldError, Json, Model, Record, ValidationError, plain
from evopolicygym._base.json_values import from_json, to_json
from evopolicygym._base.text import clip
from evopolicygym.policy import PolicyValue, copy_policy_value

ARTIFACT_MAX_BYTES: Final = 16 * 2**20
"""The largest that one Artifact may be."""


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


def typed_to_json(value: object) -> Json:
    return to_json(plain(value))


def mapping_from_json(document: object) -> PolicyValue:
    if not isinstance(entries := from_json(document), dict):
        raise ValidationError("", "an object", document)
    return entries


def to_base64(content: bytes) -> str:
    return b64encode(content).decode()


def from_base64(text: object) -> bytes:
    if not isinstance(text, str):
        raise ValidationError("", "a string in base64", text)
    return b64decode(text, validate=True)


class BenchmarkSpecRules(Record):
    __slots__ = ()
    environment_parameters: Mapping[str, PolicyValue]

    @property
    def environment_digest(self) -> str:
        """The identity of the published parameters. The Benchmark's id takes no part in it."""
        from evopolicygym._base import hashing

        return hashing.environment_digest(self.environment_parameters)


class RewardPartsRules(Record):
    __slots__ = ()
    task: float
    process: float
    safety: float
    cost: float

    @property
    def total(self) -> float:
        """task + process - safety - cost."""
        return self.task + self.process - self.safety - self.cost


class StepRules(Record):
    __slots__ = ()
    reward: float
    terminated: bool
    truncated: bool
    reward_parts: RewardPartsRules | None
    ending_reason: str | None

    @property
    def done(self) -> bool:
        """Whether this Step is the last of its Episode."""
        return self.terminated or self.truncated

    def _check(self) -> None:
        parts = self.reward_parts
        if parts is not None and not isclose(parts.total, self.reward, abs_tol=1e-9):
            raise ValueError(
                f"reward is {self.reward}, but reward_parts total {parts.total} "
                "(task + process - safety - cost)"
            )
        if self.ending_reason is not None and not self.done:
            raise ValueError(
                "ending_reason is given, but the Step is neither terminated nor truncated"
            )


class TransitionRules(Record):
    __slots__ = ()
    step: StepRules


class RefusalRules(Record):
    __slots__ = ()
    action: PolicyValue
    reason: str
    step_index: int
    failure: str
    reward: float

    @property
    def detail(self) -> str:
        """The refusal as a sentence for the Policy's author."""
        if self.failure == "protocol_error":
            return f"The action cannot be sent: {self.reason}."
        action, reason = clip(repr(self.action), 300), f": {self.reason}" if self.reason else "."
        return f"The action {action} was refused at step {self.step_index}{reason}"


class EpisodeRecordRules(Record):
    __slots__ = ()
    transitions: tuple[TransitionRules, ...]
    policy_failure: str | None
    retries: tuple[RefusalRules, ...]

    @property
    def steps(self) -> int:
        """How many actions the Environment accepted."""
        return len(self.transitions)

    @property
    def total_reward(self) -> float:
        """The sum of the rewards so far, the same on every Python version."""
        rewards = [transition.step.reward for transition in self.transitions]
        rewards += [retry.reward for retry in self.retries]
        try:
            return fsum(rewards)  # `sum` rounds this well only from Python 3.12 on
        except OverflowError:
            return sum(rewards)  # infinite, which whoever scores it refuses

    def _check(self) -> None:
        for index, transition in enumerate(self.transitions[:-1]):
            if transition.step.terminated or transition.step.truncated:
                raise ValueError(f"transitions/{index} is done, so no transition can follow it")
        if self.policy_failure and self.transitions and self.transitions[-1].step.done:
            raise ValueError("an Episode whose last Step is done cannot have a policy_failure")


class ArtifactRules(Record):
    __slots__ = ()
    name: str
    content: bytes

    @property
    def size(self) -> int:
        """The length of the content in bytes."""
        return len(self.content)

    def read_bytes(self) -> bytes:
        """The content."""
        return self.content

    def _check(self) -> None:
        if self.size > ARTIFACT_MAX_BYTES:
            raise FieldError(
                "Artifact.content", f"at most {ARTIFACT_MAX_BYTES} bytes", self.content
            )


class FeedbackRules(Record):
    __slots__ = ()
    artifacts: tuple[ArtifactRules, ...]

    def _check(self) -> None:
        for name, count in Counter(artifact.name for artifact in self.artifacts).items():
            if count > 1:
                raise ValueError(f"artifact names must be unique, but {count} are named {name!r}")


class ProgramLimitsRules(Record):
    __slots__ = ()
    max_total_bytes: int
    max_file_bytes: int

    def _check(self) -> None:
        # The default must not stand in the way of a smaller total.
        if self.max_total_bytes < self.max_file_bytes != 2**30:
            raise ValueError("max_file_bytes cannot exceed max_total_bytes")
