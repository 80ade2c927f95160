"""Gymnasium's MountainCar-v0 as a Benchmark."""

from pathlib import Path

from mountain_car_types import Action, Observation
from numpy import float32
from numpy.typing import NDArray

from evopolicygym import Program
from evopolicygym.authoring import Environment
from evopolicygym.authoring.gymnasium import GymnasiumEnvironment
from mountain_car._generated import MountainCarBase

__all__ = ["MountainCarBenchmark", "baseline_program"]


class MountainCarBenchmark(MountainCarBase):
    """Rock a weak car out of a valley. `benchmark.yaml` has the contract."""

    def create_environment(self, seed: int, scenario: None) -> Environment[Observation, Action]:
        return GymnasiumEnvironment("MountainCar-v0", seed, observe=_observe)


def _observe(state: NDArray[float32]) -> Observation:
    position, velocity = state.tolist()
    return Observation(position=position, velocity=velocity)


def baseline_program() -> Program:
    """A Program to start from."""
    return Program.from_directory(Path(__file__).with_name("baseline"))
