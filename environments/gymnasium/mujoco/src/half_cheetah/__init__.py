"""Gymnasium's HalfCheetah-v5 as a Benchmark."""

from pathlib import Path

from evopolicygym import Program
from half_cheetah._generated import HalfCheetahBase

__all__ = ["HalfCheetahBenchmark", "baseline_program"]


class HalfCheetahBenchmark(HalfCheetahBase):
    """Run as fast as two legs can. `benchmark.yaml` has the contract."""


def baseline_program() -> Program:
    """A Program to start from."""
    return Program.from_directory(Path(__file__).with_name("baseline"))
