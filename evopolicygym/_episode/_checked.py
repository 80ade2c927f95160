"""Give a hand-written Environment the guarantees that a generated Benchmark's has already."""

from __future__ import annotations

from codegen.runtime import Space, ValidationError
from evopolicygym._episode._guard import SpaceError, StepTypeError
from evopolicygym._records import Step
from evopolicygym.benchmark import Environment, InvalidAction
from evopolicygym.policy import PolicyValue, copy_policy_value


class CheckedEnvironment:
    """What it returns is valid, and it leaves the action that it is given untouched.

    A space is None where the Benchmark describes it in prose.
    """

    def __init__(
        self,
        environment: Environment,
        observations: Space[object] | None,
        actions: Space[object] | None,
    ) -> None:
        self._environment = environment
        self._observations = observations
        self._actions = actions

    def reset(self) -> PolicyValue:
        observation = copy_policy_value(self._environment.reset())
        if self._observations:
            _check_observation(self._observations, observation)
        return observation

    def step(self, action: PolicyValue) -> Step:
        if self._actions:
            try:
                self._actions.validate(action)
            except ValidationError as error:
                raise InvalidAction(str(error)) from None
        step = self._environment.step(copy_policy_value(action))
        if type(step) is not Step:
            raise StepTypeError(f"step() must return a Step, not {type(step).__name__}")
        if self._observations:
            _check_observation(self._observations, step.observation)
        return step

    def close(self) -> None:
        self._environment.close()


def _check_observation(space: Space[object], observation: PolicyValue) -> None:
    try:
        space.validate(observation)
    except ValidationError as error:
        raise SpaceError("observation_space", error) from None
