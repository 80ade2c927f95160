"""Benchmarks for evaluation.py, whose simulators cost next to nothing beside their observations."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import gymnasium

from codegen import compile_space
from evopolicygym.authoring import (
    BenchmarkSpec,
    Contract,
    EpisodeRecord,
    EpisodeSpec,
    Feedback,
    InvalidAction,
    SchemaBenchmark,
    Step,
    mean,
)
from evopolicygym.policy import PolicyValue, TensorValue


def record(**properties: object) -> dict[str, Any]:
    closed = {"required": [*properties], "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


def contract(name: str, observation: dict[str, Any]) -> Contract[Any, Any, Any, Any, Any, Any]:
    return Contract(
        id=f"timing/{name}/v1",
        name=name,
        description=name,
        max_episode_steps=200,
        primary_metric="mean_return",
        score_direction="maximize",
        failure_return=0.0,
        public_module="",
        parameters=compile_space(record()),
        observation=compile_space(observation),
        action=compile_space({"enum": [0, 1]}),
    )


class Showing:
    def __init__(self, observe: Callable[[], PolicyValue]) -> None:
        self.reset = observe

    def step(self, action: PolicyValue) -> Step:
        return Step(self.reset(), 1.0, False)

    def close(self) -> None:
        pass


class Images(SchemaBenchmark[Any, Any, Any, Any, Any, Any]):
    contract = contract("Images", {"tensor": {"dtype": "uint8", "shape": [96, 96, 3]}})

    def __init__(self) -> None:
        super().__init__({})

    def create_environment(self, seed: int, scenario: None) -> Any:
        return Showing(lambda: TensorValue("uint8", (96, 96, 3), bytes([seed % 256]) * 27_648))


class Nested(SchemaBenchmark[Any, Any, Any, Any, Any, Any]):
    """10 KB as JSON."""

    card = record(
        rank={"type": "integer", "minimum": 0, "maximum": 13},
        suit={"enum": ["spades", "hearts"]},
        weight={"type": "number"},
        tags={"type": "array", "items": {"type": "string", "maxLength": 8}, "maxItems": 4},
    )
    contract = contract("Nested", record(cards={"type": "array", "items": card, "maxItems": 200}))

    def __init__(self) -> None:
        super().__init__({})

    def create_environment(self, seed: int, scenario: None) -> Any:
        cards: list[PolicyValue] = [
            {"rank": i % 13, "suit": "spades", "weight": i / 8, "tags": ["foil", "red"]}
            for i in range(140)
        ]
        return Showing(lambda: {"cards": cards})


class HandWrittenCartPole:
    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._gymnasium = gymnasium.make("CartPole-v1")

    def reset(self) -> PolicyValue:
        return list(self._gymnasium.reset(seed=self._seed)[0].tolist())

    def step(self, action: PolicyValue) -> Step:
        if type(action) is not int or action not in (0, 1):
            raise InvalidAction
        observation, reward, terminated, truncated, _ = self._gymnasium.step(action)
        return Step(observation.tolist(), reward, terminated, truncated)

    def close(self) -> None:
        self._gymnasium.close()


class HandWritten:
    spec = BenchmarkSpec(
        "timing/CartPole/v1", "CartPole", "4 floats", "0 or 1", {}, 500, "mean_return", "maximize"
    )

    def episodes(self, split: str, *, seed: int, count: int) -> Sequence[EpisodeSpec]:
        return [EpisodeSpec(seed + index) for index in range(count)]

    def make_environment(self, episode: EpisodeSpec) -> HandWrittenCartPole:
        return HandWrittenCartPole(episode.environment_seed)

    def feedback(self, episodes: Sequence[EpisodeRecord]) -> Feedback:
        return Feedback(mean(episode.total_reward for episode in episodes))
