"""Gymnasium's FrozenLake-v1 as a Benchmark."""

from pathlib import Path

from frozen_lake_types import Action, Observation
from frozen_lake_types import Parameters as FrozenLakeConfig

from evopolicygym import Program
from evopolicygym.authoring import Environment
from frozen_lake._generated import FrozenLakeBase

__all__ = ["FrozenLakeBenchmark", "FrozenLakeConfig", "baseline_program"]


class FrozenLakeBenchmark(FrozenLakeBase):
    """Cross the ice. Give the parameters as keywords, or as one FrozenLakeConfig."""

    def create_environment(self, seed: int, scenario: None) -> Environment[Observation, Action]:
        return self.simulator(seed, observe=self._observe, ending=_ending)

    def _observe(self, state: int) -> Observation:
        lake = self.parameters.map or []
        row, column = divmod(int(state), len(lake))
        return Observation.from_plain(
            {"state": int(state), "row": row, "column": column, "tile": lake[row][column]}
        )


def _ending(observation: Observation) -> str:
    return "goal" if observation.tile == "G" else "hole"


def baseline_program() -> Program:
    """A Program to start from."""
    return Program.from_directory(Path(__file__).with_name("baseline"))
