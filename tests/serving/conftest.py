import json
import subprocess
import sys

import pytest

DOORS = """
id: tests/Doors-v1
name: Doors
description: Open the door that is not locked.
max_episode_steps: 3
primary_metric: mean_return
score_direction: maximize
failure_return: -5
retries: {limit: 1, penalty: 0.25}
action_mask: open
observation_space:
  type: object
  properties:
    room: {type: string, maxLength: 9}
    open: {type: array, items: {type: boolean}, minItems: 3, maxItems: 3}
  required: [room, open]
  additionalProperties: false
action_space: {type: integer, minimum: 0, maximum: 2}
tasks: {train: train.jsonl, test: test.jsonl}
scenario: {type: string, maxLength: 9}
"""
CODE = """
from doors._generated import DoorsBase
from evopolicygym.authoring import InvalidAction, Step
from doors_types import Observation

class Room:
    def __init__(self, name):
        self.seen = Observation(room=name, open=[True, False, True])

    def reset(self):
        return self.seen

    def step(self, action):
        if action == 1:
            raise InvalidAction("that door is locked")
        return Step(self.seen, 1, action == 2)

    def close(self):
        pass

class Doors(DoorsBase):
    def create_environment(self, seed, scenario):
        return Room(scenario)
"""


@pytest.fixture(scope="session")
def doors(tmp_path_factory):
    """The folder of `doors:Doors`, which has tasks, a retry and a mask."""
    folder = tmp_path_factory.mktemp("doors")
    (package := folder / "doors").mkdir()
    (package / "benchmark.yaml").write_text(DOORS)
    (package / "__init__.py").write_text(CODE)
    for split in ("train", "test"):
        lines = [json.dumps(f"{split} {number}") for number in range(6)]
        (package / f"{split}.jsonl").write_text("\n".join(lines))
    (folder / "pyproject.toml").write_text(
        '[[tool.codegen.benchmarks]]\nsource = "doors/benchmark.yaml"\n'
        'public = "doors_types/__init__.py"\nprivate = "doors/_generated.py"\n'
    )
    subprocess.run([sys.executable, "-m", "codegen"], cwd=folder, check=True)
    return folder
