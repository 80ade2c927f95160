"""Parquet, a row a step."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby, repeat
from pathlib import Path
from typing import Any, Final, NamedTuple

import numpy
import pyarrow
import pyarrow.parquet

from codegen import Form, Resolved, resolve_space
from codegen.runtime import Space
from evopolicygym._records.trajectories import Trajectory
from evopolicygym._records.transitions import PARTS, Transitions
from evopolicygym.trajectory._formats.lines import json_text
from evopolicygym.trajectory._formats.typed_columns import SIDES, Misfit, Side, write_typed

FORMAT_VERSION: Final = "1"

_DEEPEST: Final = 16
_TEXT, _INTEGER, _NUMBER = pyarrow.string(), pyarrow.int64(), pyarrow.float64()
_FLAG = pyarrow.bool_()
_OF_TRAJECTORY: Final[dict[str, pyarrow.DataType]] = {
    "trajectory_id": _TEXT,
    "task_id": _TEXT,
    "environment_version": _TEXT,
    "policy_version": _INTEGER,
    "verifier_version": _TEXT,
    "consumed_by": _TEXT,
}
_OF_STEP: Final[dict[str, pyarrow.DataType]] = {
    "action_mask": pyarrow.int8(),
    "terminated": _FLAG,
    "truncated": _FLAG,
    "termination_reason": _TEXT,
    "tool_error": _TEXT,
    "refusal": _TEXT,
    "context_token_ids": pyarrow.list_(_INTEGER),
    "context_restarts": _FLAG,
    "token_ids": pyarrow.list_(_INTEGER),
    "logprobs": pyarrow.list_(_NUMBER),
}
_SCALARS: Final[dict[object, pyarrow.DataType]] = {
    **dict.fromkeys(("boolean", bool), _FLAG),
    **dict.fromkeys(("integer", int), _INTEGER),
    **dict.fromkeys(("number", float), _NUMBER),
    **dict.fromkeys(("string", str), _TEXT),
    "bytes": pyarrow.binary(),
}


class _Column(NamedTuple):
    type: pyarrow.DataType
    convert: Callable[[Any], object] | None = None

    def value(self, value: object) -> object:
        return self.convert(value) if self.convert and value is not None else value


_JSON: Final = _Column(_TEXT, json_text)


def write(trajectories: Iterable[Trajectory], path: Path, name: str) -> None:
    def attempt(spaces: dict[Side, Space[object]], batches: Iterator[list[Trajectory]]) -> None:
        columns = {
            side: _column([resolve_space(spaces[side])], 0) if side in spaces else _JSON
            for side in SIDES
        }
        metadata = {
            "evopolicygym.format_version": FORMAT_VERSION,
            **{f"evopolicygym.{s}": "json" if c is _JSON else "typed" for s, c in columns.items()},
        }
        schema = _table([], columns).schema.with_metadata(dict(metadata.items()))
        with pyarrow.parquet.ParquetWriter(path, schema, compression="zstd") as writer:
            for batch in batches:
                for parts in _row_groups(batch):
                    writer.write_table(_table(parts, columns))

    write_typed(trajectories, attempt)


class _Part(NamedTuple):
    """Consecutive steps of a trajectory, and the observation before them."""

    trajectory: Trajectory
    steps: Transitions
    start: int
    previous: object


def _row_groups(batch: list[Trajectory]) -> Iterator[list[_Part]]:
    for is_paged, run in groupby(batch, lambda each: each.transitions.is_paged):
        if not is_paged:
            yield [_Part(each, each.transitions, 0, each.initial_state) for each in run]
            continue
        for trajectory in run:
            previous = trajectory.initial_state
            for start, piece in trajectory.transitions.pieces():
                yield [_Part(trajectory, piece, start, previous)]
                previous = piece.column("observation")[-1]


def _table(batch: list[_Part], columns: dict[Side, _Column]) -> pyarrow.Table:
    def joined(kind: pyarrow.DataType, parts: Iterable[Iterable[object]]) -> Any:
        return pyarrow.array(list(chain.from_iterable(parts)), kind)

    def typed(side: Side, parts: Iterable[Iterable[object]]) -> Any:
        column = columns[side]
        try:
            return joined(column.type, (map(column.value, part) for part in parts))
        except (pyarrow.ArrowInvalid, pyarrow.ArrowTypeError, OverflowError):
            raise Misfit(side) from None

    steps = [part.steps for part in batch]
    before = ((part.previous, *part.steps.column("observation")[:-1]) for part in batch)
    return pyarrow.table(
        {
            **{
                name: joined(
                    kind, (repeat(getattr(p.trajectory, name), len(p.steps)) for p in batch)
                )
                for name, kind in _OF_TRAJECTORY.items()
            },
            "step_index": joined(_INTEGER, (range(p.start, p.start + len(p.steps)) for p in batch)),
            "previous_observation": typed("observation", before),
            **{side: typed(side, (each.column(side) for each in steps)) for side in SIDES},
            "reward": joined(_NUMBER, (each.rewards or () for each in steps)),
            **{f"reward_{p}": joined(_NUMBER, (each.column(p) for each in steps)) for p in PARTS},
            **{
                name: joined(kind, (each.column(name) for each in steps))
                for name, kind in _OF_STEP.items()
            },
        }
    )


def _column(schemas: list[Resolved], depth: int) -> _Column:
    """One Arrow type for the values of all the schemas, with JSON text where there is none."""
    found = [form for each in schemas for form in each.intended_forms if form.kind != "null"]
    kinds = {kind for form in found for kind in _kinds(form)}
    types = {_SCALARS.get(kind) for kind in kinds}
    if types == {_INTEGER, _NUMBER}:
        return _Column(_NUMBER)
    if len(types) == 1 and (scalar := types.pop()):
        return _Column(scalar)
    if len(found) != 1 or depth > _DEEPEST:
        return _JSON
    form = found[0]
    if form.tensor:  # flat and row-major, as the shape is in the contract
        element = pyarrow.from_numpy_dtype(numpy.dtype(form.tensor.dtype))
        return _Column(pyarrow.list_(element), lambda tensor: numpy.asarray(tensor).reshape(-1))
    if form.kind == "array":
        is_all_prefix = form.length[1] == len(form.prefix)
        item = _column([*form.prefix, *([] if is_all_prefix else [form.items])], depth + 1)
        convert = item.convert and (lambda items: list(map(item.value, items)))
        return _Column(pyarrow.list_(item.type), convert)
    if form.kind == "object" and form.properties and _is_closed(form):
        fields = {key: _column([each], depth + 1) for key, each in form.properties.items()}
        return _Column(
            pyarrow.struct([(key, field.type) for key, field in fields.items()]),
            lambda entries: {key: fields[key].value(value) for key, value in entries.items()},
        )
    return _JSON


def _is_closed(form: Form) -> bool:
    is_conditional = "unevaluatedProperties" in form.other_keywords
    return not (form.others.forms or form.pattern_properties or is_conditional)


def _kinds(form: Form) -> set[object]:
    if form.kind != "enum":
        return {form.kind}
    return {type(value) for value in form.values or () if value is not None}
