"""A Benchmark as a Gymnasium environment."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import attrs
import gymnasium

from codegen.runtime import Space, show
from evopolicygym._base.packing import decode
from evopolicygym._episode.episode import Episode
from evopolicygym._episode.results import Refusal
from evopolicygym._episode.rules import Rules
from evopolicygym._episode.values import encode
from evopolicygym._records import EpisodeSpec
from evopolicygym.authoring.gymnasium._codec import UnsupportedSpaceError
from evopolicygym.authoring.gymnasium._to_spaces import action_codec, observation_codec
from evopolicygym.benchmark import Benchmark
from evopolicygym.policy import PolicyValue

_LONGEST_PLAN = 4096


class BenchmarkEnv(gymnasium.Env[Any, Any]):
    """Plays the Episodes of one split of `benchmark`, in this process.

    `reset(seed=s)` starts the plan that an evaluation with that seed plays, and each `reset()`
    goes on to its next Episode. `options={"episode": EpisodeSpec(...)}` plays that one instead.
    A step's `info` has `termination_reason` and, if the Step has parts, `reward_components`.

    A fault of the Benchmark raises EvaluationError, as in an evaluation.
    Raises UnsupportedSpaceError for a space that is prose, or that Gymnasium cannot express.
    """

    def __init__(
        self,
        benchmark: Benchmark,
        split: str = "train",
        environment_timeout_seconds: float | None = 60.0,
    ) -> None:
        spec = benchmark.spec
        self.benchmark = benchmark
        self.split = split
        self._seconds = environment_timeout_seconds
        self._rules = Rules(benchmark, timeout_seconds=environment_timeout_seconds)
        self._identity = {"benchmark_id": spec.id, "environment_digest": spec.environment_digest}
        observations = _required(self._rules.observation_space, "observation_space")
        self._actions = _required(self._rules.action_space, "action_space")
        self._observation_codec = observation_codec(observations)
        self._action_codec = action_codec(self._actions)
        self.observation_space = self._observation_codec.space
        self.action_space = self._action_codec.space
        self._plan: _Plan | None = None
        self._play: Episode | None = None
        self._latest: PolicyValue = None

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
        self._play = Episode(self._rules, episode)
        self._latest = self._play.reset()
        return self._observation_codec.encode(self._latest), dict(self._identity)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Raises ValueError for an action outside `action_space`, which is never clipped.

        An action that the Environment refuses terminates the Episode, with a last reward that
        brings the return to what the Benchmark scores a failure. While the file's `retries` last,
        it earns their penalty instead. Either way `info["detail"]` has the reason.
        """
        play = self._play
        if play is None or play.done:
            raise gymnasium.error.ResetNeeded("no Episode is running; call reset()")
        step, shown = play.step(self._read_action(action)), self._observation_codec.encode
        if isinstance(step, Refusal):
            if not step.is_final:
                retry = {"termination_reason": None, "detail": step.reason}
                return shown(self._latest), step.reward, False, False, retry
            earned = play.finish().outcome.reward
            refused = {"termination_reason": step.failure, "detail": step.reason}
            return shown(self._latest), play.score() - earned, True, False, refused
        self._latest = step.observation
        info: dict[str, Any] = {"termination_reason": step.ending_reason}
        if step.reward_parts is not None:
            info["reward_components"] = attrs.asdict(step.reward_parts)
        if play.done:
            play.finish()
        return shown(step.observation), step.reward, step.terminated, step.truncated, info

    def close(self) -> None:
        play, self._play = self._play, None
        if play is not None:
            play.close()

    def __reduce__(self) -> tuple[object, ...]:
        """A copy starts anew, as do those of Gymnasium's own environments that hold a simulator."""
        return type(self), (self.benchmark, self.split, self._seconds)

    def encode_action(self, action: PolicyValue) -> Any:
        """What to pass to `step` for an action as a Policy gives it."""
        self._actions.validate(action)
        return self._action_codec.encode(action)

    def decode_observation(self, observation: Any) -> PolicyValue:
        """An observation of this environment as a Policy sees it."""
        value: PolicyValue = decode(encode(self._observation_codec.decode(observation)))
        return value

    def _read_action(self, action: object) -> PolicyValue:
        try:
            value: PolicyValue = self._action_codec.decode(action)
        except (TypeError, ValueError, LookupError):
            raise ValueError(f"the action {show(action)} is not in {self.action_space}") from None
        # Where the branches of a `oneOf` overlap, Gymnasium's space is wider. The Episode refuses.
        if (mismatch := self._actions.check(value)) and action not in self.action_space:
            raise ValueError(f"the action is not in {self.action_space}: {mismatch.error()}")
        return value

    def _next_episode(self) -> EpisodeSpec:
        while not (self._plan and (episode := self._plan.next())):
            self._plan = _Plan(self.benchmark, self.split, int(self.np_random.integers(2**63)))
        return episode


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


def _required(space: Space[object] | None, name: str) -> Space[object]:
    if space is None:
        raise UnsupportedSpaceError(name, "this is prose; only a schema with `$schema` is a space")
    return space
