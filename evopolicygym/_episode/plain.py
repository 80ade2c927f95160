"""An Episode behind the Environment protocol: what `SchemaBenchmark.make_environment` gives."""

from __future__ import annotations

from evopolicygym._episode.episode import Episode
from evopolicygym._episode.results import Refusal
from evopolicygym._episode.rules import FileBenchmark, Rules
from evopolicygym._records import EpisodeSpec, Step
from evopolicygym.benchmark import Benchmark, InvalidAction
from evopolicygym.errors import EvaluationError
from evopolicygym.policy import PolicyValue


def plain_rules(benchmark: Benchmark) -> Rules:
    """Whatever the author has overridden: this Environment is beneath that, and nobody scores it."""
    assert isinstance(benchmark, FileBenchmark)
    rules = Rules(benchmark, timeout_seconds=None)
    rules.open_typed(benchmark)
    rules.needs_records = False
    return rules


class PlainEnvironment:
    """Is to its caller what a hand-written Environment is.

    It raises the Benchmark's own exceptions, outlives a refusal, takes no NumPy values, and keeps
    the author's order of keys.
    """

    def __init__(self, rules: Rules, episode: EpisodeSpec) -> None:
        self._episode = Episode(rules, episode, forgiving=True)
        try:
            self.unwrapped = self._episode.open()
            """The author's own Environment."""
        except EvaluationError as fault:
            raise _cause(fault) from _cause(fault).__cause__

    def reset(self) -> PolicyValue:
        try:
            return self._episode.start()
        except EvaluationError as fault:
            raise _cause(fault) from _cause(fault).__cause__

    def step(self, action: PolicyValue) -> Step:
        try:
            step = self._episode.advance(action)
        except EvaluationError as fault:
            raise _cause(fault) from _cause(fault).__cause__
        if isinstance(step, Refusal):
            raise InvalidAction(step.reason)
        return step

    def render(self) -> object:
        return self.unwrapped.render() if hasattr(self.unwrapped, "render") else None

    def close(self) -> None:
        try:
            self._episode.close()
        except EvaluationError as fault:
            raise _cause(fault) from _cause(fault).__cause__


def _cause(fault: EvaluationError) -> BaseException:
    assert fault.__cause__ is not None
    return fault.__cause__
