"""Gymnasium's CarRacing-v3 as a Benchmark."""

from pathlib import Path

from car_racing._generated import CarRacingBase
from evopolicygym import Program

__all__ = ["CarRacingBenchmark", "baseline_program"]


class CarRacingBenchmark(CarRacingBase):
    """Drive a lap of a random track, from pixels. `benchmark.yaml` has the contract."""


def baseline_program() -> Program:
    """A Program to start from."""
    return Program.from_directory(Path(__file__).with_name("baseline"))
