"""Gymnasium-Robotics' Fetch tasks as Benchmarks."""

from pathlib import Path

from fetch_types import Profile

from evopolicygym import Program
from fetch._generated import FetchBase

__all__ = ["FetchPickAndPlaceBenchmark", "FetchPushBenchmark", "baseline_program"]


class FetchPushBenchmark(FetchBase):
    """Push a block to a goal. `benchmark.yaml` has the contract."""


class FetchPickAndPlaceBenchmark(FetchBase):
    """Carry a block to a goal. It is the same file, with another default profile."""

    def __init__(self, *, profile: Profile = "fetch-pick-and-place") -> None:
        super().__init__(profile=profile)


def baseline_program() -> Program:
    """A Program to start from, for any profile."""
    return Program.from_directory(Path(__file__).with_name("baseline"))
