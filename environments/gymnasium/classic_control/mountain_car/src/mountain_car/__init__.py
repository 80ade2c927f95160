"""Gymnasium's MountainCar-v0 as a Benchmark."""

from pathlib import Path

from evopolicygym import Program
from mountain_car._generated import MountainCarBase

__all__ = ["MountainCarBenchmark", "baseline_program"]


class MountainCarBenchmark(MountainCarBase):
    """Rock a weak car out of a valley. `benchmark.yaml` has the contract."""


def baseline_program() -> Program:
    """A Program to start from."""
    return Program.from_directory(Path(__file__).with_name("baseline"))
