"""A Gymnasium environment as a typed Environment."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Generic

from codegen.runtime import Space, ValidationError, plain
from evopolicygym._episode.contract import ActionT, ObservationT
from evopolicygym._episode.episode import HORIZON_REASON
from evopolicygym._episode.faults import SpaceError
from evopolicygym._records import Step
from evopolicygym.authoring.gymnasium._to_schemas import codec_of
from evopolicygym.authoring.gymnasium._twin import Twin, make, make_drawable, render_mode_of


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
        self._recipe = gymnasium_id, options
        self._actions: list[object] = []
        self._twin: Twin | None = None
        self._seed = seed
        self._observe = observe
        self._act = act
        self._ending = ending

    def reset(self) -> ObservationT:
        observation, _ = self.env.reset(seed=self._seed)
        return self._observe(observation)

    def step(self, action: ActionT) -> Step[ObservationT, None]:
        native = action if self._act is None else self._act(action)
        state, reward, terminated, truncated, _ = self.env.step(native)
        self._actions.append(native)
        observation = self._observe(state)
        if terminated:  # an end on the last step allowed is still the task's own
            reason = self._ending(observation) if self._ending else None
            return Step(observation, float(reward), True, ending_reason=reason)
        if truncated:
            return Step(observation, float(reward), False, True, ending_reason=HORIZON_REASON)
        return Step(observation, float(reward), False)

    def render(self) -> object:
        """The simulator's own picture or text, if it can draw without a display."""
        if self._twin is None and (mode := render_mode_of(self.env)):
            self._twin = Twin(make_drawable(*self._recipe, mode), self._seed)
        return self._twin and self._twin.render(self._actions)

    def close(self) -> None:
        self.env.close()
        if self._twin:
            self._twin.env.close()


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
