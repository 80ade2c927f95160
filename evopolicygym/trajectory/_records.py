"""Trajectories as JSON values, under the field names of their schema."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from operator import attrgetter
from typing import Any, Final, NamedTuple, TypeAlias, TypeVar

import attrs

from codegen.runtime import FieldError, ValidationError, missing, unexpected
from evopolicygym._base.json_values import Json, from_json, to_json
from evopolicygym._records import EpisodeSpec
from evopolicygym._records.trajectories import (
    BenchmarkIdentity,
    Event,
    RewardComponents,
    ToolContract,
    Trajectory,
    Transition,
)
from evopolicygym._records.transitions import Transitions
from evopolicygym.errors import InputError

FORMAT_VERSION: Final = 1

# What a policy must not see. Formats for training leave these out, and so does the digest.
PRIVATE_FIELDS: Final = ("episode", "policy_seed")
PRIVATE_COLUMNS: Final = ("metrics",)

AnyTrajectory: TypeAlias = Trajectory | Mapping[str, object]
"""A Trajectory, or its JSON record as a plain dict."""

_T = TypeVar("_T")

_EXACT: Final = 2**53  # a larger float, such as a seed that JavaScript wrote, has lost digits
_NESTED: Final[Mapping[str, type]] = {
    "tool_contract": ToolContract,
    "benchmark": BenchmarkIdentity,
    "episode": EpisodeSpec,
    "reward_components": RewardComponents,
}
_LISTED: Final[Mapping[str, type]] = {"transitions": Transition, "events": Event}
# Readers index these without looking, so they are written even when they are null.
_ALWAYS_WRITTEN: Final = {"consumed_by", "state_before", "state_after", "termination_reason"}


class Layout(NamedTuple):
    """The fields of a generated record."""

    defaults: Mapping[str, object]
    """For every field, in order; `attrs.NOTHING` where it is required."""
    names: frozenset[str]
    required: frozenset[str]
    values: frozenset[str]
    """The fields that hold any PolicyValue."""
    integers: frozenset[str]
    read: Callable[[object], tuple[Any, ...]]
    """Gives a record's fields, in order."""


def _layout(kind: type) -> Layout:
    fields = attrs.fields(kind)
    return Layout(
        {field.name: field.default for field in fields},
        frozenset(field.name for field in fields),
        frozenset(field.name for field in fields if field.default is attrs.NOTHING),
        frozenset(field.name for field in fields if field.type == "PolicyValue"),
        frozenset(field.name for field in fields if field.type in ("int", "int | None")),
        attrgetter(*(field.name for field in fields)),
    )


layout: Final[Callable[[type], Layout]] = cache(_layout)


def to_record(trajectory: Trajectory) -> dict[str, Json]:
    """The JSON form. Optional fields that are unset are left out."""
    return unstructure(trajectory)


def from_record(record: object) -> Trajectory:
    """Check the JSON form and build the Trajectory. InputError gives the place of a fault."""
    version = record.get("format_version") if isinstance(record, Mapping) else None
    if type(version) is int and version > FORMAT_VERSION:
        raise InputError(newer_format("record", version, FORMAT_VERSION))
    return structure(Trajectory, record, "")


def typed(trajectory: AnyTrajectory) -> Trajectory:
    return trajectory if isinstance(trajectory, Trajectory) else from_record(trajectory)


def several(items: Iterable[_T], name: str = "trajectories") -> Iterable[_T]:
    """Refuse a single item, which would be taken letter by letter or key by key."""
    if isinstance(items, str | bytes | Mapping | Trajectory):
        raise TypeError(
            f"expected an iterable of {name}, not a {type(items).__name__}; "
            "put a single one in a list"
        )
    return items


def newer_format(what: str, found: int, known: int) -> str:
    return (
        f"the {what} has format version {found}, which is newer than the {known} that this "
        "version of evopolicygym reads; upgrade it"
    )


def unstructure(record: object) -> dict[str, Json]:
    defaults, _, _, values, _, read = layout(type(record))
    entries: dict[str, Json] = {}
    for (name, default), value in zip(defaults.items(), read(record), strict=True):
        if value is default or value == default:
            if name in _ALWAYS_WRITTEN:
                entries[name] = None
        elif name in values:
            entries[name] = to_json(value)
        elif name in _LISTED:
            entries[name] = [unstructure(item) for item in value]
        elif name in _NESTED and value is not None:
            entries[name] = unstructure(value)
        else:
            entries[name] = list(value) if type(value) is tuple else value
    return entries


def structure(kind: type[_T], record: object, place: str) -> _T:
    _, names, required, values, integers, _ = layout(kind)
    if type(record) is not dict and not isinstance(record, Mapping):
        raise _fault(place, ValidationError("", "an object", record))
    if not names >= record.keys():
        advice = "; fields of your own go under `extra`" if "extra" in names else ""
        raise InputError(f"{_fault(place, unexpected(record, names).error())}{advice}")
    if not required <= record.keys():
        raise _fault(place, missing(record, min(required - record.keys())).error())
    fields: dict[str, Any] = dict(record)
    for name, value in record.items():
        if value is None:
            if name in _LISTED:
                raise _fault(f"{place}/{name}", ValidationError("", "an array", value))
        elif name in values:
            try:
                fields[name] = from_json(value)
            except ValueError as error:
                raise _fault(f"{place}/{name}", error) from None
        elif name in _NESTED:
            fields[name] = structure(_NESTED[name], value, f"{place}/{name}")
        elif name in _LISTED:
            if not isinstance(value, list | tuple):
                raise _fault(f"{place}/{name}", ValidationError("", "an array", value))
            item_kind = _LISTED[name]
            fields[name] = [
                structure(item_kind, item, f"{place}/{name}/{index}")
                for index, item in enumerate(value)
            ]
        elif type(value) is float and name in integers and value.is_integer() and value < _EXACT:
            fields[name] = int(value)  # as JSON Schema has it, 1.0 is an integer
    try:
        return kind(**fields)
    except FieldError as error:
        name = error.pointer.rpartition(".")[2]
        raise _fault(place, ValidationError(f"/{name}", error.expected, error.found)) from None
    except ValueError as error:
        raise _fault(place, error) from None


def _fault(place: str, error: ValueError) -> InputError:
    if isinstance(error, ValidationError):
        return InputError(str(ValidationError(place + error.pointer, error.expected, error.found)))
    return InputError(f"{place}: {error}" if place else str(error))


def public(trajectory: Trajectory) -> Trajectory:
    """The trajectory without its seeds, scenario and private metrics. Its digest still holds."""
    steps = trajectory.transitions
    columns = {name: each for name, each in steps.columns.items() if name not in PRIVATE_COLUMNS}
    cleared: dict[str, Any] = dict.fromkeys(PRIVATE_FIELDS)
    return attrs.evolve(trajectory, transitions=Transitions(len(steps), columns), **cleared)


def with_private_fields(trajectory: Trajectory, original: Trajectory) -> Trajectory:
    """Give back what `public` took, as a verifier that was sent an export cannot return it."""
    steps, earlier = trajectory.transitions, original.transitions.columns
    columns = {name: earlier[name] for name in PRIVATE_COLUMNS if name in earlier}
    lost = {
        name: getattr(original, name)
        for name in PRIVATE_FIELDS
        if getattr(trajectory, name) is None
    }
    transitions = Transitions(len(steps), {**columns, **steps.columns})
    return attrs.evolve(trajectory, transitions=transitions, **lost)
