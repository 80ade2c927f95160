"""Build and pickle EpisodeRecords whose parts are checked already, a column at a time.

Their constructors would copy every value again, and attrs pickles object by object in Python.
Either costs more than a step of a small simulator.
"""

from __future__ import annotations

import copyreg
import io
import pickle
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

import attrs

from codegen.runtime.records import unchecked
from evopolicygym._records._generated.episode import (
    EpisodeRecord,
    EpisodeSpec,
    PolicyFailure,
    Refusal,
    Step,
    Transition,
)
from evopolicygym.policy import PolicyValue

_step: Callable[..., Step] = unchecked(Step)
_transition = unchecked(Transition)
_record = unchecked(EpisodeRecord)


def assemble(
    episode: EpisodeSpec,
    policy_seed: int,
    initial_observation: PolicyValue,
    actions: Sequence[PolicyValue],
    steps: Sequence[Step],
    failure: PolicyFailure | None,
    retries: Sequence[Refusal],
) -> EpisodeRecord:
    transitions = tuple(map(_transition, actions, steps))
    return _record(episode, policy_seed, initial_observation, transitions, failure, tuple(retries))


def dumps(value: object) -> bytes:
    """`pickle.dumps`, quick for any EpisodeRecords in `value`."""
    buffer = io.BytesIO()
    pickler = pickle.Pickler(buffer, pickle.HIGHEST_PROTOCOL)
    pickler.dispatch_table = {**copyreg.dispatch_table, EpisodeRecord: _reduce}
    pickler.dump(value)
    return buffer.getvalue()


def _to_columns(kind: type, objects: Sequence[object]) -> list[list[Any]]:
    return [list(map(attrgetter(name), objects)) for name in attrs.fields_dict(kind)]


def _reduce(record: EpisodeRecord) -> tuple[Any, tuple[object, ...]]:
    actions, steps = _to_columns(Transition, record.transitions)
    start = (record.episode, record.policy_seed, record.initial_observation, actions)
    return _restore, (start, _to_columns(Step, steps), record.policy_failure, record.retries)


def _restore(
    start: tuple[EpisodeSpec, int, PolicyValue, list[PolicyValue]],
    step_columns: list[list[Any]],
    failure: PolicyFailure | None,
    retries: Sequence[Refusal],
) -> EpisodeRecord:
    return assemble(*start, list(map(_step, *step_columns)), failure, retries)
