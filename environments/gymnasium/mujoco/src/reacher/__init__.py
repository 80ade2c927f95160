"""Gymnasium's Reacher-v5 as a Benchmark."""

from pathlib import Path

from evopolicygym import Program
from reacher._generated import ReacherBase

__all__ = ["ReacherBenchmark", "baseline_program"]


class ReacherBenchmark(ReacherBase):
    """Bring the tip of a two-link arm to a target. `benchmark.yaml` has the contract."""


def baseline_program() -> Program:
    """A Program to start from."""
    return Program.from_directory(Path(__file__).with_name("baseline"))
