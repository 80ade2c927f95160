"""A Minari dataset in HDF5, written through Minari's own storage."""

from __future__ import annotations

import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Final

import minari
import numpy
from gymnasium import Space, spaces
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_storage import MinariStorage

from codegen import runtime
from evopolicygym._records.trajectories import Trajectory
from evopolicygym.authoring.gymnasium import Codec, UnsupportedSpaceError, observation_codec
from evopolicygym.errors import InputError
from evopolicygym.trajectory._formats.lines import json_text
from evopolicygym.trajectory._formats.typed_columns import SIDES, Misfit, Side, write_typed

_JSON: Final = Codec(spaces.Text(2**31 - 1), json_text, str)
_ARRAYS: Final = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete)


def write(trajectories: Iterable[Trajectory], path: Path, name: str) -> None:
    def attempt(
        typed: dict[Side, runtime.Space[object]], batches: Iterator[list[Trajectory]]
    ) -> None:
        codecs = {side: _codec(side, typed.get(side)) for side in SIDES}
        shutil.rmtree(path, ignore_errors=True)  # what an earlier attempt wrote
        path.mkdir()
        storage = MinariStorage.new(
            path / "data",
            codecs["observation"].space,
            codecs["action"].space,
            data_format="hdf5",
            jpeg_encoding=False,  # or images would lose detail
        )
        versions: set[str] = set()
        for batch in batches:
            versions.update(trajectory.environment_version for trajectory in batch)
            if len(versions) > 1:
                raise InputError(
                    "a Minari dataset is of one environment; choose it with "
                    f"--environment-version ({', '.join(sorted(versions))})"
                )
            start = storage.total_episodes
            storage.update_episodes(_episode(trajectory, codecs) for trajectory in batch)
            storage.update_episode_metadata(map(_metadata, batch), range(start, start + len(batch)))
        storage.update_metadata(
            {
                "dataset_id": name,
                "minari_version": minari.__version__,
                "environment_version": versions.pop(),
                "json_text": [side for side, codec in codecs.items() if codec is _JSON],
            }
        )

    write_typed(trajectories, attempt)


def _codec(side: Side, space: runtime.Space[object] | None) -> Codec:
    if space is None:
        return _JSON
    try:
        # For actions too: a dataset's space has only to hold them, and is never sampled.
        codec = observation_codec(space)
    except UnsupportedSpaceError:
        raise Misfit(side) from None
    if not _is_storable(codec.space):
        raise Misfit(side)
    return codec


def _is_storable(space: Space[Any]) -> bool:
    if isinstance(space, spaces.Dict):
        names_fit = all(key not in ("", ".") and "/" not in key for key in space.spaces)
        return names_fit and all(map(_is_storable, space.spaces.values()))
    if isinstance(space, spaces.Tuple):
        return all(map(_is_storable, space.spaces))
    return isinstance(space, (spaces.Text, *_ARRAYS))


def _episode(trajectory: Trajectory, codecs: dict[Side, Codec]) -> EpisodeBuffer:
    steps = trajectory.transitions
    start = trajectory.initial_state
    if start is None and codecs["observation"] is not _JSON:
        raise Misfit("observation")  # Minari needs a first observation, and only JSON has null

    def stacked(side: Side, values: Iterable[object]) -> Any:
        codec = codecs[side]
        return _stack(side, codec.space, list(map(codec.encode, values)))

    return EpisodeBuffer(
        observations=stacked("observation", (start, *steps.column("observation"))),
        actions=stacked("action", steps.column("action")),
        rewards=list(steps.rewards or ()),
        terminations=list(steps.column("terminated")),
        truncations=list(steps.column("truncated")),
        infos={},
    )


def _stack(side: Side, space: Space[Any], values: Sequence[Any]) -> Any:
    if isinstance(space, spaces.Dict):
        return {k: _stack(side, part, [v[k] for v in values]) for k, part in space.spaces.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(_stack(side, s, [v[i] for v in values]) for i, s in enumerate(space.spaces))
    if isinstance(space, spaces.Text):
        if any("\0" in text for text in values):  # which HDF5's strings cannot hold
            raise Misfit(side)
        return values
    return numpy.array(values, space.dtype)


def _metadata(trajectory: Trajectory) -> dict[str, object]:
    return {
        "trajectory_id": trajectory.trajectory_id,
        "task_id": trajectory.task_id,
        "policy_version": trajectory.policy_version,
        "termination_reason": trajectory.transitions.column("termination_reason")[-1] or "",
    }
