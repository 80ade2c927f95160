"""MiniGrid's DoorKey as a Benchmark."""

from pathlib import Path
from typing import Literal

from doorkey._generated import DoorKeyBase
from evopolicygym import Program

__all__ = ["DoorKeyBenchmark", "baseline_program"]

_Size = Literal[5, 6, 8, 16]
_SIZES: dict[str | None, _Size] = {"5x5": 5, "6x6": 6, "8x8": 8, "16x16": 16}


class DoorKeyBenchmark(DoorKeyBase):
    """Fetch the key, open the door, reach the goal. `benchmark.yaml` has the contract."""

    def __init__(self, *, size: _Size | None = None, profile: str | None = None) -> None:
        """`profile` is EvoPolicyGym 0.3's way to give the size, as in "16x16"."""
        super().__init__(size=_SIZES.get(profile, 8) if size is None else size)
        if profile not in (None, self.parameters.profile):
            raise ValueError(f"profile must be one of {list(_SIZES)}, and agree with any size")


def baseline_program() -> Program:
    """A Program to start from."""
    return Program.from_directory(Path(__file__).with_name("baseline"))
