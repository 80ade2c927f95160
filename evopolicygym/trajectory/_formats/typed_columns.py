"""Formats whose columns have types, which must be fixed before the first row is written.

The types come from the first trajectory: from its tool contract if that has schemas, and else from
its values. If a later value does not fit, the export starts over with that side as JSON text.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any, Final, Literal

from codegen import SchemaError, compile_space
from codegen.runtime import Space
from evopolicygym._episode.spaces import Schema, enforced_space
from evopolicygym._records.paging import Paged
from evopolicygym._records.trajectories import Trajectory
from evopolicygym.policy import PolicyValue, TensorValue

Side = Literal["action", "observation"]
SIDES: Final[tuple[Side, Side]] = ("action", "observation")

_BATCH_STEPS: Final = 20_000
_BATCH_BYTES: Final = 32 * 2**20
_BULKY: Final = (*SIDES, "tool_error", "context_token_ids", "token_ids", "logprobs")
_SAMPLED: Final = 8
_SCALARS: Final[dict[type, Schema]] = {
    bool: {"type": "boolean"},
    int: {"type": "integer", "minimum": -(2**63), "maximum": 2**63 - 1},
    float: {"type": "number"},
    str: {"type": "string", "maxLength": 2**31 - 1},
}


class Misfit(Exception):
    """The values of one side have no single type in the format."""

    def __init__(self, side: Side) -> None:
        self.side = side


def values_of(trajectory: Trajectory, side: Side) -> Iterator[PolicyValue]:
    """The actions; or the observations, from the first state on if that is recorded."""
    has_start = side == "observation" and trajectory.initial_state is not None
    return chain([trajectory.initial_state] * has_start, trajectory.transitions.column(side))


def write_typed(
    trajectories: Iterable[Trajectory],
    write: Callable[[dict[Side, Space[object]], Iterator[list[Trajectory]]], None],
) -> None:
    """Call `write` with the space of each side that has one, and with batches that fit them."""
    first = next(iter(trajectories))
    spaces = {side: space for side in SIDES if (space := _space(first, side))}
    while True:
        try:
            return write(spaces, _batches(trajectories, spaces))
        except Misfit as misfit:
            del spaces[misfit.side]


def _batches(
    trajectories: Iterable[Trajectory], spaces: dict[Side, Space[object]]
) -> Iterator[list[Trajectory]]:
    batch, steps, size = [], 0, 0
    for trajectory in trajectories:
        for side, space in spaces.items():
            if not all(map(space.is_valid, values_of(trajectory, side))):
                raise Misfit(side)
        batch.append(trajectory)
        steps += len(trajectory.transitions) + 10  # a trajectory weighs as much as some steps do
        columns = trajectory.transitions.columns
        size += sum(_size(columns[name]) for name in _BULKY if name in columns)
        if steps >= _BATCH_STEPS or size >= _BATCH_BYTES:
            yield batch
            batch, steps, size = [], 0, 0
    if batch:
        yield batch


def _size(value: object) -> int:
    """Roughly, in bytes. A long sequence is judged by a sample of its items."""
    if isinstance(value, str | bytes):
        return len(value)
    if isinstance(value, Paged):
        return _BATCH_BYTES
    if isinstance(value, dict):
        return 64 + sum(map(_size, value.values()))
    if isinstance(value, list | tuple):
        stride = len(value) // _SAMPLED + 1
        return 64 + stride * sum(map(_size, value[::stride]))
    return len(value.data) if isinstance(value, TensorValue) else 32


def _space(trajectory: Trajectory, side: Side) -> Space[object] | None:
    declared = getattr(trajectory.tool_contract, f"{side}_space", None)
    with suppress(SchemaError):
        if space := enforced_space(declared):
            return space
    _, start = next(trajectory.transitions.pieces())
    inferred = _infer(list(islice(values_of(trajectory, side), len(start) + 1)))
    return compile_space(inferred) if inferred else None


def _infer(values: Sequence[Any]) -> Schema | None:
    """A schema for values that all have one shape."""
    kinds, first = set(map(type, values)), values[0]
    if kinds == {int, float}:
        return _SCALARS[float]
    if len(kinds) > 1:
        return None
    if isinstance(first, TensorValue):
        return {"tensor": {"dtype": first.dtype, "shape": list(first.shape)}}
    if isinstance(first, list):
        items = _infer(list(chain(*values))) if first else None
        size = {"minItems": len(first), "maxItems": len(first)}
        return items and {"type": "array", "items": items, **size}
    if isinstance(first, dict) and all(value.keys() == first.keys() for value in values):
        fields = {key: _infer([value[key] for value in values]) for key in first}
        closed = {"required": list(first), "additionalProperties": False}
        return {"type": "object", "properties": fields, **closed} if all(fields.values()) else None
    return _SCALARS.get(type(first))
