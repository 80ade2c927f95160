"""The wrapper that makes an author's typed Environment a plain one that keeps its contract.

This is the per-step path. Everything it returns is checked, and is a copy that nobody else holds.
"""

from __future__ import annotations

from typing import Final, Generic

from codegen.runtime import Space, ValidationError, draft_of
from evopolicygym._episode.contract import ActionT, MetricsT, ObservationT
from evopolicygym._episode.faults import LifecycleError as LifecycleError
from evopolicygym._episode.faults import SpaceError as SpaceError
from evopolicygym._episode.faults import StepTypeError as StepTypeError
from evopolicygym._episode.rules import published
from evopolicygym._records import Step
from evopolicygym.benchmark import Environment, InvalidAction
from evopolicygym.errors import BenchmarkError
from evopolicygym.policy import PolicyValue

HORIZON_REASON: Final = "timeout"

# Each state is also the end of the sentence that refuses a call made in it.
_NEW: Final = "before reset()"
_RUNNING: Final = "after reset(); an Environment serves one Episode"
_DONE: Final = "after the Episode's last Step"
_CLOSED: Final = "after close()"

_draft_step: Final = draft_of(Step)


class GuardedEnvironment(Generic[ObservationT, ActionT, MetricsT]):
    """Checks actions, observations and metrics, keeps the horizon, and orders the calls."""

    def __init__(
        self,
        environment: Environment[ObservationT, ActionT, MetricsT],
        observation: Space[ObservationT],
        action: Space[ActionT],
        metrics: Space[MetricsT] | None,
        horizon: int,
    ) -> None:
        _require_environment(environment)
        self.unwrapped = environment
        """The author's own Environment."""
        self._observation = observation
        self._action = action
        self._metrics = metrics
        self._steps_left = horizon
        self._state = _NEW

    def reset(self) -> PolicyValue:
        if self._state is not _NEW:
            raise LifecycleError(f"reset() cannot be called {self._state}")
        self._state = _RUNNING
        observation = self.unwrapped.reset()
        try:
            return published("observation_space", self._observation, observation)
        except SpaceError:
            match observation:
                case tuple((_, dict())):
                    cause = ValidationError("", "the observation alone, with no info", observation)
                    raise SpaceError("observation_space", cause) from None
            raise

    def step(self, action: PolicyValue) -> Step:
        if self._state is not _RUNNING:
            raise LifecycleError(f"step() cannot be called {self._state}")
        try:
            typed = self._action.structure(action)
        except ValidationError as error:
            raise InvalidAction(str(error)) from None
        step = self.unwrapped.step(typed)
        if type(step) is not Step:
            raise StepTypeError(
                f"step() must return a Step, not {type(step).__name__}: "
                "write `return Step(observation, reward, terminated)`"
            )

        # Every field is checked by now, so Step's constructor need not check and copy them again.
        draft = _draft_step()
        draft.observation = published("observation_space", self._observation, step.observation)
        metrics = step.metrics
        draft.metrics = (
            None if metrics is None else published("step_metrics", self._metrics, metrics)
        )
        draft.reward = step.reward
        draft.reward_parts = step.reward_parts
        draft.terminated = step.terminated
        draft.truncated = step.truncated
        draft.ending_reason = step.ending_reason
        self._steps_left -= 1
        if step.terminated or step.truncated:
            self._state = _DONE
        elif not self._steps_left:
            self._state, draft.truncated, draft.ending_reason = _DONE, True, HORIZON_REASON
        draft.__class__ = Step
        result: Step = draft
        return result

    def close(self) -> None:
        if self._state is not _CLOSED:
            self._state = _CLOSED
            self.unwrapped.close()


def _require_environment(made: object) -> None:
    if isinstance(made, type):
        raise BenchmarkError(f"create_environment() gave the class {made.__name__}; call it")
    if missing := [name for name in ("reset", "step", "close") if not hasattr(made, name)]:
        what = "None" if made is None else f"a {type(made).__name__}"
        raise BenchmarkError(f"create_environment() gave {what}, which has no {missing[0]}()")
