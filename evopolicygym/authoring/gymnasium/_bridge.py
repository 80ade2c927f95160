"""A Gymnasium environment as a typed Environment."""

from __future__ import annotations

from collections.abc import Callable, Container, Mapping
from inspect import signature, unwrap
from math import isfinite
from types import FunctionType, MethodType
from typing import Any, Final, Generic, Protocol, TypeAlias

from typing_extensions import TypeVar

from codegen.runtime import Space, Unchecked, ValidationError, plain
from codegen.runtime.records import unchecked
from evopolicygym._episode.contract import ActionT, ObservationT
from evopolicygym._episode.episode import HORIZON_REASON
from evopolicygym._episode.faults import SpaceError
from evopolicygym._records import Step
from evopolicygym.authoring.gymnasium._spare import Spare
from evopolicygym.authoring.gymnasium._to_schemas import codec_of
from evopolicygym.authoring.gymnasium._twin import Twin, draw, make, make_drawable, render_mode_of

Info: TypeAlias = Mapping[str, Any]
"""What Gymnasium's `reset` and `step` give last."""

_MetricsT = TypeVar("_MetricsT", default=None)
_FromT = TypeVar("_FromT", contravariant=True)
_ToT = TypeVar("_ToT", covariant=True)
_unchecked_step: Final = unchecked(Step)


class WithInfo(Protocol[_FromT, _ToT]):
    """A conversion that has a parameter named `info`."""

    def __call__(self, value: _FromT, /, info: Info) -> _ToT: ...


def with_info(convert: Unchecked) -> Callable[[Unchecked, Info], Unchecked]:
    if "info" in _parameters(convert):
        return lambda value, info: convert(value, info=info)
    return lambda value, info: convert(value)


def _parameters(convert: Unchecked) -> Container[str]:
    # This is asked for each Episode, and `signature` takes as long as a few steps.
    if isinstance(function := unwrap(convert), FunctionType | MethodType):
        code = function.__code__
        return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    try:
        return signature(convert).parameters
    except ValueError:  # a built-in class, such as int
        return ()


class GymnasiumEnvironment(Generic[ObservationT, ActionT, _MetricsT]):
    """One Episode of the registered environment `gymnasium_id`, reset with `seed`.

    `observe` turns Gymnasium's observation into the Benchmark's, and `act` turns the Benchmark's
    action into Gymnasium's where they differ. `ending` names the reason of a termination, from the
    last observation. Either of `observe` and `ending` gets Gymnasium's `info` too, if it has a
    parameter of that name. `metrics` makes a Step's metrics from `info`. `options` go to
    `gymnasium.make`.
    """

    _is_fresh = False
    """Whether each observation is a new plain value, which a Step need not copy."""

    def __init__(
        self,
        gymnasium_id: str,
        seed: int,
        *,
        observe: Callable[[Any], ObservationT] | WithInfo[Any, ObservationT],
        act: Callable[[ActionT], object] | None = None,
        ending: Callable[[ObservationT], str | None]
        | WithInfo[ObservationT, str | None]
        | None = None,
        metrics: Callable[[Info], _MetricsT] | None = None,
        options: Mapping[str, object] | None = None,
        _spare: Spare | None = None,
    ) -> None:
        self.env = self._made = (_spare and _spare.take()) or make(gymnasium_id, options)
        self._spare = _spare
        self._is_closed = False
        self._recipe = gymnasium_id, options
        self._seed = seed
        self._observe = with_info(observe)
        self._act = act
        self._ending = ending and with_info(ending)
        self._metrics = metrics
        self._actions: list[object] = []
        self._twin: Twin | None = None
        self._is_drawable = False

    def reset(self) -> ObservationT:
        """Reset the simulator with the Episode's seed, and give the first observation."""
        observation: ObservationT = self._observe(*self.env.reset(seed=self._seed))
        return observation

    def step(self, action: ActionT) -> Step[ObservationT, _MetricsT]:
        """Give the action to the simulator, and turn its answer into a Step."""
        native = action if self._act is None else self._act(action)
        state, given_reward, terminated, truncated, info = self.env.step(native)
        self._actions.append(native)
        observation, reward = self._observe(state, info), float(given_reward)
        metrics: Unchecked = self._metrics and self._metrics(info)
        if terminated:  # an end on the last step allowed is still the task's own
            reason = self._ending(observation, info) if self._ending else None
            ending: Unchecked = (True, False, metrics, None, reason)
        else:
            ending = (False, bool(truncated), metrics, None, HORIZON_REASON if truncated else None)
        if self._is_fresh and not terminated and isfinite(reward):
            step: Step[ObservationT, _MetricsT] = _unchecked_step(observation, reward, *ending)
            return step
        return Step(observation, reward, *ending)

    def render(self) -> object:
        """The simulator's own picture or text, if it can draw without a display."""
        if self._is_drawable:
            return draw(self.env)
        if self._twin is None and (mode := render_mode_of(self.env)):
            self._twin = Twin(make_drawable(*self._recipe, mode), self._seed)
        return self._twin and self._twin.render(self._actions)

    def draw_in_place(self) -> None:
        """Before `reset`, and for an Episode that is not scored: do without a twin."""
        if mode := render_mode_of(self.env):
            drawable = make_drawable(*self._recipe, mode)
            self.env.close()
            self.env, self._is_drawable = drawable, True

    def close(self) -> None:
        """Close the simulator, or keep it for another Episode if it may be reused."""
        if self._is_closed:  # by now another Episode may have the simulator
            return
        self._is_closed = True
        if self._spare and self.env is self._made:
            self._spare.keep(self.env)
        else:
            self.env.close()
        if self._twin:
            self._twin.env.close()


class DerivedEnvironment(GymnasiumEnvironment[ObservationT, object]):
    """A GymnasiumEnvironment for the spaces that `schema_of` gives.

    `observations` is the generated `OBSERVATION`. Its bounds, titles and descriptions may be
    edited; for another structure, name the simulator under `gymnasium` in the benchmark file.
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
