"""Gymnasium's BipedalWalker-v3 as a Benchmark."""

from pathlib import Path

from bipedal_walker._generated import BipedalWalkerBase
from evopolicygym import Program

__all__ = ["BipedalWalkerBenchmark", "baseline_program"]


class BipedalWalkerBenchmark(BipedalWalkerBase):
    """Walk on two legs over rough ground. `benchmark.yaml` has the contract."""


def baseline_program() -> Program:
    """A Program to start from."""
    return Program.from_directory(Path(__file__).with_name("baseline"))
