"""Gymnasium's Pendulum-v1 as a Benchmark."""

from pathlib import Path

from numpy import array, float32, float64
from numpy.typing import NDArray
from pendulum_types import Action, Observation

from evopolicygym import Program
from evopolicygym.authoring import Environment
from evopolicygym.authoring.gymnasium import GymnasiumEnvironment
from pendulum._generated import PendulumBase

__all__ = ["PendulumBenchmark", "baseline_program"]


class PendulumBenchmark(PendulumBase):
    """Swing a pendulum up and hold it there. `benchmark.yaml` has the contract."""

    def create_environment(self, seed: int, scenario: None) -> Environment[Observation, Action]:
        return GymnasiumEnvironment("Pendulum-v1", seed, observe=_observe, act=_act)


def _observe(state: NDArray[float32]) -> Observation:
    cos, sin, velocity = state.tolist()
    return Observation(cos_theta=cos, sin_theta=sin, theta_angular_velocity=velocity)


def _act(torque: Action) -> NDArray[float64]:
    return array([torque])  # not rounded to float32, which would change the rewards


def baseline_program() -> Program:
    """A Program to start from."""
    return Program.from_directory(Path(__file__).with_name("baseline"))
