"""highway-env's driving tasks as Benchmarks."""

from pathlib import Path

from highway_types import Profile

from evopolicygym import Program
from highway._generated import HighwayBase

__all__ = ["ParkingBenchmark", "RoundaboutBenchmark", "baseline_program"]


class ParkingBenchmark(HighwayBase):
    """Park in a marked space. `benchmark.yaml` has the contract."""


class RoundaboutBenchmark(HighwayBase):
    """Drive through a roundabout. It is the same file, with another default profile."""

    def __init__(self, *, profile: Profile = "roundabout") -> None:
        super().__init__(profile=profile)


def baseline_program() -> Program:
    """A Program to start from, for any profile."""
    return Program.from_directory(Path(__file__).with_name("baseline"))
