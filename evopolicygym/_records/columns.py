"""Build and pickle EpisodeRecords whose parts are checked already, a column at a time.

Their constructors would copy every value again, and attrs pickles object by object in Python.
Either costs more than a step of a small simulator.
"""

from __future__ import annotations

import copyreg
import io
import pickle
from collections.abc import Callable, Sequence
from functools import partial
from operator import attrgetter
from typing import Any, Final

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
from evopolicygym._records.paging import Chunk, Paged
from evopolicygym.policy import PolicyValue

_CHUNK: Final = b"\0"  # no pickle begins so

_step: Callable[..., Step] = unchecked(Step)
transition: Callable[[PolicyValue, Step], Transition] = unchecked(Transition)
_record = unchecked(EpisodeRecord)


def assemble(
    episode: EpisodeSpec,
    policy_seed: int,
    initial_observation: PolicyValue,
    transitions: Sequence[Transition],
    failure: PolicyFailure | None,
    retries: Sequence[Refusal],
) -> EpisodeRecord:
    """`transitions` is a tuple, or a Paged that stands for one."""
    return _record(episode, policy_seed, initial_observation, transitions, failure, tuple(retries))


def dumps(value: object, send: Callable[[bytes], object] | None = None) -> bytes:
    """`pickle.dumps`, quick for any EpisodeRecords in `value`.

    With `send`, the chunks of a long record go ahead one at a time, for `receive` to collect.
    """
    buffer = io.BytesIO()
    pickler = pickle.Pickler(buffer, pickle.HIGHEST_PROTOCOL)
    ahead: dict[type, Any] = {Chunk: partial(_send_ahead, send)} if send else {}
    pickler.dispatch_table = {**copyreg.dispatch_table, EpisodeRecord: _reduce, **ahead}
    pickler.dump(value)
    return buffer.getvalue()


def receive(read: Callable[[], bytes]) -> tuple[Any, int]:
    """The next value that `dumps` made, and the size of all its messages."""
    chunks, size = [], 0
    while (message := read()).startswith(_CHUNK):
        chunks.append(Chunk(memoryview(message)[len(_CHUNK) :]))
        size += len(message)
    value = _Receiver(message, chunks).load() if chunks else pickle.loads(message)
    return value, size + len(message)


def _send_ahead(send: Callable[[bytes], object], chunk: Chunk) -> tuple[Any, tuple[()]]:
    send(_CHUNK + chunk.read())
    return Chunk, ()


class _Receiver(pickle.Unpickler):
    def __init__(self, message: bytes, chunks: list[Chunk]) -> None:
        super().__init__(io.BytesIO(message))
        self._next_chunk = iter(chunks).__next__

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        return self._next_chunk if found is Chunk else found


def _to_columns(kind: type, objects: Sequence[object]) -> list[list[Any]]:
    return [list(map(attrgetter(name), objects)) for name in attrs.fields_dict(kind)]


def _reduce(record: EpisodeRecord) -> tuple[Any, tuple[object, ...]]:
    if isinstance(record.transitions, Paged):
        return assemble, attrs.astuple(record, recurse=False)
    actions, steps = _to_columns(Transition, record.transitions)
    start = (record.episode, record.policy_seed, record.initial_observation, actions)
    return _restore, (start, _to_columns(Step, steps), record.policy_failure, record.retries)


def _restore(
    start: tuple[EpisodeSpec, int, PolicyValue, list[PolicyValue]],
    step_columns: list[list[Any]],
    failure: PolicyFailure | None,
    retries: Sequence[Refusal],
) -> EpisodeRecord:
    transitions = tuple(map(transition, start[3], map(_step, *step_columns)))
    return assemble(*start[:3], transitions, failure, retries)
