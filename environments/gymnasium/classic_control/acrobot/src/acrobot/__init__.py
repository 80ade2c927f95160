"""Gymnasium's Acrobot-v1 as a Benchmark."""

from pathlib import Path

from acrobot_types import Action, Observation
from numpy import float32
from numpy.typing import NDArray

from acrobot._generated import AcrobotBase
from evopolicygym import Program
from evopolicygym.authoring import Environment
from evopolicygym.authoring.gymnasium import GymnasiumEnvironment

__all__ = ["AcrobotBenchmark", "baseline_program"]


class AcrobotBenchmark(AcrobotBase):
    """Swing a chain of two links above a line. `benchmark.yaml` has the contract."""

    def create_environment(self, seed: int, scenario: None) -> Environment[Observation, Action]:
        return GymnasiumEnvironment("Acrobot-v1", seed, observe=_observe)


def _observe(state: NDArray[float32]) -> Observation:
    cos_1, sin_1, cos_2, sin_2, velocity_1, velocity_2 = state.tolist()
    return Observation(
        cos_theta_1=cos_1,
        sin_theta_1=sin_1,
        cos_theta_2=cos_2,
        sin_theta_2=sin_2,
        theta_1_angular_velocity=velocity_1,
        theta_2_angular_velocity=velocity_2,
    )


def baseline_program() -> Program:
    """A Program to start from."""
    return Program.from_directory(Path(__file__).with_name("baseline"))
