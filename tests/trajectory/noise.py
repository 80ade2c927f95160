"""A hand-written Benchmark whose Episodes may be very large."""

import random

from evopolicygym.authoring import BenchmarkSpec, EpisodeSpec, Feedback, InvalidAction, Step
from evopolicygym.policy import TensorValue

VALUES = [None, {"b": (1, 2.0), "a": [b"\0", True]}, TensorValue("uint8", (2,), b"\1\2"), "text"]


class Noise:
    """Shows incompressible bytes or, without a size, every kind of value."""

    def __init__(self, steps: int = 200, size: int = 0):
        self.steps, self.size = steps, size
        self.spec = BenchmarkSpec(
            "test/Noise-v1", "Shows noise.", "prose", "prose", {}, steps, "return", "maximize"
        )

    def episodes(self, split, *, seed, count):
        return [EpisodeSpec(index) for index in range(count)]

    def make_environment(self, episode):
        return _Noisy(self.steps, self.size)

    def feedback(self, episodes):
        return Feedback(sum(each.total_reward for each in episodes) / len(episodes), None)


class _Noisy:
    def __init__(self, steps, size):
        self.left, self.size, self.chance = steps, size, random.Random(0)

    def reset(self):
        return self.chance.randbytes(self.size) if self.size else self.chance.choice(VALUES)

    def step(self, action):
        if action == "wrong":
            raise InvalidAction("not that")
        self.left -= 1
        metrics = {"tool_error": "rare"} if self.left == 50 else None
        return Step(self.reset(), self.chance.random(), not self.left, metrics=metrics)

    def close(self):
        pass
