"""Gymnasium's CartPole-v1 as a Benchmark."""

from pathlib import Path

from cartpole._generated import CartPoleBase
from evopolicygym import Program

__all__ = ["CartPoleBenchmark", "baseline_program"]


class CartPoleBenchmark(CartPoleBase):
    """Balance a pole on a cart. `benchmark.yaml` has the contract."""


def baseline_program() -> Program:
    """A Program to start from. It watches the pole and ignores the cart."""
    return Program.from_directory(Path(__file__).with_name("baseline"))
