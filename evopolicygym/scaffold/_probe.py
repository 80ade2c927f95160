"""Play a Gymnasium environment, to learn what its spaces do not say."""

from __future__ import annotations

import math
from collections.abc import Mapping
from decimal import ROUND_FLOOR, Context
from itertools import count
from time import monotonic

import numpy
from gymnasium import Env, spaces

from codegen.runtime import Unchecked
from evopolicygym.authoring.gymnasium import broken_bounds, codec_of
from evopolicygym.errors import BenchmarkError
from evopolicygym.policy import copy_policy_value
from evopolicygym.scaffold._time_limits import stated_limit

MASK = "action_mask"

_DEFAULT_HORIZON = 1000
_LONGEST_SEARCH = 50_000  # for a limit that the environment keeps and does not state
_ENOUGH_STEPS = 20_000
_ENOUGH_EPISODES = 256
_SECONDS = 10.0
_TRIES = 32
# Holding an action reaches extremes that a random walk seldom does.
_STEPS_TO_HOLD = (1, math.inf, 20)


class Probe:
    """Seeded, so only a simulator too slow for the time allowed can give another result."""

    def __init__(self, env: Env[Unchecked, Unchecked], time_limit: int | None) -> None:
        self._env: Unchecked = env
        self._decode = codec_of(env.observation_space).decode
        self._time_limit = time_limit
        self._stated_limit = 0
        self._truncations: set[int] = set()
        self._longest_ended = 0
        self._worst_running = self._worst_final = 0.0
        self._has_whole_costs = True
        self.steps = 0
        self.longest = 0
        """The most steps that one Episode was played for."""
        self.unbounded: set[str] = set()
        """The parts of the observation that left their declared bounds."""
        self.samples: list[Unchecked] = []
        """The first and the last observation of each Episode, as PolicyValues."""
        self.info_keys: dict[str, None] = {}
        self.has_mask = isinstance(env.action_space, spaces.Discrete)
        """Whether every `info` had a flag for each action, and allowed one while it ran."""
        env.action_space.seed(0)
        self._counted, self._deadline = 0, monotonic() + _SECONDS
        for episode in range(_ENOUGH_EPISODES):
            self._play(episode)
            if self._is_spent():
                break

    @property
    def known_limit(self) -> int | None:
        """The environment's time limit: as registered, as it states it, or as it was seen."""
        if self._time_limit:
            return self._time_limit
        if self._stated_limit + 1 >= self.longest and self._stated_limit:
            return max(self._stated_limit, self.longest)  # a clock of floats may run one over
        # Truncations at several lengths have another cause, such as leaving the road.
        return self.longest if self._truncations == {self.longest} else None

    @property
    def horizon(self) -> int:
        """Without a known limit, one that is well past every Episode that was seen to end."""
        return self.known_limit or max(_DEFAULT_HORIZON, 2 * self._longest_ended)

    @property
    def failure_return(self) -> float:
        """The worst step seen, at every step, and then the worst ending.

        Costs that are not whole numbers come from a range whose end was not seen, and are doubled.
        """
        bound = self._worst_running * (self.horizon - 1)
        bound += min(self._worst_final, self._worst_running)
        if not self._has_whole_costs and math.isfinite(bound):
            bound = float(Context(prec=2, rounding=ROUND_FLOOR).create_decimal(2 * bound))
        return int(bound) if bound.is_integer() and abs(bound) < 2**53 else bound

    def try_masked_actions(self) -> bool:
        """Whether the environment takes actions that its mask rules out, and raises for none."""
        env = self._env
        for episode in range(_TRIES):
            mask = _flags(env.reset(seed=episode)[1])
            for _ in range(min(self.horizon, _TRIES)):
                action = env.action_space.sample(mask if mask.all() else 1 - mask)
                try:
                    _, reward, terminated, truncated, info = env.step(action)
                except Exception:
                    return False
                self._note_reward(float(reward), terminated)
                if terminated or truncated or monotonic() > self._deadline + _SECONDS:
                    break
                mask = _flags(info)
        return True

    def try_huge_actions(self) -> str | None:
        """What goes wrong at the largest numbers that an unbounded action space allows."""
        env, worst = self._env, (self._worst_running, self._worst_final)
        if _is_bounded(env.action_space):
            return None
        try:
            with numpy.errstate(all="ignore"):
                for episode in range(_TRIES):
                    env.reset(seed=episode)
                    action = _cornered(
                        env.action_space, env.action_space.sample(), if_bounded=False
                    )
                    for _ in range(min(self.horizon, _TRIES)):
                        observation, reward, terminated, truncated, info = env.step(action)
                        self._require_finite(observation)
                        self._note(observation, info, is_over=True)
                        self._note_reward(float(reward), terminated)
                        if terminated or truncated or monotonic() > self._deadline + _SECONDS:
                            break
            if not math.isfinite(self.failure_return * 2.0**20):
                raise OverflowError("its costs add up to more than a float can hold")
        except Exception as error:
            self._worst_running, self._worst_final = worst
            return str(error).partition(";")[0] or type(error).__name__
        return None

    def _is_spent(self) -> bool:
        return self._counted >= _ENOUGH_STEPS or monotonic() > self._deadline

    def _play(self, episode: int) -> None:
        env = self._env
        hold = _STEPS_TO_HOLD[episode % len(_STEPS_TO_HOLD)]
        observation, info = env.reset(seed=episode)
        self._note(observation, info, is_over=False)
        self.samples.append(self._decode(observation))
        # BabyAI sets its limit anew for each mission.
        self._stated_limit = max(self._stated_limit, stated_limit(env))
        # One Episode may go on and on, to see whether the environment ends it.
        is_search = self.longest <= _DEFAULT_HORIZON and not self.known_limit
        most = _LONGEST_SEARCH if is_search else self.horizon + (not self._time_limit)
        action = None
        for step in count(1):
            if self.has_mask:
                if (step - 1) % hold == 0 or not _flags(info)[action - env.action_space.start]:
                    action = env.action_space.sample(_flags(info))
            elif (step - 1) % hold == 0:
                action = env.action_space.sample()
                if episode % 2:
                    action = _cornered(env.action_space, action, if_bounded=True)
            observation, reward, terminated, truncated, info = env.step(action)
            self.steps += 1
            self._counted += step <= _DEFAULT_HORIZON or not is_search
            self._note(observation, info, is_over=terminated or truncated)
            self._note_reward(float(reward), terminated)
            if terminated or truncated or step >= most or self._is_spent():
                break
        self.longest = max(self.longest, step)
        if terminated or truncated:
            self._longest_ended = max(self._longest_ended, step)
        if truncated and not terminated:
            self._truncations.add(step)
        self.samples.append(self._decode(observation))

    def _note(self, observation: object, info: Mapping[str, Unchecked], *, is_over: bool) -> None:
        space = self._env.observation_space
        self.unbounded.update(broken_bounds(space, observation, "observation_space"))
        if self.steps < _ENOUGH_STEPS:
            self._require_finite(observation)
        self.info_keys |= dict.fromkeys(map(str, info))
        if self.has_mask:
            flags = numpy.asarray(info.get(MASK, ()))
            fits = flags.shape == (self._env.action_space.n,) and numpy.isin(flags, (0, 1)).all()
            self.has_mask = bool(fits and (is_over or flags.any()))

    def _require_finite(self, observation: object) -> None:
        try:
            copy_policy_value(self._decode(observation))
        except ValueError as error:
            if "finite" not in str(error):
                raise
            raise BenchmarkError(
                f"an observation is infinite or NaN ({error}), which no Policy can be sent; "
                "register the environment with a wrapper that replaces such numbers"
            ) from None

    def _note_reward(self, reward: float, is_final: bool) -> None:
        if not math.isfinite(reward):
            raise BenchmarkError(f"the environment gave a reward of {reward}, which is no score")
        if reward < 0 and not reward.is_integer():
            self._has_whole_costs = False
        if is_final:
            self._worst_final = min(self._worst_final, reward)
        else:
            self._worst_running = min(self._worst_running, reward)


def _flags(info: Mapping[str, Unchecked]) -> Unchecked:
    return numpy.asarray(info[MASK], numpy.int8)


def _cornered(space: Unchecked, action: Unchecked, *, if_bounded: bool) -> Unchecked:
    """The nearest corner of each Box. Costs are greatest there, where its samples never fall."""
    if isinstance(space, spaces.Dict):
        return {k: _cornered(part, action[k], if_bounded=if_bounded) for k, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(_cornered(*p, if_bounded=if_bounded) for p in zip(space, action, strict=True))
    if not isinstance(space, spaces.Box) or (if_bounded and not space.is_bounded()):
        return action
    low, high = numpy.nan_to_num(space.low), numpy.nan_to_num(space.high)
    return numpy.where(action < low / 2 + high / 2, low, high)


def _is_bounded(space: Unchecked) -> bool:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        return all(map(_is_bounded, space.values() if isinstance(space, spaces.Dict) else space))
    return not isinstance(space, spaces.Box) or bool(space.is_bounded())
