"""Gymnasium's CartPole-v1 as a Benchmark."""

from pathlib import Path

from cartpole_types import Action, Observation
from numpy import float32
from numpy.typing import NDArray

from cartpole._generated import CartPoleBase
from evopolicygym import Program
from evopolicygym.authoring import Environment
from evopolicygym.authoring.gymnasium import GymnasiumEnvironment

__all__ = ["CartPoleBenchmark", "baseline_program"]


class CartPoleBenchmark(CartPoleBase):
    """Balance a pole on a cart. `benchmark.yaml` has the contract."""

    def create_environment(self, seed: int, scenario: None) -> Environment[Observation, Action]:
        return GymnasiumEnvironment("CartPole-v1", seed, observe=_observe)


def _observe(state: NDArray[float32]) -> Observation:
    position, velocity, angle, angular_velocity = state.tolist()
    return Observation(
        cart_position=position,
        cart_velocity=velocity,
        pole_angle=angle,
        pole_angular_velocity=angular_velocity,
    )


def baseline_program() -> Program:
    """A Program to start from. It watches the pole and ignores the cart."""
    return Program.from_directory(Path(__file__).with_name("baseline"))
