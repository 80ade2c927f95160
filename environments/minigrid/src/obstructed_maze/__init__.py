"""MiniGrid's ObstructedMaze as a Benchmark."""

from pathlib import Path

from evopolicygym import Program
from obstructed_maze._generated import ObstructedMazeBase

__all__ = ["ObstructedMazeBenchmark", "baseline_program"]


class ObstructedMazeBenchmark(ObstructedMazeBase):
    """Get past locked and blocked doors to a ball. `benchmark.yaml` has the contract."""


def baseline_program() -> Program:
    """A Program to start from."""
    return Program.from_directory(Path(__file__).with_name("baseline"))
