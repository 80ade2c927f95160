"""A Benchmark that uses every part of a benchmark file. Tests generate its types beside it."""

from collections.abc import Sequence
from typing import assert_never

import attrs
from vault_private import FeedbackContent, Scenario, StepMetrics, VaultBase
from vault_types import Action, Observation, Open, Parameters, Turn

from evopolicygym.authoring import (
    Environment,
    InvalidAction,
    Outcome,
    RewardParts,
    Schema,
    Step,
    mean,
    narrow,
)


class Vault:
    def __init__(self, parameters: Parameters, code: int) -> None:
        self.parameters = parameters
        self.code = code
        self.dial = 0
        self.history: list[int] = []
        self.closed = 0

    def reset(self) -> Observation:
        return self.observe()

    def observe(self) -> Observation:
        return Observation(dial=self.dial, history=self.history)

    def measure(self) -> StepMetrics:
        return StepMetrics(distance=abs(self.dial - self.code))

    def step(self, action: Action) -> Step[Observation, StepMetrics]:
        match action:
            case Turn(to=position):
                if position == self.dial:
                    raise InvalidAction("the dial is there already")
                self.history.append(self.dial)
                self.dial = position
                parts = RewardParts(cost=1)
                return Step(self.observe(), -1, False, metrics=self.measure(), reward_parts=parts)
            case Open():
                opened = self.dial == self.code
                return Step(
                    self.observe(),
                    self.parameters.prize * opened,
                    terminated=True,
                    metrics=self.measure(),
                    ending_reason="success" if opened else "failure",
                )
            case _:
                assert_never(action)

    def close(self) -> None:
        self.closed += 1


class VaultBenchmark(VaultBase):
    def create_environment(
        self, seed: int, scenario: Scenario
    ) -> Environment[Observation, Action, StepMetrics]:
        return Vault(self.parameters, scenario.code)

    def derive_parameters(self, parameters: Parameters) -> Parameters:
        return attrs.evolve(parameters, last_position=parameters.size - 1)

    def draw_scenario(self, split: str, seed: int) -> Scenario:
        return Scenario(code=seed % self.parameters.size)

    def feedback_content(
        self, outcomes: Sequence[Outcome[StepMetrics]], score: float
    ) -> FeedbackContent:
        distances = [each.final_metrics.distance for each in outcomes if each.final_metrics]
        opened = sum(each.ending_reason == "success" for each in outcomes)
        return FeedbackContent(opened=opened, mean_distance=mean(distances))


class FittedVaultBenchmark(VaultBenchmark):
    """Its action space and horizon follow the size."""

    def horizon(self) -> int:
        return self.parameters.size

    def action_space(self) -> Schema:
        last = self.parameters.last_position
        return narrow(super().action_space(), "/$defs/Turn/properties/to", maximum=last)
