"""A Benchmark as a Gymnasium environment."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import attrs
import gymnasium

from codegen.runtime import Space, Unchecked, show
from evopolicygym._episode._guard import HORIZON_REASON, SpaceError
from evopolicygym._episode.spaces import enforced_space
from evopolicygym._records import EpisodeRecord, EpisodeSpec
from evopolicygym.authoring.gymnasium._codec import UnsupportedSpaceError
from evopolicygym.benchmark import Benchmark, Environment, InvalidAction
from evopolicygym.policy import PolicyValue

_LONGEST_PLAN = 4096


class BenchmarkEnv(gymnasium.Env[Any, Any]):
    """Plays the Episodes of one split of `benchmark`, in this process.

    `reset(seed=s)` starts the plan that an evaluation with that seed plays, and each `reset()`
    goes on to its next Episode. `options={"episode": EpisodeSpec(...)}` plays that one instead.
    A step's `info` has `termination_reason` and, if the Step has parts, `reward_components`.

    Raises UnsupportedSpaceError for a space that is prose, or that Gymnasium cannot express.
    """

    def __init__(self, benchmark: Benchmark, split: str = "train") -> None:
        from evopolicygym.authoring.gymnasium import _to_spaces

        spec = benchmark.spec
        self.benchmark = benchmark
        self.split = split
        self._horizon = spec.max_episode_steps
        self._identity = {"benchmark_id": spec.id, "environment_digest": spec.environment_digest}
        self._observations = _compiled(spec.observation_space, "observation_space")
        self._actions = _compiled(spec.action_space, "action_space")
        self._observation_codec = _to_spaces.observation_codec(self._observations.schema)
        self._action_codec = _to_spaces.action_codec(self._actions.schema)
        self.observation_space = self._observation_codec.space
        self.action_space = self._action_codec.space
        self._plan: _Plan | None = None
        self._play: _Play | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        if unknown := set(options or ()) - {"episode"}:
            raise ValueError(f"the only option is 'episode', not {unknown.pop()!r}")
        super().reset(seed=seed)
        self.close()
        if seed is not None:
            self._plan = _Plan(self.benchmark, self.split, seed)
        episode = (options or {}).get("episode") or self._next_episode()
        play = self._play = _Play(episode, self.benchmark.make_environment(episode))
        play.first = play.latest = play.environment.reset()
        return self._observe(play.first), dict(self._identity)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Raises ValueError for an action outside `action_space`, which is never clipped.

        An action that the Environment refuses terminates the Episode, with a last reward that
        brings the return to what the Benchmark scores a failure.
        """
        play = self._play
        if play is None:
            raise gymnasium.error.ResetNeeded("no Episode is running; call reset()")
        try:
            step = play.environment.step(self._read_action(action))
        except InvalidAction as refusal:
            self.close()
            record = EpisodeRecord(play.episode, 0, play.first, (), "invalid_action")
            reward = self.benchmark.feedback((record,)).score - play.reward
            refused = {"termination_reason": "invalid_action", "detail": str(refusal)}
            return self._observe(play.latest), reward, True, False, refused
        play.latest = step.observation
        play.reward += step.reward
        play.steps += 1
        truncated, reason = step.truncated, step.ending_reason
        if play.steps >= self._horizon and not step.done:
            truncated, reason = True, HORIZON_REASON
        info: dict[str, Any] = {"termination_reason": reason}
        if step.reward_parts is not None:
            info["reward_components"] = attrs.asdict(step.reward_parts)
        if step.terminated or truncated:
            self.close()
        return self._observe(step.observation), step.reward, step.terminated, truncated, info

    def close(self) -> None:
        play, self._play = self._play, None
        if play is not None:
            play.environment.close()

    def __reduce__(self) -> tuple[object, ...]:
        """A copy starts anew, as do those of Gymnasium's own environments that hold a simulator."""
        return type(self), (self.benchmark, self.split)

    def encode_action(self, action: PolicyValue) -> Any:
        """What to pass to `step` for an action as a Policy gives it."""
        self._actions.validate(action)
        return self._action_codec.encode(action)

    def decode_observation(self, observation: Any) -> PolicyValue:
        """An observation of this environment as a Policy sees it."""
        value: PolicyValue = self._observation_codec.decode(observation)
        return value

    def _observe(self, observation: PolicyValue) -> Unchecked:
        if mismatch := self._observations.check(observation):
            raise SpaceError("observation_space", mismatch.error())
        return self._observation_codec.encode(observation)

    def _read_action(self, action: object) -> PolicyValue:
        try:
            value: PolicyValue = self._action_codec.decode(action)
        except (TypeError, ValueError, LookupError):
            raise ValueError(f"the action {show(action)} is not in {self.action_space}") from None
        if mismatch := self._actions.check(value):
            if action in self.action_space:  # as where the branches of a `oneOf` overlap
                raise InvalidAction(str(mismatch.error()))
            raise ValueError(f"the action is not in {self.action_space}: {mismatch.error()}")
        return value

    def _next_episode(self) -> EpisodeSpec:
        while not (self._plan and (episode := self._plan.next())):
            self._plan = _Plan(self.benchmark, self.split, int(self.np_random.integers(2**63)))
        return episode


@attrs.define
class _Play:
    episode: EpisodeSpec
    environment: Environment
    first: PolicyValue = None
    latest: PolicyValue = None
    reward: float = 0.0
    steps: int = 0


class _Plan:
    """Grows by doubling, since a Benchmark plans only from the first Episode on."""

    def __init__(self, benchmark: Benchmark, split: str, seed: int) -> None:
        self._benchmark, self._split, self._seed = benchmark, split, seed
        self._episodes = self._first(1)
        self._played = 0

    def next(self) -> EpisodeSpec | None:
        if self._played == len(self._episodes) < _LONGEST_PLAN:
            for count in (2 * self._played, self._played + 1):
                with suppress(ValueError):  # the split has fewer Episodes
                    self._episodes = self._first(count)
                    break
        self._played += 1
        return self._episodes[self._played - 1] if self._played <= len(self._episodes) else None

    def _first(self, count: int) -> Sequence[EpisodeSpec]:
        episodes = self._benchmark.episodes(self._split, seed=self._seed, count=count)
        if not episodes:
            raise ValueError(f"the split {self._split!r} has no Episodes")
        return episodes


def _compiled(description: PolicyValue, name: str) -> Space[object]:
    space = enforced_space(description)
    if space is None:
        raise UnsupportedSpaceError(name, "this is prose; only a schema with `$schema` is a space")
    return space
