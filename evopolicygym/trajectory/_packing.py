"""Trajectories as MessagePack, for the store and for the digest that seals them.

Both are lasting formats. Unset fields are left out, so a new optional field changes neither.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Collection
from functools import reduce
from itertools import compress
from operator import iadd, is_not
from typing import Any, Final, Generic, NamedTuple, TypeAlias, TypeVar

import attrs

from evopolicygym._base import packing
from evopolicygym._records import EpisodeSpec
from evopolicygym._records.trajectories import (
    BenchmarkIdentity,
    Event,
    ToolContract,
    Trajectory,
    Transition,
)
from evopolicygym._records.transitions import Transitions
from evopolicygym.errors import InputError
from evopolicygym.policy import TensorValue
from evopolicygym.trajectory._records import layout

MAX_DEPTH: Final = 100

Fields: TypeAlias = dict[str, Any]
"""A record's fields in a form that MessagePack holds without loss."""

_T = TypeVar("_T")
_R = TypeVar("_R")

_MANY: Final = 8
_CONTAINERS: Final = frozenset({list, tuple, dict})
_COMPOUND: Final = _CONTAINERS | {TensorValue}
_TOKEN_COLUMNS: Final = ("context_token_ids", "token_ids", "logprobs")
# What many trajectories share, or what changes later, is kept apart from a trajectory's body.
_APART: Final = frozenset({"benchmark", "tool_contract", "consumed_by", "score"})
_UNSEALED: Final = ("digest", "episode", "policy_seed")


def encode(value: object, encoder: Callable[[object], bytes] = packing.encode) -> bytes:
    try:
        return encoder(value)
    except UnicodeEncodeError:
        raise InputError(packing.NOT_UNICODE) from None


decode: Final = packing.decode


def _lossless(values: Collection[Any]) -> Collection[Any]:
    """The values, with extension types where MessagePack would take a tuple for a list."""
    try:
        return list(map(packing.extended, values)) if _holds_carriers(values) else values
    except UnicodeEncodeError:
        raise InputError(packing.NOT_UNICODE) from None


def _holds_carriers(level: Collection[Any]) -> bool:
    # A level of nesting at a time, so that the loops run in C.
    found = False
    for _ in range(MAX_DEPTH + 1):
        if len(level) > _MANY and _are_numbers(level):
            return found
        kinds = set(map(type, level))
        found = found or tuple in kinds or TensorValue in kinds
        if _CONTAINERS.isdisjoint(kinds):
            return found
        if len(kinds) > 1 or dict in kinds:
            level = [
                item.values() if type(item) is dict else item
                for item in level
                if type(item) in _CONTAINERS
            ]
        level = reduce(iadd, level, [])
    raise InputError(f"it has a value that is nested more than {MAX_DEPTH} deep")


def _are_numbers(values: Collection[Any]) -> bool:
    try:
        sum(values)  # several times quicker than looking at each type
    except TypeError:
        return False
    return True


def fields_of(record: object) -> Fields:
    defaults, _, _, values, _, read = layout(type(record))
    given = read(record)
    fields = dict(
        compress(zip(defaults, given, strict=True), map(is_not, given, defaults.values()))
    )
    for name in values:
        if type(fields.get(name)) in _COMPOUND:
            (fields[name],) = _lossless((fields[name],))
    return fields


def body_of(trajectory: Trajectory) -> Fields:
    """All of a trajectory but its Benchmark, tool contract, score and consuming update."""
    body = fields_of(trajectory)
    for name in _APART:
        body.pop(name, None)
    steps, values = trajectory.transitions, layout(Transition).values
    body["steps"] = len(steps)
    body["transitions"] = {
        name: _lossless(column) if name in values else column
        for name, column in steps.columns.items()
    }
    if trajectory.episode:
        body["episode"] = fields_of(trajectory.episode)
    if trajectory.events:
        body["events"] = list(map(fields_of, trajectory.events))
    return body


def from_body(body: Fields, **apart: Any) -> Trajectory:
    """The inverse of `body_of`, for a decoded body."""
    columns = {name: tuple(column) for name, column in body["transitions"].items()}
    for name in _TOKEN_COLUMNS:
        if name in columns:
            columns[name] = tuple(None if each is None else tuple(each) for each in columns[name])
    body["transitions"] = Transitions(body.pop("steps"), columns)
    if "episode" in body:
        body["episode"] = EpisodeSpec(**body["episode"])
    if "events" in body:
        body["events"] = [Event(**event) for event in body["events"]]
    return Trajectory(**body, **apart)


class LastResult(Generic[_T, _R]):
    """Remembers a function's result for the object that it was last given."""

    def __init__(self, function: Callable[[_T], _R]) -> None:
        self._function = function
        self._last: tuple[_T, _R] | None = None

    def __call__(self, argument: _T) -> _R:
        last = self._last
        if last is None or last[0] is not argument:
            last = self._last = (argument, self._function(argument))
        return last[1]


def _hash(value: object) -> str:
    return hashlib.sha256(encode(value, packing.encode_sorted)).hexdigest()


def _hash_shared(part: BenchmarkIdentity | ToolContract | None) -> str | None:
    return _hash(fields_of(part)) if part else None


_hash_benchmark: Final = LastResult(_hash_shared)
_hash_contract: Final = LastResult(_hash_shared)


def evidence_digest(trajectory: Trajectory, body: Fields | None = None) -> str:
    """What `trajectory.digest` must be. `body` saves the work of `body_of`."""
    evidence = dict(body or body_of(trajectory))
    for name in _UNSEALED:
        evidence.pop(name, None)
    evidence["transitions"] = dict(evidence["transitions"])
    evidence["transitions"].pop("metrics", None)
    shared = (_hash_benchmark(trajectory.benchmark), _hash_contract(trajectory.tool_contract))
    return f"sha256:{_hash((evidence, shared))}"


class Packed(NamedTuple):
    """A trajectory that is ready for the store."""

    trajectory: Trajectory
    body: Fields
    is_intact: bool
    """It has the right digest, or none."""


def pack(trajectory: Trajectory) -> Packed:
    body, digest = body_of(trajectory), trajectory.digest
    return Packed(trajectory, body, digest is None or digest == evidence_digest(trajectory, body))


def seal_new(trajectory: Trajectory) -> Packed:
    """`pack(seal(trajectory))` in half the time, for a trajectory that nobody else holds yet."""
    body = body_of(trajectory)
    body["digest"] = evidence_digest(trajectory, body)
    object.__setattr__(trajectory, "digest", body["digest"])
    return Packed(trajectory, body, is_intact=True)


def seal(trajectory: Trajectory) -> Trajectory:
    """The trajectory with the digest of what it holds now. Admission refuses any later edit."""
    return attrs.evolve(trajectory, digest=evidence_digest(trajectory))
