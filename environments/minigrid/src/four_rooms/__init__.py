"""MiniGrid's FourRooms as a Benchmark."""

from pathlib import Path

from evopolicygym import Program
from four_rooms._generated import FourRoomsBase

__all__ = ["FourRoomsBenchmark", "baseline_program"]


class FourRoomsBenchmark(FourRoomsBase):
    """Find the goal in one of four rooms. `benchmark.yaml` has the contract."""


def baseline_program() -> Program:
    """A Program to start from."""
    return Program.from_directory(Path(__file__).with_name("baseline"))
