"""Gymnasium's MountainCarContinuous-v0 as a Benchmark."""

from pathlib import Path

from mountain_car_continuous_types import Action, Observation
from numpy import array, float32, float64
from numpy.typing import NDArray

from evopolicygym import Program
from evopolicygym.authoring import Environment
from evopolicygym.authoring.gymnasium import GymnasiumEnvironment
from mountain_car_continuous._generated import MountainCarContinuousBase

__all__ = ["MountainCarContinuousBenchmark", "baseline_program"]


class MountainCarContinuousBenchmark(MountainCarContinuousBase):
    """Leave a valley on little fuel. `benchmark.yaml` has the contract."""

    def create_environment(self, seed: int, scenario: None) -> Environment[Observation, Action]:
        return GymnasiumEnvironment("MountainCarContinuous-v0", seed, observe=_observe, act=_act)


def _observe(state: NDArray[float32]) -> Observation:
    position, velocity = state.tolist()
    return Observation(position=position, velocity=velocity)


def _act(force: Action) -> NDArray[float64]:
    return array([force])  # not rounded to float32, which would change the rewards


def baseline_program() -> Program:
    """A Program to start from."""
    return Program.from_directory(Path(__file__).with_name("baseline"))
