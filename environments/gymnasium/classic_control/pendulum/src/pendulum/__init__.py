"""Gymnasium's Pendulum-v1 as a Benchmark."""

from pathlib import Path

from evopolicygym import Program
from pendulum._generated import PendulumBase

__all__ = ["PendulumBenchmark", "baseline_program"]


class PendulumBenchmark(PendulumBase):
    """Swing a pendulum up and hold it there. `benchmark.yaml` has the contract."""


def baseline_program() -> Program:
    """A Program to start from."""
    return Program.from_directory(Path(__file__).with_name("baseline"))
