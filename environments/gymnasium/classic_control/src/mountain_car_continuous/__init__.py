"""Gymnasium's MountainCarContinuous-v0 as a Benchmark."""

from pathlib import Path

from evopolicygym import Program
from mountain_car_continuous._generated import MountainCarContinuousBase

__all__ = ["MountainCarContinuousBenchmark", "baseline_program"]


class MountainCarContinuousBenchmark(MountainCarContinuousBase):
    """Leave a valley on little fuel. `benchmark.yaml` has the contract."""


def baseline_program() -> Program:
    """A Program to start from."""
    return Program.from_directory(Path(__file__).with_name("baseline"))
