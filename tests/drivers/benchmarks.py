"""One small game, with faults to plant in it, as a hand-written and as a schema-built Benchmark."""

import importlib
import json
import subprocess
import sys
import time

import attrs

from codegen.runtime import plain
from evopolicygym.authoring import BenchmarkSpec, EpisodeSpec, Feedback, InvalidAction, Step

HORIZON = 3
FAILURE_RETURN = -10.0
EPISODE = EpisodeSpec(987_654_321)

DRAFT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
DIGIT = {"type": "integer", "minimum": 0, "maximum": 9}
DIALS = {
    "type": "object",
    "properties": {"speed": DIGIT, "angle": DIGIT},
    "required": ["speed", "angle"],
    "additionalProperties": False,
}
ROW = {"type": "array", "items": DIGIT, "minItems": 256, "maxItems": 256}
FORCE = {"$anchor": "force", "tensor": {"dtype": "float32", "shape": [2]}}
SPACES = {
    "dials": (DIALS, DIGIT),
    "grid": (ROW | {"items": ROW}, DIGIT),
    "text": ({"type": "string", "maxLength": 2**27}, DIGIT),
    "anchor": (DIALS, {"$ref": "#force", "$defs": {"Force": FORCE}}),
}


@attrs.frozen
class Variant:
    """An action earns its value, or 1 if it has none. The action 9 is illegal."""

    spaces: str = "dials"
    ends_at: int = 2
    fault: str | None = None
    """What goes wrong, in `reset` or at the second step."""


class Game:
    def __init__(self, variant):
        self.variant, self.steps = variant, 0

    def observe(self):
        if self.variant.spaces == "grid":
            return [[self.steps] * 256 for _ in range(256)]
        if self.variant.spaces == "text":
            return "x" * (2**26 if self.variant.fault else 1)
        return {"speed": 5, "angle": self.steps}

    def reset(self):
        if self.variant.fault == "reset raises":
            raise KeyError("level")
        if self.variant.fault == "reset hangs":
            time.sleep(1000)
        return self.observe()

    def step(self, action):
        if action == 9:
            raise InvalidAction("nine is illegal")
        self.steps += 1
        observation, reward = self.observe(), action if type(action) is int else 1
        match self.variant.fault if self.steps == 2 else None:
            case "step raises":
                raise KeyError("wall")
            case "step exits":
                sys.exit(0)
            case "step spins":
                while True:
                    pass
            case "no Step":
                return observation, reward, True, False, {}
            case "outside the space":
                observation["speed"] = 10
        return Step(observation, reward, self.steps == self.variant.ends_at)

    def close(self):
        if self.variant.fault == "close raises":
            raise OSError("the window is gone")


def plan(split, count):
    """The game is the same whatever the seed."""
    return [EpisodeSpec(("train", "validation", "test").index(split))] * count


class HandWritten:
    def __init__(self, variant):
        self.variant = variant
        observations, actions = (DRAFT | space for space in SPACES[variant.spaces])
        self.spec = BenchmarkSpec(
            "tests/Game-v1", "A game.", observations, actions, {}, HORIZON, "return", "maximize"
        )

    def episodes(self, split, *, seed, count):
        return plan(split, count)

    def make_environment(self, episode):
        return Game(self.variant)

    def feedback(self, records):
        scores = [FAILURE_RETURN if each.policy_failure else each.total_reward for each in records]
        return Feedback(sum(scores) / len(scores), None)


class TypedGame(Game):
    def step(self, action):
        return super().step(plain(action))


def generate(folder):
    """Write a benchmark file for each pair of spaces, and generate its types."""
    settings = ""
    for name, (observations, actions) in SPACES.items():
        actions = dict(actions)
        file = {
            "id": "tests/Game-v1",
            "name": "Game",
            "description": "A game.",
            "max_episode_steps": HORIZON,
            "primary_metric": "mean_return",
            "score_direction": "maximize",
            "failure_return": FAILURE_RETURN,
            "$defs": actions.pop("$defs", {}),
            "observation_space": observations,
            "action_space": actions,
        }
        (folder / f"{name}.yaml").write_text(json.dumps(file))
        settings += (
            f'[[tool.codegen.benchmarks]]\nsource = "{name}.yaml"\n'
            f'public = "game_{name}_types/__init__.py"\nprivate = "game_{name}.py"\n'
        )
    (folder / "pyproject.toml").write_text(settings)
    subprocess.run([sys.executable, "-m", "codegen"], cwd=folder, check=True)


def schema_built(variant):
    """The folder that `generate` wrote to must be on the import path."""

    class SchemaBuilt(importlib.import_module(f"game_{variant.spaces}").GameBase):
        def episodes(self, split, *, seed, count):
            return plan(split, count)

        def create_environment(self, seed, scenario):
            return TypedGame(variant)

    return SchemaBuilt()
