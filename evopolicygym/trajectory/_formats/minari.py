"""A Minari dataset in HDF5, written through Minari's own storage."""

from __future__ import annotations

import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Final

import attrs
import minari
import numpy
from gymnasium import Space, spaces
from gymnasium.envs.registration import EnvSpec
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_storage import MinariStorage

from codegen import runtime
from evopolicygym._records import converter
from evopolicygym._records.trajectories import Trajectory
from evopolicygym.encoding import Codec
from evopolicygym.errors import InputError
from evopolicygym.trajectory._formats.minari_names import Place
from evopolicygym.trajectory._formats.minari_spaces import codec_of, flattened
from evopolicygym.trajectory._formats.typed_columns import SIDES, Misfit, Side, write_typed
from evopolicygym.trajectory._versioning import imported_classes

_ENTRY_POINT: Final = "evopolicygym.trajectory:recover_environment"


def write(
    trajectories: Iterable[Trajectory], path: Path, name: str, *, place: Place, flatten: bool
) -> None:
    def attempt(
        typed: dict[Side, runtime.Space[object]], batches: Iterator[list[Trajectory]]
    ) -> None:
        codecs = {side: codec_of(side, typed.get(side)) for side in SIDES}
        if flatten:
            codecs["observation"] = flattened(codecs["observation"])
        first = next(iter(trajectories))
        shutil.rmtree(path, ignore_errors=True)  # what an earlier attempt wrote
        path.mkdir()
        storage = MinariStorage.new(
            path / "data",
            codecs["observation"].space,
            codecs["action"].space,
            _env_spec(first, typed, flatten),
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
            if "observation" in typed and any(each.initial_state is None for each in batch):
                raise Misfit("observation")  # Minari needs a first one, and only JSON has null
            numbers = range(storage.total_episodes, storage.total_episodes + len(batch))
            storage.update_episodes(
                piece
                for number, trajectory in zip(numbers, batch, strict=True)
                for piece in _pieces(number, trajectory, codecs)
            )
            storage.update_episode_metadata(map(_metadata, batch), numbers)
        storage.update_metadata(
            {
                "dataset_id": place.id,
                "minari_version": minari.__version__,
                "description": f"Episodes of `{first.environment_version}`, from EvoPolicyGym.",
                "environment_version": first.environment_version,
                "json_text": [side for side in SIDES if side not in typed],
            }
        )

    write_typed(trajectories, attempt)
    place.declare_namespaces()


def _env_spec(
    first: Trajectory, typed: dict[Side, runtime.Space[object]], flatten: bool
) -> EnvSpec:
    forms = {side: typed[side].schema if side in typed else "json" for side in SIDES}
    identity = first.benchmark
    keywords = {
        "environment_version": first.environment_version,
        "identity": identity and converter.to_json(attrs.evolve(identity, version=None)),
        "classes": imported_classes(identity.package) if identity else [],
        "flatten": flatten,
        "forms": {
            side: form
            for side, form in forms.items()
            if form != getattr(first.tool_contract, f"{side}_space", None)
        },
    }
    return EnvSpec("evopolicygym/Dataset-v0", _ENTRY_POINT, kwargs=keywords)


def _pieces(
    number: int, trajectory: Trajectory, codecs: dict[Side, Codec]
) -> Iterator[EpisodeBuffer]:
    """Minari appends a buffer to the episode that has its id, so a long one is never held whole."""

    def stacked(side: Side, values: Iterable[object]) -> Any:
        codec = codecs[side]
        return _stack(side, codec.space, list(map(codec.encode, values)))

    for start, steps in trajectory.transitions.pieces():
        before = [] if start else [trajectory.initial_state]
        yield EpisodeBuffer(
            id=number,
            observations=stacked("observation", (*before, *steps.column("observation"))),
            actions=stacked("action", steps.column("action")),
            rewards=list(map(float, steps.rewards or ())),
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
        "total_steps": len(trajectory.transitions),  # Minari counts only the last piece
        "task_id": trajectory.task_id,
        "policy_version": trajectory.policy_version,
        "termination_reason": trajectory.transitions.column("termination_reason")[-1] or "",
    }
