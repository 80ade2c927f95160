"""Play a Gymnasium environment, to learn what its spaces do not say."""

from __future__ import annotations

import math
from decimal import ROUND_FLOOR, Context
from itertools import count
from time import monotonic

import numpy
from gymnasium import Env

from codegen.runtime import Unchecked
from evopolicygym.authoring.gymnasium import broken_bounds, codec_of

_DEFAULT_HORIZON = 1000
_ENOUGH_STEPS = 20_000
_ENOUGH_EPISODES = 256
_SECONDS = 10.0
# Holding an action reaches extremes that a random walk seldom does.
_STEPS_TO_HOLD = (1, math.inf, 20)


class Probe:
    """Seeded, so only a simulator too slow for the time allowed can give another result."""

    def __init__(self, env: Env[Unchecked, Unchecked], time_limit: int | None) -> None:
        self._env = env
        self._time_limit = time_limit
        self._own_limit = 0
        self._worst_running = self._worst_final = 0.0
        self._has_whole_costs = True
        self.steps = 0
        self.unbounded: set[str] = set()
        """The parts of the observation that left their declared bounds."""
        self.samples: list[Unchecked] = []
        """The first and the last observation of each Episode, as PolicyValues."""
        env.action_space.seed(0)
        deadline = monotonic() + _SECONDS
        for episode in range(_ENOUGH_EPISODES):
            self._play(episode, deadline)
            if self.steps >= _ENOUGH_STEPS or monotonic() > deadline:
                break

    @property
    def has_horizon(self) -> bool:
        return bool(self._time_limit or self._own_limit)

    @property
    def horizon(self) -> int:
        return self._time_limit or self._own_limit or _DEFAULT_HORIZON

    @property
    def failure_return(self) -> float:
        """The worst step seen, at every step, and then the worst ending.

        Costs that are not whole numbers come from a range whose end was not seen, and are doubled.
        """
        bound = self._worst_running * (self.horizon - 1)
        bound += min(self._worst_final, self._worst_running)
        if not self._has_whole_costs:
            bound = float(Context(prec=2, rounding=ROUND_FLOOR).create_decimal(2 * bound))
        return int(bound) if bound.is_integer() else bound

    def _play(self, episode: int, deadline: float) -> None:
        env = self._env
        decode = codec_of(env.observation_space).decode
        hold = _STEPS_TO_HOLD[episode % len(_STEPS_TO_HOLD)]
        observation, _ = env.reset(seed=episode)
        self.samples.append(decode(observation))
        self._note_observation(observation)
        # MiniGrid keeps its own limit, and BabyAI sets it anew for each mission.
        own_limit = getattr(env.unwrapped, "max_steps", None)
        if isinstance(own_limit, int | numpy.integer):
            self._own_limit = max(self._own_limit, int(own_limit))
        for step in count():
            if step % hold == 0:
                action = env.action_space.sample()
            observation, reward, terminated, truncated, _ = env.step(action)
            self.steps += 1
            self._note_observation(observation)
            self._note_reward(float(reward), terminated)
            is_spent = self.steps >= _ENOUGH_STEPS or monotonic() > deadline
            if terminated or truncated or step + 1 >= self.horizon or is_spent:
                break
        self.samples.append(decode(observation))

    def _note_observation(self, observation: object) -> None:
        space = self._env.observation_space
        self.unbounded.update(broken_bounds(space, observation, "observation_space"))

    def _note_reward(self, reward: float, is_final: bool) -> None:
        if not math.isfinite(reward):
            raise ValueError(f"a reward must be finite, not {reward}")
        if reward < 0 and not reward.is_integer():
            self._has_whole_costs = False
        if is_final:
            self._worst_final = min(self._worst_final, reward)
        else:
            self._worst_running = min(self._worst_running, reward)
