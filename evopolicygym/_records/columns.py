"""Build and pickle EpisodeRecords whose parts are checked already, a column at a time.

Their constructors would copy every value again, and attrs pickles object by object in Python.
Either costs more than a step of a small simulator.
"""

from __future__ import annotations

import copyreg
import io
import pickle
from collections import deque
from collections.abc import Sequence
from itertools import repeat
from operator import attrgetter
from typing import Any, TypeVar

import attrs

from evopolicygym._records._generated.episode import (
    EpisodeRecord,
    EpisodeSpec,
    PolicyFailure,
    Step,
    Transition,
)
from evopolicygym.policy import PolicyValue

_T = TypeVar("_T")
_KINDS: tuple[type, ...] = (Step, Transition, EpisodeRecord)
_FIELDS = {kind: list(attrs.fields_dict(kind)) for kind in _KINDS}


def assemble(
    episode: EpisodeSpec,
    policy_seed: int,
    initial_observation: PolicyValue,
    actions: Sequence[PolicyValue],
    steps: Sequence[Step],
    failure: PolicyFailure | None,
) -> EpisodeRecord:
    transitions = tuple(_from_columns(Transition, [actions, steps]))
    fields = (episode, policy_seed, initial_observation, transitions, failure)
    return _from_columns(EpisodeRecord, [[field] for field in fields])[0]


def dumps(value: object) -> bytes:
    """`pickle.dumps`, quick for any EpisodeRecords in `value`."""
    buffer = io.BytesIO()
    pickler = pickle.Pickler(buffer, pickle.HIGHEST_PROTOCOL)
    pickler.dispatch_table = {**copyreg.dispatch_table, EpisodeRecord: _reduce}
    pickler.dump(value)
    return buffer.getvalue()


def _from_columns(kind: type[_T], columns: Sequence[Sequence[object]]) -> list[_T]:
    objects = list(map(object.__new__, repeat(kind, len(columns[0]))))
    for name, column in zip(_FIELDS[kind], columns, strict=True):
        deque(map(getattr(kind, name).__set__, objects, column), maxlen=0)
    return objects


def _to_columns(kind: type, objects: Sequence[object]) -> list[list[Any]]:
    return [list(map(attrgetter(name), objects)) for name in _FIELDS[kind]]


def _reduce(record: EpisodeRecord) -> tuple[Any, tuple[object, ...]]:
    actions, steps = _to_columns(Transition, record.transitions)
    start = (record.episode, record.policy_seed, record.initial_observation, actions)
    return _restore, (start, _to_columns(Step, steps), record.policy_failure)


def _restore(
    start: tuple[EpisodeSpec, int, PolicyValue, list[PolicyValue]],
    step_columns: list[list[object]],
    failure: PolicyFailure | None,
) -> EpisodeRecord:
    return assemble(*start, _from_columns(Step, step_columns), failure)
