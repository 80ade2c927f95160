"""TRL's `environment_factory`: an Episode as an object whose methods are tools.

TRL knows no end of an Episode, shows a tool's exception to the model, and never closes an object.
So a call after the end is refused, a fault waits for `get_reward`, and that finishes the Episode.
"""

from __future__ import annotations

import base64
import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Final
from weakref import WeakSet

from codegen.runtime import Unchecked
from evopolicygym._dialogue import Dialogue, Shown, Tool, Unreadable
from evopolicygym.benchmark import Benchmark
from evopolicygym.episode import Episode, LifecycleError, Refusal, Rules, Sink
from evopolicygym.errors import EvaluationError
from evopolicygym.policy import PolicyValue
from evopolicygym.trainers._rewards import check_reward
from evopolicygym.trainers._tasks import Tasks
from evopolicygym.trajectory import RewardKind

_OVER: Final = "The Episode is over. Call no more tools."
_TAKEN: Final = ("reset", "get_reward")


class EnvironmentFactory:
    """Makes a Benchmark's Episodes into environments that TRL plays with tool calls.

    Give it to GRPOTrainer as `environment_factory`, with a dataset of its `rows`.

    An Episode that the model abandons has the failure return. A fault of the Benchmark raises
    EvaluationError in the trainer. `sinks` gives the Sinks of each new Episode, given its split.
    """

    def __init__(
        self,
        benchmark: Benchmark,
        *,
        reward: RewardKind = "score",
        system_prompt: str | None = None,
        sinks: Callable[[str], Iterable[Sink]] = lambda split: (),
        environment_timeout_seconds: float | None = 60.0,
    ) -> None:
        self._rules = rules = Rules(benchmark, timeout_seconds=environment_timeout_seconds)
        check_reward(reward, rules.spec)
        self._tasks, self._dialogue = Tasks(benchmark), Dialogue.of(rules.spec)
        self._reward, self._sinks, self._prompt = reward, sinks, system_prompt
        if system_prompt is None:
            self._prompt = self._dialogue.prompt(rules.spec, "tools")
        self._tools = _by_method_name(self._dialogue.tools)
        # TRL finds tools among the functions of the class, and logs the reward under its name.
        methods = dict.fromkeys(self._tools, lambda self: None)
        self._class = type(type(benchmark).__name__, (_Environment,), methods)
        self._episodes: WeakSet[Episode] = WeakSet()

    def rows(
        self, split: str = "train", *, count: int | None = None, seed: int | None = None
    ) -> list[dict[str, Unchecked]]:
        """A dataset's rows: one for each task of the split's file, or else for 1,000 Episodes."""
        system = [{"role": "system", "content": self._prompt}] if self._prompt else []
        return [
            {"prompt": [*system, {"role": "user", "content": ""}], "task": name}
            for name in self._tasks.names(split, seed, count)
        ]

    def __call__(self) -> Unchecked:
        """An object with `reset`, `get_reward` and a method for each tool, for one rollout at a time."""
        return self._class(self)

    def close(self) -> None:
        """Close the Environments that are open, as after an interruption. A fault does this."""
        for episode in list(self._episodes):
            with suppress(EvaluationError):  # the first fault matters
                episode.close()


class _Environment:
    """Any other function whose name has no leading underscore would become a tool."""

    def __init__(self, factory: EnvironmentFactory) -> None:
        self._factory = factory
        self._episode: Episode | None = None
        self._fault: Exception | None = None
        for name, tool in factory._tools.items():
            setattr(self, name, _Method(name, tool, self._act))

    def reset(self, /, task: object = None, **row: object) -> object:
        factory = self._factory
        with self._stopping():
            if self._episode:
                self._episode.close()
            split, spec = factory._tasks.named(task)
            self._episode = episode = Episode(factory._rules, spec, sinks=factory._sinks(split))
            factory._episodes.add(episode)
            return _content(self._shown(episode, episode.reset()))

    def get_reward(self) -> float:
        if not (episode := self._episode):
            raise LifecycleError("get_reward() cannot be called before reset()")
        with self._stopping():
            outcome = episode.finish().outcome
            if self._factory._reward == "return":
                return episode.score() if outcome.failure else outcome.reward
            is_minimized = episode.rules.spec.score_direction == "minimize"
            return -episode.score() if is_minimized else episode.score()

    def _act(self, tool: Tool, arguments: dict[str, object]) -> object:
        episode = self._episode
        if not episode or episode.done or self._fault:
            raise LifecycleError(_OVER)
        try:
            try:
                action = self._factory._dialogue.action_of(tool.name, arguments)
            except Unreadable as error:
                shown = Shown.refusal(episode.refuse(arguments, str(error)).reason)
            else:
                if isinstance(step := episode.step(action), Refusal):
                    shown = Shown.refusal(step.reason)
                else:
                    shown = self._shown(episode, step.observation)
            return _content(
                shown._replace(text=f"{shown.text}\n{_OVER}") if episode.done else shown
            )
        except Exception as fault:
            self._fault = fault
            return _OVER

    def _shown(self, episode: Episode, observation: PolicyValue) -> Shown:
        legal = None if episode.done else episode.legal_actions()
        return self._factory._dialogue.show(observation, legal)

    @contextmanager
    def _stopping(self) -> Iterator[None]:
        """Where an exception reaches the trainer, and so ends the whole batch."""
        try:
            fault, self._fault = self._fault, None
            if fault:
                raise fault
            yield
        except BaseException:
            self._factory.close()
            raise


class _Method(dict[str, Any]):
    """A tool's definition that can be called.

    A chat template takes a dict as it is. From a function's signature it could learn neither bounds
    nor nested objects, and the model would see other tools than in evaluations and demonstrations.
    """

    def __init__(
        self, name: str, tool: Tool, act: Callable[[Tool, dict[str, object]], object]
    ) -> None:
        super().__init__(tool._replace(name=name).definition)
        self.__name__, self._tool, self._act = name, tool, act

    def __call__(self, /, **arguments: object) -> object:
        return self._act(self._tool, arguments)


def _by_method_name(tools: Iterable[Tool]) -> dict[str, Tool]:
    """A name that TRL reserves, or would pass over, gets a prefix."""
    own = {tool.name: tool for tool in tools}
    named = {}
    for name, tool in own.items():
        while name in _TAKEN or name[0] == "_" or name in named or own.get(name, tool) is not tool:
            name = f"do_{name}"
        named[name] = tool
    return named


def _content(shown: Shown) -> object:
    if not shown.pictures:
        return shown.text
    from PIL import Image

    images = [Image.open(io.BytesIO(base64.b64decode(each.base64))) for each in shown.pictures]
    return [{"type": "text", "text": shown.text}, *({"type": "image", "image": x} for x in images)]
