"""MiniGrid's KeyCorridor as a Benchmark."""

from pathlib import Path

from evopolicygym import Program
from keycorridor._generated import KeyCorridorBase

__all__ = ["KeyCorridorBenchmark", "baseline_program"]


class KeyCorridorBenchmark(KeyCorridorBase):
    """Find a key, unlock a room, pick up the ball. `benchmark.yaml` has the contract."""


def baseline_program() -> Program:
    """A Program to start from."""
    return Program.from_directory(Path(__file__).with_name("baseline"))
