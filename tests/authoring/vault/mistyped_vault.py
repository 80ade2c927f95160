"""Wrong author code. A line that ends in `# E: code` must be refused by mypy, and no other."""

from collections.abc import Sequence
from typing import assert_never

from vault import Vault, VaultBenchmark
from vault_private import FeedbackContent, Scenario, StepMetrics, VaultBase
from vault_types import Action, Observation, Open, Turn, typed

from evopolicygym.authoring import Environment, InvalidAction, Outcome, Step
from evopolicygym.policy import PolicyValue


def observation_fields(seen: Observation) -> None:
    Observation(dail=0, history=[])  # E: call-arg
    Observation(dial=0)  # E: call-arg
    Observation(dial="0", history=[])  # E: arg-type
    print(seen.code)  # E: attr-defined


def steps(seen: Observation, metrics: StepMetrics) -> list[Step[Observation, StepMetrics]]:
    return [
        Step(seen, 0, False, metrics=metrics),
        Step({"dial": 0}, 0, False),  # E: arg-type
        Step(seen, 0, False, metrics={"distance": 1}),  # E: arg-type
    ]


def fixtures(benchmark: VaultBenchmark) -> None:
    benchmark.fixture(7, [Turn(to=4), Open()], scenario=Scenario(code=4))
    benchmark.fixture(7, ["open"])  # E: list-item
    benchmark.fixture(7, [Open()], scenario=4)  # E: arg-type
    benchmark.fixture(7, [Open()], ending="won")  # E: arg-type


def parameters() -> None:
    VaultBenchmark(size="5")  # E: arg-type
    VaultBenchmark(finish="gold")  # E: arg-type
    VaultBenchmark(last_position=4)  # E: call-arg
    VaultBase()  # E: abstract


def unhandled_action_kind(action: Action) -> None:
    match action:
        case Turn():
            pass
        case _:
            assert_never(action)  # E: arg-type


class TurnsOnly(Vault):
    def step(self, action: Turn) -> Step[Observation, StepMetrics]:  # E: override
        return super().step(action)


class WrongParts(VaultBenchmark):
    def create_environment(
        self, seed: int, scenario: Scenario
    ) -> Environment[Observation, Action, StepMetrics]:
        return Plain()  # E: return-value

    def feedback_content(
        self, outcomes: Sequence[Outcome[StepMetrics]], score: float
    ) -> FeedbackContent:
        return {"opened": 1, "mean_distance": 0.0}  # E: return-value


class Wordy:
    def act(self, observation: Observation) -> str:
        return "open"


typed(Wordy())  # E: arg-type


class Plain:
    """Without type arguments, Step and Environment mean PolicyValue."""

    def reset(self) -> PolicyValue:
        return [0.0]

    def step(self, action: PolicyValue) -> Step:
        if action not in (0, 1):
            raise InvalidAction
        if action:
            return Step(observation={1, 2}, reward=0, terminated=False)  # E: arg-type
        return Step(observation=[0.0], reward=1, terminated=False, metrics={"steps": 1})

    def close(self) -> None:
        pass


plain: Environment = Plain()
