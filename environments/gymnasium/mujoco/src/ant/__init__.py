"""Gymnasium's Ant-v5 as a Benchmark."""

from pathlib import Path

from ant._generated import AntBase, Parameters
from evopolicygym import Program

__all__ = ["AntBenchmark", "baseline_program"]


class AntBenchmark(AntBase):
    """Walk on four legs without falling. `benchmark.yaml` has the contract."""

    def derive_parameters(self, parameters: Parameters) -> Parameters:
        for name in ("healthy_z_range", "contact_force_range"):
            least, greatest = getattr(parameters, name)
            if least > greatest:  # which no schema can say
                raise ValueError(f"{name} must have its least value first")
        return parameters


def baseline_program() -> Program:
    """A Program to start from."""
    return Program.from_directory(Path(__file__).with_name("baseline"))
