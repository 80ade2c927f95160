"""Look a value up and submit it: the smallest task for a tool-using agent."""

from collections import deque
from pathlib import Path
from typing import Final

from lookup_submit_types import Action, Observation

from evopolicygym import Program
from evopolicygym.authoring import Outcome, RewardParts, Step
from lookup_submit._generated import LookupSubmitBase, Scenario, StepMetrics

__all__ = ["LookupSubmitBenchmark", "baseline_program"]

FIXED_VALUE: Final = 4
DRAWN_VALUES: Final = 10_000
COST: Final = 0.05
DRAWN_TURNS: Final = 8


class LookupSubmitEnvironment:
    def __init__(self, value: int) -> None:
        self._value = value
        self._has_looked = False
        self._turns: deque[tuple[Action, Observation]] = deque(maxlen=DRAWN_TURNS)

    def reset(self) -> Observation:
        return "ready"

    def step(self, action: Action) -> Step[Observation, StepMetrics]:
        step = self._call(action)
        self._turns.append((action, step.observation))
        return step

    def render(self) -> str:
        """The latest calls with their answers. The value is hidden until it has been looked up."""
        value = self._value if self._has_looked else "not looked up"
        turns = (f"> {call[:60]!r}\n< {answer}" for call, answer in self._turns)
        return "\n".join([f"Value: {value}", *turns])

    def _call(self, action: Action) -> Step[Observation, StepMetrics]:
        if action == "lookup":
            self._has_looked = True
            return _answer(f"value={self._value}", RewardParts(process=0.2, cost=COST))
        if action != f"submit:{self._value}":
            error = StepMetrics(tool_error="no such call")
            return _answer(
                "invalid_action", RewardParts(safety=1, cost=COST), "invalid_action", error
            )
        if not self._has_looked:
            return _answer(
                "rejected:lookup_required", RewardParts(safety=0.5, cost=COST), "failure"
            )
        return _answer("accepted", RewardParts(task=1, cost=COST), "success")

    def close(self) -> None:
        pass


def _answer(
    text: Observation,
    reward: RewardParts,
    ending: str | None = None,
    metrics: StepMetrics | None = None,
) -> Step[Observation, StepMetrics]:
    terminated = ending is not None
    return Step(
        text, reward.total, terminated, metrics=metrics, reward_parts=reward, ending_reason=ending
    )


class LookupSubmitBenchmark(LookupSubmitBase):
    """`benchmark.yaml` has the contract."""

    def create_environment(self, seed: int, scenario: Scenario) -> LookupSubmitEnvironment:
        return LookupSubmitEnvironment(FIXED_VALUE if scenario is None else scenario)

    def horizon(self) -> int:
        return self.parameters.max_steps

    def draw_scenario(self, split: str, seed: int) -> Scenario:
        return seed % DRAWN_VALUES if self.parameters.random_value else None

    def episode_score(self, outcome: Outcome[StepMetrics]) -> float:
        return float(outcome.ending_reason == "success")


def baseline_program() -> Program:
    """A Program that looks the value up and submits it."""
    return Program.from_directory(Path(__file__).with_name("baseline"))
