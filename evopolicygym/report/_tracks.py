"""Turn an Episode's values, whatever their shape, into things that can be drawn over time."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from typing import NamedTuple, TypeAlias

from codegen import Resolved, SchemaError, resolve_space
from evopolicygym.policy import PolicyValue, TensorValue
from evopolicygym.report._model import Episode
from evopolicygym.report._text import brief

Path: TypeAlias = tuple[str | int, ...]

_MOST_TRACKS = 10
_MOST_CANDIDATES = 200
_MOST_CATEGORIES = 8
_SAMPLED_STEPS = 32
_SHORT_SEQUENCE = 32  # a longer list or tensor is not taken apart
_FRAMES = 8
_FILM_TRACKS = 4  # what a row of pictures counts for, since it weighs so much more


class Line(NamedTuple):
    name: str
    values: Sequence[float]
    """One for each step, NaN where there is none."""


class Strip(NamedTuple):
    name: str
    values: Sequence[float]
    """Indices of `categories`."""
    categories: Sequence[str]

    @property
    def is_constant(self) -> bool:
        return not any(self.values[:-1]) and len(self.categories) == 1


class Film(NamedTuple):
    name: str
    frames: Sequence[tuple[int, TensorValue]]


class Panel(NamedTuple):
    title: str
    tracks: Sequence[Line | Strip | Film]
    omitted: int = 0


def panels(episode: Episode) -> list[Panel]:
    moments = episode.moments
    steps = [each.step for each in moments]
    observations = [each.observation for each in moments]
    actions = [each.action for each in moments]
    found = [
        _panel("Observation", observations, steps, episode.observation_space),
        _panel("Action", actions, steps, episode.action_space),
        Panel("Reward", list(_reward_tracks(episode))),
    ]
    return [panel for panel in found if panel.tracks]


def _reward_tracks(episode: Episode) -> Iterator[Line]:
    moments = episode.moments
    if all(each.reward is None for each in moments):
        return
    names = next(filter(None, (each.parts for each in moments)), ())
    used = [name for name in names if any(each.parts.get(name) for each in moments)]
    if set(used) - {"task"}:
        yield from (Line(name, [m.parts.get(name, math.nan) for m in moments]) for name in used)
    rewards = [math.nan if each.reward is None else each.reward for each in moments]
    yield Line("reward", rewards)
    if moments[-1].step == len(moments) - 1:  # no step is missing
        yield Line("return so far", list(accumulate(rewards[:-1], initial=0.0)))


def _panel(
    title: str, values: Sequence[PolicyValue], steps: Sequence[int], space: PolicyValue
) -> Panel:
    sample = values[:: -(-len(values) // _SAMPLED_STEPS)]
    seen = Counter(path for value in sample for path in islice(_leaves(value), _MOST_CANDIDATES))
    # What changes says most, and among that, what is nearest the top.
    ranked = sorted(
        seen, key=lambda path: (_is_constant([_at(v, path) for v in sample]), len(path))
    )
    tracks, room, schemas = {}, _MOST_TRACKS, _schemas(space)
    for path in ranked[: 4 * _MOST_TRACKS]:
        name = _name(path, schemas) or title.lower()
        column = [_at(value, path) for value in values]
        is_choice = title == "Action" and all(isinstance(key, str) for key in path)
        if track := _track(name, column, steps, as_choice=is_choice):
            tracks[path] = track
            room -= _FILM_TRACKS if isinstance(track, Film) else 1
            if room <= 0:
                break
    return Panel(title, [tracks[path] for path in seen if path in tracks], len(seen) - len(tracks))


def _is_constant(column: Sequence[PolicyValue]) -> bool:
    return column.count(column[0]) == len(column)


def _leaves(value: PolicyValue, path: Path = ()) -> Iterator[Path]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, (*path, key))
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value[:_SHORT_SEQUENCE]):
            yield from _leaves(item, (*path, index))
    elif isinstance(value, TensorValue) and not _is_picture(value):
        yield from ((*path, index) for index in range(min(math.prod(value.shape), _SHORT_SEQUENCE)))
    elif value is not None and not isinstance(value, bytes):
        yield path


def _is_picture(tensor: TensorValue) -> bool:
    return len(tensor.shape) in (2, 3) and math.prod(tensor.shape) > _SHORT_SEQUENCE


def _at(value: PolicyValue, path: Path) -> PolicyValue:
    for key in path:
        if isinstance(key, str):
            value = value.get(key) if isinstance(value, dict) else None
        elif isinstance(value, TensorValue) and key < math.prod(value.shape):
            value = value.to_numpy().item(key)
        else:
            value = value[key] if isinstance(value, list | tuple) and key < len(value) else None
    return value


def _track(
    name: str, column: Sequence[PolicyValue], steps: Sequence[int], *, as_choice: bool
) -> Line | Strip | Film | None:
    frames = [
        (step, value)
        for step, value in zip(steps, column, strict=True)
        if isinstance(value, TensorValue) and _is_picture(value)
    ]
    if frames:
        last = len(frames) - 1
        chosen = sorted({round(index * last / (_FRAMES - 1)) for index in range(_FRAMES)})
        return Film(name, [frames[index] for index in chosen])
    scalars = [value if isinstance(value, int | float | str) else None for value in column]
    kinds = set(map(type, scalars)) - {type(None)}
    distinct = Counter(value for value in scalars if value is not None)
    is_few = len(distinct) <= _MOST_CATEGORIES
    if kinds <= {int, float} and not (as_choice and is_few and kinds == {int}):
        return Line(name, [v if isinstance(v, int | float) else math.nan for v in scalars])
    if not is_few and 2 * len(distinct) > len(column):  # free text: the table of steps has it
        return None
    common = [value for value, _ in distinct.most_common(_MOST_CATEGORIES - (not is_few))]
    common.sort(
        key=lambda value: (True, value, 0) if isinstance(value, str) else (False, "", value)
    )
    indices = {value: index for index, value in enumerate(common)}
    return Strip(
        name,
        [math.nan if value is None else indices.get(value, len(common)) for value in scalars],
        [brief(value, 120) for value in common] + ["others"] * (not is_few),
    )


def _schemas(space: PolicyValue) -> list[Resolved]:
    try:
        return [resolve_space(space)]
    except SchemaError:  # prose
        return []


def _name(path: Path, schemas: list[Resolved]) -> str:
    """The items of a list go by their titles, where the space gives any."""
    name = ""
    for key in path:
        forms = [form for schema in schemas for form in schema.intended_forms]
        if isinstance(key, str):
            schemas = [form.at(key) for form in forms]
            name += f".{key}"
        else:
            schemas = [form.item(key) for form in forms]
            titles = {form.prefix[key].title for form in forms if key < len(form.prefix)} - {None}
            name += f".{titles.pop()}" if len(titles) == 1 else f"[{key}]"
    return name.removeprefix(".")
