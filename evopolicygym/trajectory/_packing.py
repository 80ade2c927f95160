"""A trajectory's body in the store, and the digest that seals it. Both are lasting formats."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Any, Final, Generic, NamedTuple, TypeVar

import attrs

from codegen.runtime.records import unchecked
from evopolicygym._base import packing
from evopolicygym._records.paging import spans
from evopolicygym._records.trajectories import BenchmarkIdentity, ToolContract, Trajectory
from evopolicygym._records.transitions import Columns, Transitions
from evopolicygym.errors import InputError
from evopolicygym.trajectory._fields import (
    Fields,
    from_columns,
    from_fields,
    to_columns,
    to_fields,
)
from evopolicygym.trajectory._records import PRIVATE_COLUMNS, PRIVATE_FIELDS

_T = TypeVar("_T")
_R = TypeVar("_R")

# What many trajectories share, or what changes later, is kept apart from a trajectory's body.
_APART: Final = ("benchmark", "tool_contract", "consumed_by", "score")
_UNSEALED: Final = ("digest", *PRIVATE_FIELDS)
_NAMES: Final = tuple(attrs.fields_dict(Trajectory))
_values_of: Final = attrgetter(*_NAMES)
_build: Final[Callable[..., Trajectory]] = unchecked(Trajectory)


def encode(value: object, encoder: Callable[[object], bytes] = packing.encode) -> bytes:
    try:
        return encoder(value)
    except UnicodeEncodeError:
        raise InputError(packing.NOT_UNICODE) from None


def body_of(trajectory: Trajectory) -> Fields:
    """All of a trajectory but its Benchmark, tool contract, score and consuming update.

    Columns that are on the disk stay as they are, for `packed_pieces` to pack.
    """
    body, steps = to_fields(trajectory, _APART), trajectory.transitions
    body["steps"] = len(steps)
    body["transitions"] = steps.columns if steps.is_paged else to_columns(steps.columns)
    return body


def from_body(body: Fields, paged: Columns | None = None, **apart: Any) -> Trajectory:
    """The inverse of `body_of`, for a decoded body."""
    columns = paged or from_columns(body["transitions"])
    body["transitions"] = Transitions(body.pop("steps"), columns)
    return from_fields(Trajectory, body, **apart)


def packed_pieces(name: str, column: Sequence[object], cuts: Iterable[slice]) -> Iterator[Any]:
    """Slices of one column, each as a body would hold it."""
    return (to_columns({name: column[cut]})[name] for cut in cuts)


def replaced(trajectory: Trajectory, **changes: object) -> Trajectory:
    """As `attrs.evolve`, but nothing is checked or copied."""
    return variants_of(trajectory, changes)(changes)


def variants_of(
    trajectory: Trajectory, varying: Iterable[str]
) -> Callable[[Mapping[str, object]], Trajectory]:
    """`replaced`, prepared for many changes of the same fields."""
    fields = dict(zip(_NAMES, _values_of(trajectory), strict=True)) | dict.fromkeys(varying)
    return lambda changes: _build(*{**fields, **changes}.values())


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
    return _hash(to_fields(part)) if part else None


_hash_benchmark: Final = LastResult(_hash_shared)
_hash_contract: Final = LastResult(_hash_shared)


def evidence_digest(trajectory: Trajectory, body: Fields | None = None) -> str:
    """What `trajectory.digest` must be. `body` saves the work of `body_of`."""
    evidence = dict(body or body_of(trajectory))
    for name in _UNSEALED:
        evidence.pop(name, None)
    columns = evidence["transitions"] = dict(evidence["transitions"])
    for name in PRIVATE_COLUMNS:
        columns.pop(name, None)
    shared = (_hash_benchmark(trajectory.benchmark), _hash_contract(trajectory.tool_contract))
    if not trajectory.transitions.is_paged:
        return f"sha256:{_hash((evidence, shared))}"
    # The same bytes, made a piece at a time: a mark holds each column's place among the rest.
    mark = os.urandom(16)
    evidence["transitions"] = dict.fromkeys(columns, mark)
    start, *rest = encode((evidence, shared), packing.encode_sorted).split(encode(mark))
    digest = hashlib.sha256(start)
    for (name, column), following in zip(sorted(columns.items()), rest, strict=True):
        digest.update(_array_header(len(column)))
        for piece in packed_pieces(name, column, spans(column)):
            encoded = encode(piece, packing.encode_sorted)
            digest.update(memoryview(encoded)[len(_array_header(len(piece))) :])
        digest.update(following)
    return f"sha256:{digest.hexdigest()}"


def _array_header(length: int) -> bytes:
    """How MessagePack begins an array."""
    if length < 16:
        return bytes([0x90 + length])
    return b"\xdc" + length.to_bytes(2) if length < 2**16 else b"\xdd" + length.to_bytes(4)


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
    """`pack(seal(trajectory))`, in half the time."""
    return seal_in_place(_build(*_values_of(trajectory)))


def seal_in_place(trajectory: Trajectory) -> Packed:
    """`seal_new`, for a trajectory that was just built and that nobody else has seen."""
    body = body_of(trajectory)
    body["digest"] = evidence_digest(trajectory, body)
    object.__setattr__(trajectory, "digest", body["digest"])
    return Packed(trajectory, body, True)


def seal(trajectory: Trajectory) -> Trajectory:
    """Give the trajectory back with a digest of what it holds now. Admission refuses any later
    edit.
    """
    return seal_new(trajectory).trajectory
