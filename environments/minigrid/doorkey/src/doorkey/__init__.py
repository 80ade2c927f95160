"""MiniGrid's DoorKey as a Benchmark."""

from pathlib import Path

from doorkey._generated import DoorKeyBase
from evopolicygym import Program

__all__ = ["DoorKeyBenchmark", "baseline_program"]


class DoorKeyBenchmark(DoorKeyBase):
    """Fetch the key, open the door, reach the goal. `benchmark.yaml` has the contract."""


def baseline_program() -> Program:
    """A Program to start from."""
    return Program.from_directory(Path(__file__).with_name("baseline"))
