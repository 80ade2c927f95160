"""Gymnasium's Acrobot-v1 as a Benchmark."""

from pathlib import Path

from acrobot._generated import AcrobotBase
from evopolicygym import Program

__all__ = ["AcrobotBenchmark", "baseline_program"]


class AcrobotBenchmark(AcrobotBase):
    """Swing a chain of two links above a line. `benchmark.yaml` has the contract."""


def baseline_program() -> Program:
    """A Program to start from."""
    return Program.from_directory(Path(__file__).with_name("baseline"))
