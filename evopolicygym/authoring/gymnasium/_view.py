"""A Benchmark as a Gymnasium environment."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Literal

import attrs
import gymnasium
import numpy
from gymnasium.spaces import Discrete, MultiDiscrete
from numpy.typing import NDArray

from codegen import compile_space
from evopolicygym._base.packing import decode
from evopolicygym._episode.drawing import Drawing
from evopolicygym._episode.episode import Episode
from evopolicygym._episode.results import EpisodeResult, Refusal
from evopolicygym._episode.rules import Rules
from evopolicygym._episode.values import encode
from evopolicygym._records import EpisodeSpec
from evopolicygym.authoring._schema_benchmark import SchemaBenchmark
from evopolicygym.benchmark import Benchmark
from evopolicygym.catalog import load_benchmark
from evopolicygym.encoding import Codec, Encoding
from evopolicygym.policy import PolicyValue, TensorValue

_LONGEST_PLAN = 4096


class BenchmarkEnv(gymnasium.Env[Any, Any]):
    """Plays the Episodes of one split of `benchmark`, in this process.

    `benchmark` is a Benchmark, or the name of one with its `parameters`. `render_mode` is
    `rgb_array` for one that draws pictures, and `ansi` for text. `keep_text` and `codecs`
    are the Encoding's.

    `reset(seed=s)` starts the plan that an evaluation with that seed plays, and each `reset()`
    goes on to its next Episode. `options={"episode": EpisodeSpec(...)}` plays that one instead.
    A step's `info` has `termination_reason` and, if the Step has parts, `reward_components`.

    A fault of the Benchmark raises EvaluationError, as in an evaluation.
    Raises UnsupportedSpaceError for a space that is prose, or that Gymnasium cannot express.
    """

    metadata: dict[str, Any] = {"render_modes": ["rgb_array", "ansi"], "render_fps": 30}  # noqa: RUF012

    def __init__(
        self,
        benchmark: Benchmark | str,
        split: str = "train",
        environment_timeout_seconds: float | None = 60.0,
        *,
        parameters: Mapping[str, object] | None = None,
        render_mode: Literal["rgb_array", "ansi"] | None = None,
        keep_text: bool = False,
        codecs: Mapping[str, Codec] | None = None,
    ) -> None:
        if isinstance(benchmark, str):
            benchmark = load_benchmark(benchmark, parameters)
        elif parameters:
            raise ValueError("parameters go with a Benchmark's name; this one is built already")
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise ValueError(
                f"render_mode must be 'rgb_array', 'ansi' or None, not {render_mode!r}"
            )
        # An Environment draws in one way at most, so no other mode is offered.
        self.metadata = self.metadata | {"render_modes": [render_mode] if render_mode else []}
        self.render_mode = render_mode
        self._options = {"keep_text": keep_text, "codecs": codecs}
        spec = benchmark.spec
        self.benchmark = benchmark
        self.split = split
        self._seconds = environment_timeout_seconds
        self._rules = Rules(benchmark, timeout_seconds=environment_timeout_seconds)
        self._identity = {"benchmark_id": spec.id, "environment_digest": spec.environment_digest}
        self.encoding = Encoding(spec, keep_text=keep_text, codecs=codecs)
        """What a Policy gets from `Encoding(context)`."""
        self._actions = self._rules.action_space or compile_space({})
        self.observation_space = self.encoding.observation_space
        self.action_space = self.encoding.action_space
        self._last_drawing: Drawing | None = None
        self._plan: _Plan | None = None
        self._play: Episode | None = None
        self._latest: PolicyValue = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start the next Episode of the split, or the EpisodeSpec in `options["episode"]`.

        A `seed` starts the sequence of Episodes again, from the first one for that seed.
        """
        if unknown := set(options or ()) - {"episode"}:
            raise ValueError(f"the only option is 'episode', not {unknown.pop()!r}")
        super().reset(seed=seed)
        self.close()
        if seed is not None:
            self._plan = _Plan(self.benchmark, self.split, seed)
        episode = (options or {}).get("episode") or self._next_episode()
        self._play = Episode(self._rules, episode)
        self._latest = self._play.reset()
        return self.encoding.encode_observation(self._latest), self._identity | self._mask_info()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Raises ValueError for an action outside `action_space`, which is never clipped.

        An action that the Environment refuses terminates the Episode, with a last reward that
        brings the return to what the Benchmark scores a failure. While the file's `retries` last,
        it earns their penalty instead. Either way `info["detail"]` has the reason.
        """
        play = self._play
        if play is None or play.done:
            raise gymnasium.error.ResetNeeded("no Episode is running; call reset()")
        step, shown = play.step(self.decode_action(action)), self.encoding.encode_observation
        if isinstance(step, Refusal):
            if not step.is_final:
                retry = {"termination_reason": None, "detail": step.reason}
                return shown(self._latest), step.reward, False, False, retry | self._mask_info()
            earned = self._finish(play).outcome.reward
            refused = {"termination_reason": step.failure, "detail": step.reason}
            return shown(self._latest), play.score() - earned, True, False, refused
        self._latest = step.observation
        info: dict[str, Any] = {"termination_reason": step.ending_reason} | self._mask_info()
        if step.reward_parts is not None:
            info["reward_components"] = attrs.asdict(step.reward_parts)
        if play.done:
            self._finish(play)
        return shown(step.observation), step.reward, step.terminated, step.truncated, info

    def action_masks(self) -> NDArray[numpy.bool_]:
        """Which actions are legal now, by the file's `action_mask`; without one, all of them."""
        if self._play is None:
            raise gymnasium.error.ResetNeeded("no Episode is running; call reset()")
        return self.encoding.action_masks(self._latest)

    def render(self) -> Any:
        """The Environment's own drawing. Raises RuntimeError if it has none of the mode's kind."""
        if self.render_mode is None:
            return None
        if (play := self._play) is None:
            raise gymnasium.error.ResetNeeded("no Episode is running; call reset()")
        match self.render_mode, self._last_drawing if play.done else play.draw():
            case "rgb_array", TensorValue() as picture:
                return picture.to_numpy()
            case "ansi", str(text):
                return text
            case _, None:
                raise RuntimeError(play.drawing_problem or "this Benchmark does not draw itself")
        other = "ansi" if self.render_mode == "rgb_array" else "rgb_array"
        raise RuntimeError(f"this Benchmark draws itself for render_mode={other!r}")

    def close(self) -> None:
        """Close the Episode that is running, if there is one."""
        play, self._play = self._play, None
        if play is not None:
            play.close()

    def __reduce__(self) -> tuple[object, ...]:
        """A copy starts anew, as do those of Gymnasium's own environments that hold a simulator."""
        options: dict[str, Any] = {"render_mode": self.render_mode, **self._options}
        return partial(type(self), **options), (self.benchmark, self.split, self._seconds)

    def encode_action(self, action: PolicyValue) -> Any:
        """What to pass to `step` for an action as a Policy gives it."""
        self._actions.validate(action)
        return self.encoding.encode_action(action)

    def decode_observation(self, observation: Any) -> PolicyValue:
        """An observation of this environment as a Policy sees it."""
        value: PolicyValue = decode(encode(self.encoding.decode_observation(observation)))
        return value

    def encode_observation(self, observation: PolicyValue) -> Any:
        """An observation as a Policy sees it, as this environment gives it."""
        return self.encoding.encode_observation(observation)

    def decode_action(self, action: Any) -> PolicyValue:
        """An action for `step`, as a Policy gives it. Raises ValueError as `step` does."""
        value = self.encoding.decode_action(action)
        # Where the branches of a `oneOf` overlap, Gymnasium's space is wider. The Episode refuses.
        if (mismatch := self._actions.check(value)) and action not in self.action_space:
            raise ValueError(f"the action is not in {self.action_space}: {mismatch.error()}")
        return value

    def _mask_info(self) -> dict[str, Any]:
        """In the form that Gymnasium's `sample(mask)` takes."""
        has_places = isinstance(self.action_space, Discrete | MultiDiscrete)  # JSON text has none
        is_declared = has_places and self._rules.action_mask is not None
        return {"action_mask": self.action_masks().astype(numpy.int8)} if is_declared else {}

    def _finish(self, play: Episode) -> EpisodeResult:
        self._last_drawing = play.draw() if self.render_mode else None  # while it is still open
        return play.finish()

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
        tasks = benchmark.task_count(split) if isinstance(benchmark, SchemaBenchmark) else None
        self._longest = tasks or _LONGEST_PLAN

    def next(self) -> EpisodeSpec | None:
        if self._played == len(self._episodes) < self._longest:
            for count in (min(2 * self._played, self._longest), self._played + 1):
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


gymnasium.register("evopolicygym/Benchmark-v0", f"{__name__}:{BenchmarkEnv.__name__}")
