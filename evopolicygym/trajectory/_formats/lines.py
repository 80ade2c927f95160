"""JSON Lines: our own records, and token rows for TRL and verl."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

from msgspec import json

from evopolicygym._base.json_values import to_json
from evopolicygym._records import converter
from evopolicygym._records.trajectories import Trajectory
from evopolicygym._records.transitions import Transitions
from evopolicygym.policy import PolicyValue
from evopolicygym.trajectory._packing import replaced
from evopolicygym.trajectory._records import to_record
from evopolicygym.trajectory._rows import trl_row, verl_row
from evopolicygym.trajectory._selection import RewardKind


def write_lines(rows: Iterable[object], path: Path) -> None:
    with path.open("wb") as file:
        file.writelines(json.encode(row) + b"\n" for row in rows)


def json_text(value: PolicyValue) -> str:
    return json.encode(to_json(value)).decode()


def write_records(trajectories: Iterable[Trajectory], path: Path, name: str) -> None:
    with path.open("wb") as file:
        for trajectory in trajectories:
            write_record(trajectory, file)


def write_record(trajectory: Trajectory, file: BinaryIO) -> None:
    """Write the JSON form as one line, without ever holding all of a long one."""
    if not trajectory.transitions.is_paged:
        file.write(json.encode(to_record(trajectory)) + b"\n")
        return
    record = to_record(replaced(trajectory, transitions=Transitions(0, {})))
    del record["transitions"]
    file.write(json.encode(record).removesuffix(b"}") + b',"transitions":[')
    for start, piece in trajectory.transitions.pieces():
        file.write(b"," * bool(start) + json.encode(converter.to_json(list(piece)))[1:-1])
    file.write(b"]}\n")


def write_trl(
    trajectories: Iterable[Trajectory], path: Path, name: str, reward: RewardKind | None
) -> None:
    write_lines((trl_row(each, reward) for each in trajectories), path)


def write_verl(
    trajectories: Iterable[Trajectory], path: Path, name: str, reward: RewardKind | None
) -> None:
    write_lines((verl_row(each, reward) for each in trajectories), path)
