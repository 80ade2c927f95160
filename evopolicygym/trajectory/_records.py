"""A Trajectory's JSON record, and the part of it that is private."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any, Final, TypeAlias, TypeVar

import attrs

from codegen.runtime import Json, suggestion
from evopolicygym._records.converter import from_json, to_json
from evopolicygym._records.trajectories import Trajectory
from evopolicygym._records.transitions import Transitions
from evopolicygym.errors import InputError

FORMAT_VERSION: Final = 2

# What a policy must not see. Formats for training leave these out, and so does the digest.
PRIVATE_FIELDS: Final = ("episode", "policy_seed")
PRIVATE_COLUMNS: Final = ("metrics",)

AnyTrajectory: TypeAlias = Trajectory | Mapping[str, object]
"""A Trajectory, or its JSON record as a plain dict."""

_T = TypeVar("_T")

_STATES: Final = {
    "reward_status": ("completed", "pending", "policy_failed"),
    "lifecycle_state": ("rewarded", "collected", "failed"),
}
_UNKNOWN_FIELD: Final = r"(/transitions/\d+)?/[^/]*: expected (no such|a known) property"


def to_record(trajectory: Trajectory) -> dict[str, Json]:
    """A trajectory's JSON form. Optional fields that are unset are left out."""
    return to_json(trajectory)


def from_record(record: object) -> Trajectory:
    """Check the JSON form and build the Trajectory. InputError gives the place of a fault."""
    version = record.get("format_version") if isinstance(record, Mapping) else None
    if type(version) is int and version > FORMAT_VERSION:
        raise InputError(newer_format("record", version, FORMAT_VERSION))
    if isinstance(record, Mapping):
        _refuse_misspelt_states(record)
    try:
        return from_json(Trajectory, record)
    except InputError as error:
        if re.match(_UNKNOWN_FIELD, str(error)):
            raise InputError(f"{error}; fields of your own go under `extra`") from None
        raise


def _refuse_misspelt_states(record: Mapping[str, object]) -> None:
    """A producer may have states of its own. One that is nearly ours would never be claimed."""
    for name, states in _STATES.items():
        given = record.get(name)
        is_unknown = isinstance(given, str) and given not in states
        if is_unknown and (hint := suggestion(str(given).strip().lower(), states, cutoff=0.85)):
            raise InputError(f"/{name}: {given!r} is no known state{hint}")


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
