"""Gymnasium's FrozenLake-v1 as a Benchmark."""

from pathlib import Path

from attrs import evolve
from frozen_lake_types import Action, Observation
from frozen_lake_types import Parameters as FrozenLakeConfig
from gymnasium.envs.toy_text.frozen_lake import MAPS

from evopolicygym import Program
from evopolicygym.authoring import Environment
from evopolicygym.authoring.gymnasium import GymnasiumEnvironment
from frozen_lake._generated import FrozenLakeBase

__all__ = ["FrozenLakeBenchmark", "FrozenLakeConfig", "baseline_program"]


class FrozenLakeBenchmark(FrozenLakeBase):
    """Cross the ice. Give the parameters as keywords, or as one FrozenLakeConfig."""

    def derive_parameters(self, parameters: FrozenLakeConfig) -> FrozenLakeConfig:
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
        large = self.parameters.map_name == "8x8"
        return "gymnasium/FrozenLake8x8-v1/success-rate-v1" if large else super().benchmark_id()

    def horizon(self) -> int:
        return 200 if self.parameters.map_name == "8x8" else super().horizon()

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
