"""A Gymnasium environment as a typed Environment."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Generic

import gymnasium

from evopolicygym._generated.episode import Step
from evopolicygym.authoring.contract import ActionT, ObservationT


class GymnasiumEnvironment(Generic[ObservationT, ActionT]):
    """One Episode of the registered environment `gymnasium_id`, reset with `seed`.

    `observe` turns Gymnasium's observation into the Benchmark's, and `act` turns the Benchmark's
    action into Gymnasium's where they differ. `options` go to `gymnasium.make`. Gymnasium's time
    limit is left off, since the benchmark file's horizon is the only one.
    """

    def __init__(
        self,
        gymnasium_id: str,
        seed: int,
        *,
        observe: Callable[[Any], ObservationT],
        act: Callable[[ActionT], object] | None = None,
        options: Mapping[str, object] | None = None,
    ) -> None:
        arguments: dict[str, Any] = {"max_episode_steps": -1, "disable_env_checker": True}
        self.env = gymnasium.make(gymnasium_id, **arguments | dict(options or {}))
        self._seed = seed
        self._observe = observe
        self._act = act

    def reset(self) -> ObservationT:
        observation, _ = self.env.reset(seed=self._seed)
        return self._observe(observation)

    def step(self, action: ActionT) -> Step[ObservationT, None]:
        observation, reward, terminated, truncated, _ = self.env.step(
            action if self._act is None else self._act(action)
        )
        return Step(self._observe(observation), float(reward), bool(terminated), bool(truncated))

    def close(self) -> None:
        self.env.close()
