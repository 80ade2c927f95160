"""A correct Benchmark written by hand against the 0.3 interface, for tests to vary."""
# ruff: noqa: RUF012

import random

from evopolicygym.authoring import (
    BenchmarkFixture,
    BenchmarkSpec,
    EpisodeSpec,
    Feedback,
    InvalidAction,
    Step,
    episode_seed,
)

DRAFT = "https://json-schema.org/draft/2020-12/schema"
FIXTURES = (BenchmarkFixture(EpisodeSpec(7, {"wind": 1}), (0, 1, 1)),)


class Walk:
    def __init__(self, episode, length, horizon):
        self.random = random.Random(episode.environment_seed)
        self.length, self.horizon = length, horizon
        self.position, self.steps = 1, 0

    def reset(self):
        return self.observe()

    def observe(self):
        return {"position": self.position, "noise": self.random.random()}

    def validate(self, action):
        if type(action) is not int or action not in (0, 1):
            raise InvalidAction
        return action

    def step(self, action):
        self.position = max(0, self.position + (1 if self.validate(action) else -1))
        self.steps += 1
        return Step(self.observe(), -1, self.position >= self.length, self.steps >= self.horizon)

    def close(self):
        pass


class Corridor:
    """Its spaces are prose."""

    environment = Walk
    horizon = 20
    failure_return = -20
    observation_space = {"type": "object", "fields": {"position": "int", "noise": "float"}}
    action_space = {"type": "discrete", "values": [0, 1]}

    def __init__(self, length=5):
        if not 2 <= length <= 10:
            raise ValueError("length")
        self.length = length

    def metadata(self):
        return {"splits": ["train", "validation", "test"]}

    @property
    def spec(self):
        return BenchmarkSpec(
            id="tests/Corridor/mean-return-v1",
            description="Walk to the right end of a corridor.",
            observation_space=self.observation_space,
            action_space=self.action_space,
            metadata=self.metadata(),
            max_episode_steps=self.horizon,
            primary_metric="mean_return",
            score_direction="maximize",
            environment_parameters={"length": self.length},
        )

    def seed(self, split, seed, index):
        return episode_seed("corridor/v1", split, seed, index)

    def scenario(self, seed):
        return {"wind": seed % 5}

    def episodes(self, split, *, seed, count):
        if split not in ("train", "validation", "test"):
            raise ValueError("unknown split")
        seeds = [self.seed(split, seed, index) for index in range(count)]
        return [EpisodeSpec(each, self.scenario(each)) for each in seeds]

    def make_environment(self, episode):
        return self.environment(episode, self.length, self.horizon)

    def content(self, records):
        return {"episodes": len(records), "steps": [record.steps for record in records[:8]]}

    def artifacts(self, records):
        return ()

    def feedback(self, records):
        returns = [self.failure_return if r.policy_failure else r.total_reward for r in records]
        return Feedback(sum(returns) / len(returns), self.content(records), self.artifacts(records))


class SchemaCorridor(Corridor):
    """Its spaces are schemas."""

    observation_space = {
        "$schema": DRAFT,
        "type": "object",
        "properties": {
            "position": {"type": "integer", "minimum": 0, "maximum": 10},
            "noise": {"type": "number"},
        },
        "required": ["position", "noise"],
        "additionalProperties": False,
    }
    action_space = {"$schema": DRAFT, "type": "integer", "minimum": 0, "maximum": 1}
