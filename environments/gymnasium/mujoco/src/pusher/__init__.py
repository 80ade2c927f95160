"""Gymnasium's Pusher-v5 as a Benchmark."""

from pathlib import Path

from evopolicygym import Program
from pusher._generated import PusherBase

__all__ = ["PusherBenchmark", "baseline_program"]


class PusherBenchmark(PusherBase):
    """Push a cylinder to a goal with an arm. `benchmark.yaml` has the contract."""


def baseline_program() -> Program:
    """A Program to start from."""
    return Program.from_directory(Path(__file__).with_name("baseline"))
