"""MiniGrid's DoorKey as a Benchmark."""

from pathlib import Path
from typing import Any

from doorkey_types import Action, Observation

from doorkey._generated import DoorKeyBase
from evopolicygym import Program
from evopolicygym.authoring import Environment
from evopolicygym.authoring.gymnasium import GymnasiumEnvironment
from evopolicygym.policy import TensorValue

__all__ = ["DoorKeyBenchmark", "baseline_program"]


class DoorKeyBenchmark(DoorKeyBase):
    """Fetch the key, open the door, reach the goal. `benchmark.yaml` has the contract."""

    def horizon(self) -> int:
        return 10 * self.parameters.size**2

    def create_environment(self, seed: int, scenario: None) -> Environment[Observation, Action]:
        size = self.parameters.size
        gymnasium_id = f"minigrid:MiniGrid-DoorKey-{size}x{size}-v0"
        return GymnasiumEnvironment(gymnasium_id, seed, observe=_observe)


def _observe(view: dict[str, Any]) -> Observation:
    image = TensorValue.from_numpy(view["image"])
    return Observation(image=image, direction=int(view["direction"]), mission=view["mission"])


def baseline_program() -> Program:
    """A Program to start from."""
    return Program.from_directory(Path(__file__).with_name("baseline"))
