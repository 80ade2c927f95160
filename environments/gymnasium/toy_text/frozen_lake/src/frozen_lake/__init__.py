"""Gymnasium's FrozenLake-v1 as a Benchmark."""

from pathlib import Path

from attrs import evolve
from frozen_lake_types import Action, MapName, Observation, Parameters
from gymnasium.envs.toy_text.frozen_lake import MAPS

from codegen.runtime import ABSENT, Absent, given
from evopolicygym import Program
from evopolicygym.authoring import Environment
from evopolicygym.authoring.gymnasium import GymnasiumEnvironment
from frozen_lake._generated import FrozenLakeBase

__all__ = ["FrozenLakeBenchmark", "FrozenLakeConfig", "baseline_program"]

FrozenLakeConfig = Parameters
_VERSIONS = {"4x4": ("FrozenLake-v1", 100), "8x8": ("FrozenLake8x8-v1", 200)}


class FrozenLakeBenchmark(FrozenLakeBase):
    """Cross the ice. Give the parameters as keywords, or as one FrozenLakeConfig."""

    def __init__(
        self,
        config: FrozenLakeConfig | None = None,
        *,
        map_name: MapName | Absent = ABSENT,
        is_slippery: bool | Absent = ABSENT,
        success_rate: float | Absent = ABSENT,
    ) -> None:
        keywords = given(
            {"map_name": map_name, "is_slippery": is_slippery, "success_rate": success_rate}
        )
        if config is not None and (keywords or type(config) is not FrozenLakeConfig):
            raise TypeError("give either one FrozenLakeConfig or keywords")
        chosen = config or FrozenLakeConfig(**keywords)
        super().__init__(
            map_name=chosen.map_name,
            is_slippery=chosen.is_slippery,
            success_rate=chosen.success_rate,
        )

    def derive_parameters(self, parameters: Parameters) -> Parameters:
        lake = MAPS[parameters.map_name]
        size, straight = len(lake), parameters.success_rate if parameters.is_slippery else 1.0
        return evolve(
            parameters,
            map=lake,
            rows=size,
            columns=size,
            goal_position=[size - 1, size - 1],
            hole_positions=[[r, c] for r in range(size) for c in range(size) if lake[r][c] == "H"],
            requested_direction_probability=straight,
            each_perpendicular_direction_probability=(1 - straight) / 2,
        )

    def benchmark_id(self) -> str:
        return (
            super().benchmark_id().replace("FrozenLake-v1", _VERSIONS[self.parameters.map_name][0])
        )

    def horizon(self) -> int:
        return _VERSIONS[self.parameters.map_name][1]

    def create_environment(self, seed: int, scenario: None) -> Environment[Observation, Action]:
        published = self.parameters.to_plain()
        options = {name: published[name] for name in ("map_name", "is_slippery", "success_rate")}
        return GymnasiumEnvironment(
            "FrozenLake-v1", seed, observe=self._observe, ending=_ending, options=options
        )

    def _observe(self, state: int) -> Observation:
        lake = MAPS[self.parameters.map_name]
        row, column = divmod(int(state), len(lake))
        return Observation.from_plain(
            {"state": int(state), "row": row, "column": column, "tile": lake[row][column]}
        )


def _ending(observation: Observation) -> str:
    return "goal" if observation.tile == "G" else "hole"


def baseline_program() -> Program:
    """A Program to start from."""
    return Program.from_directory(Path(__file__).with_name("baseline"))
