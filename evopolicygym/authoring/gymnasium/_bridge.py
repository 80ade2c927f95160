"""A Gymnasium environment as a typed Environment."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Generic

import gymnasium

from codegen.runtime import Space, ValidationError, plain
from evopolicygym._episode.contract import ActionT, ObservationT
from evopolicygym._episode.episode import HORIZON_REASON
from evopolicygym._episode.faults import SpaceError
from evopolicygym._records import Step
from evopolicygym.authoring.gymnasium._to_schemas import codec_of


def make(gymnasium_id: str, options: Mapping[str, object] | None = None) -> gymnasium.Env[Any, Any]:
    """Gymnasium's time limit is left off, since the benchmark file's horizon is the only one."""
    arguments: dict[str, Any] = {"max_episode_steps": -1, "disable_env_checker": True}
    arguments.update(options or {})
    return gymnasium.make(gymnasium_id, **arguments)


class GymnasiumEnvironment(Generic[ObservationT, ActionT]):
    """One Episode of the registered environment `gymnasium_id`, reset with `seed`.

    `observe` turns Gymnasium's observation into the Benchmark's, and `act` turns the Benchmark's
    action into Gymnasium's where they differ. `options` go to `gymnasium.make`. `ending` names the
    reason of a termination, from the last observation.
    """

    def __init__(
        self,
        gymnasium_id: str,
        seed: int,
        *,
        observe: Callable[[Any], ObservationT],
        act: Callable[[ActionT], object] | None = None,
        ending: Callable[[ObservationT], str] | None = None,
        options: Mapping[str, object] | None = None,
    ) -> None:
        self.env = make(gymnasium_id, options)
        self._seed = seed
        self._observe = observe
        self._act = act
        self._ending = ending

    def reset(self) -> ObservationT:
        observation, _ = self.env.reset(seed=self._seed)
        return self._observe(observation)

    def step(self, action: ActionT) -> Step[ObservationT, None]:
        state, reward, terminated, truncated, _ = self.env.step(
            action if self._act is None else self._act(action)
        )
        observation = self._observe(state)
        if terminated:  # an end on the last step allowed is still the task's own
            reason = self._ending(observation) if self._ending else None
            return Step(observation, float(reward), True, ending_reason=reason)
        if truncated:
            return Step(observation, float(reward), False, True, ending_reason=HORIZON_REASON)
        return Step(observation, float(reward), False)

    def close(self) -> None:
        self.env.close()


class DerivedEnvironment(GymnasiumEnvironment[ObservationT, object]):
    """A GymnasiumEnvironment for the spaces that `evopolicygym new --from-gymnasium` derives.

    `observations` is the generated `OBSERVATION`. Its bounds, titles and descriptions may be
    edited; for another structure, use GymnasiumEnvironment with conversions of your own.
    """

    def __init__(
        self,
        gymnasium_id: str,
        seed: int,
        observations: Space[ObservationT],
        *,
        options: Mapping[str, object] | None = None,
    ) -> None:
        super().__init__(gymnasium_id, seed, observe=self._typed, act=self._native, options=options)
        self._structure = observations.structure
        self._decode = codec_of(self.env.observation_space).decode
        self._encode = codec_of(self.env.action_space).encode

    def _typed(self, observation: object) -> ObservationT:
        try:
            return self._structure(self._decode(observation))
        except ValidationError as error:
            raise SpaceError("observation_space", error) from None

    def _native(self, action: object) -> object:
        return self._encode(plain(action))
