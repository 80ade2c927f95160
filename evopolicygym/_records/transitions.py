"""The transitions of a trajectory, held a column a field.

An object for each step costs more than storing the step, and trainers want columns anyway.
"""

from __future__ import annotations

import struct
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, chain, repeat
from operator import attrgetter
from typing import Any, Final, Literal, TypeAlias, overload

import attrs

from codegen.runtime import FieldError
from codegen.runtime.records import unchecked
from evopolicygym._records._generated.transition import RewardComponents, Transition
from evopolicygym._records.paging import Chunk, Paged, spans
from evopolicygym.policy import PolicyValue

Columns: TypeAlias = Mapping[str, Sequence[Any]]

PARTS: Final = tuple(attrs.fields_dict(RewardComponents))
_FIELDS: Final = {
    each.name: each for each in attrs.fields(Transition) if each.name != "reward_components"
}
# A column that holds nothing but this value is left out. A `task` of None means no reward yet.
_USUAL: Final[Mapping[str, object]] = {
    **{
        name: None if each.default is attrs.NOTHING else each.default
        for name, each in _FIELDS.items()
    },
    **dict.fromkeys(("terminated", "truncated"), False),
    **dict.fromkeys(PARTS, 0.0),
    "task": None,
    "action_mask": 1,
}
_MANY: Final = 10_000
_transition: Final[Callable[..., Transition]] = unchecked(Transition)
_shared_components: Final = lru_cache(1024)(RewardComponents)


def combine(task: float, process: float, safety: float, cost: float) -> float:
    """The reward that four components make."""
    return task + process - safety - cost


class Transitions(Sequence[Transition]):
    """A sequence of Transitions that also gives one field of all of them at once."""

    __slots__ = ("_length", "_rewards", "columns", "credit", "is_paged")

    columns: Columns
    """The columns that say anything, by name. They are tuples, unless it `is_paged`."""
    credit: bytes | None
    """The rewards as packed doubles, if every action has one and has a mask of 1."""
    is_paged: bool
    """It is so large that its columns are on the disk, and are read as they are used."""

    def __init__(self, length: int, columns: Columns) -> None:
        """For columns that are valid already. A Trajectory takes any iterable of Transitions."""
        self._length = length
        self.columns = {
            name: column
            for name, column in columns.items()
            if column and (column[-1] != (usual := _USUAL[name]) or column.count(usual) < length)
        }
        self.is_paged = Paged in map(type, self.columns.values())
        self._rewards = self._combine_rewards()
        self.credit = None if "action_mask" in self.columns else self._rewards

    @property
    def rewards(self) -> Sequence[float] | None:
        """The reward for each action, or None if any has none."""
        return None if self._rewards is None else memoryview(self._rewards).cast("d")

    @overload
    def column(self, name: Literal["terminated", "truncated"]) -> Sequence[bool]: ...
    @overload
    def column(self, name: Literal["process", "safety", "cost"]) -> Sequence[float]: ...
    @overload
    def column(self, name: Literal["termination_reason", "tool_error"]) -> Sequence[str | None]: ...
    @overload
    def column(self, name: str) -> Sequence[PolicyValue]: ...
    def column(self, name: str) -> Sequence[object]:
        """A field of Transition, such as `action`, or a reward component, for every step."""
        return self.columns.get(name) or (_USUAL[name],) * self._length

    def pieces(self) -> Iterator[tuple[int, Transitions]]:
        """Consecutive slices that each fit in memory, with the index of each one's first step."""
        if not self.is_paged:
            return iter([(0, self)])
        return ((span.start, self[span]) for span in spans(*self.columns.values()))

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, index: int) -> Transition: ...
    @overload
    def __getitem__(self, index: slice) -> Transitions: ...
    def __getitem__(self, index: int | slice) -> Transition | Transitions:
        chosen = range(self._length)[index]
        if isinstance(chosen, int):
            return next(iter(self[chosen : chosen + 1]))
        return Transitions(len(chosen), {name: each[index] for name, each in self.columns.items()})

    def __iter__(self) -> Iterator[Transition]:
        columns: dict[str, Iterable[object]] = {name: self.column(name) for name in _FIELDS}
        columns["reward_components"] = map(_components, *map(self.column, PARTS))
        return map(_transition, *(columns[field.name] for field in attrs.fields(Transition)))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Transitions):
            return NotImplemented
        return self._length == other._length and self.columns == other.columns

    def __repr__(self) -> str:
        return f"<{self._length} transitions>"

    def _combine_rewards(self) -> bytes | None:
        rewards: Iterable[Any] = self.column("task")
        if not self.columns.keys().isdisjoint(PARTS[1:]):
            rewards = map(combine, *map(self.column, PARTS))
        try:
            if self._length > _MANY:  # without an object for each
                return array("d", rewards).tobytes()
            return struct.pack(f"{self._length}d", *rewards)
        except (TypeError, struct.error):  # a None among them
            return None


def _components(*parts: Any) -> RewardComponents | None:
    return None if parts[0] is None else _shared_components(*parts)


def paged_transitions(pieces: Iterable[Transitions]) -> Transitions:
    """The pieces end to end, with their columns on the disk."""
    lengths, written = [], []
    for piece in pieces:
        lengths.append(len(piece))
        written.append({name: Chunk.of(column) for name, column in piece.columns.items()})
    ends = list(accumulate(lengths))

    def column(name: str) -> Paged[object]:
        pairs = zip(written, lengths, strict=True)
        return Paged([each.get(name) or Chunk.of((_USUAL[name],) * n) for each, n in pairs], ends)

    return Transitions(ends[-1], {name: column(name) for name in dict.fromkeys(chain(*written))})


def as_transitions(transitions: Iterable[Transition]) -> Transitions:
    if type(transitions) is Transitions:
        return transitions
    items = tuple(transitions)
    for item in items:
        if type(item) is not Transition:
            raise FieldError("Trajectory.transitions", "Transitions", item)
    columns = {name: tuple(map(attrgetter(name), items)) for name in _FIELDS}
    rewards = [item.reward_components for item in items]
    for part in PARTS:
        columns[part] = tuple(map(getattr, rewards, repeat(part), repeat(_USUAL[part])))
    return Transitions(len(items), columns)
