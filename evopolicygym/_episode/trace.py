"""`trace.jsonl`: what the Policy saw and did, in bounded size.

Each traced Episode has an `episode` line, a `transition` line for each action with the observation
that led to it, and an `end` line with the last observation. Seeds, scenarios, metrics and reward
parts are private and never appear.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import attrs
import msgspec

from evopolicygym._base.json_values import Json, to_json
from evopolicygym._base.text import clip
from evopolicygym._episode.sinks import Sink
from evopolicygym._records import Artifact, EpisodeRecord, EpisodeSpec, PolicyFailure, Refusal, Step
from evopolicygym.artifacts import ARTIFACT_MAX_BYTES
from evopolicygym.policy import PolicyValue

_HEADER_BYTES = 512  # kept free for the `episode` line
_MOST_FRAMES = 100  # which fit in one Artifact, however noisy they are
_LEAST_WINDOW, _WINDOW_FACTOR = 64, 16
_Turn = tuple[int, PolicyValue, PolicyValue, float]  # its index, observation, action and reward
_encode_quickly = msgspec.json.Encoder().encode


@attrs.frozen
class TraceLimits:
    """How much is traced. A longer Episode keeps its start and its end."""

    episodes: int = 8
    """How many Episodes are traced, from the first on. With 0 there is no trace."""
    bytes_per_episode: int = 256 * 1024
    """The most bytes of the trace that one Episode takes."""
    name: str = "trace.jsonl"
    """The name of the trace's Artifact."""
    first_steps: int | None = None
    """The most steps kept from an Episode's start, where its bytes would allow more."""
    last_steps: int | None = None
    """The most steps kept from its end."""
    frames: int = 24
    """The most drawings in the replay of the first Episode. With 0 there is no replay."""

    def __attrs_post_init__(self) -> None:
        if min(self.episodes, self.first_steps or 0, self.last_steps or 0) < 0:
            raise ValueError("episodes, first_steps and last_steps cannot be negative")
        if not 0 <= self.frames <= _MOST_FRAMES:
            raise ValueError(f"frames must be from 0 to {_MOST_FRAMES}")
        if self.bytes_per_episode < _HEADER_BYTES:
            raise ValueError(f"bytes_per_episode must be at least {_HEADER_BYTES}")
        if self.episodes * self.bytes_per_episode > ARTIFACT_MAX_BYTES:
            raise ValueError(f"a trace is one Artifact, of at most {ARTIFACT_MAX_BYTES} bytes")


DEFAULT_LIMITS = TraceLimits()


def trace_artifact(
    records: Sequence[EpisodeRecord], limits: TraceLimits = DEFAULT_LIMITS
) -> Artifact:
    """The trace of `records`, for a Benchmark that writes its own `feedback`."""
    traces = (trace_episode(record, index, limits) for index, record in enumerate(records))
    return join_traces(traces, limits)


def join_traces(traces: Iterable[bytes], limits: TraceLimits) -> Artifact:
    return Artifact(limits.name, "application/x-ndjson", b"".join(traces))


def trace_episode(record: EpisodeRecord, index: int, limits: TraceLimits) -> bytes:
    """The lines for Episode `index`, which are none if it is past the limit."""
    if index >= limits.episodes:
        return b""
    trace = Trace(index, limits)
    trace.begin(record.episode, record.policy_seed, record.initial_observation)
    for retry in record.retries:
        trace.refusal(retry)
    for transition in record.transitions:
        trace.step(transition.action, transition.step)
    return trace.lines(record.total_reward, record.policy_failure)


class Trace(Sink):
    """Keeps the start of an Episode as text, and a window of its latest steps for the end."""

    def __init__(self, index: int, limits: TraceLimits) -> None:
        self._index = index
        self._limits = limits
        self._room = limits.bytes_per_episode - _HEADER_BYTES
        self._head: list[str] = []
        self._head_room = self._room
        self._window: list[_Turn] = []
        self._window_size = _LEAST_WINDOW
        self._steps = 0
        self._last: Step | None = None
        self._refused: dict[int, list[Json]] = {}

    def begin(self, episode: EpisodeSpec, policy_seed: int, observation: PolicyValue) -> None:
        self._observation = observation

    def step(self, action: PolicyValue, step: Step) -> None:
        turn = (self._steps, self._observation, action, step.reward)
        if self._head_room >= 0 and len(self._head) != self._limits.first_steps:
            self._head.append(self._transition(turn))
            self._head_room -= len(self._head[-1])
        self._steps += 1
        self._observation, self._last = step.observation, step
        self._window.append(turn)
        if len(self._window) == self._window_size:
            # Steps that are too far back now stay so. Finding them costs the lines that fit, so
            # the window is many times those.
            fitting = len(_fill(self._latest(), self._room // 4))
            del self._window[: -fitting - 1]
            self._window_size = max(_LEAST_WINDOW, _WINDOW_FACTOR * len(self._window))

    def refusal(self, refusal: Refusal) -> None:
        if not refusal.is_final:
            self._refused.setdefault(refusal.step_index, []).append(clip(refusal.detail, 1000))

    def lines(self, reward: float, failure: PolicyFailure | None) -> bytes:
        """The trace of the Episode so far."""
        ending: dict[str, Json] = {}
        if last := self._last:
            ending["terminated"], ending["truncated"] = last.terminated, last.truncated
            ending["ending_reason"] = last.ending_reason
        end = self._line("end", self._steps, self._observation, ending)
        # The end shows how the Episode was lost, so it gets its quarter first.
        tail = _fill(chain([end], self._latest()), self._room // 4)
        from_start = [*self._head, end] if len(self._head) == self._steps else self._head
        from_start = from_start[: self._steps + 1 - len(tail)][: self._limits.first_steps]
        head = _fill(from_start, self._room - sum(map(len, tail)))
        header = {
            "type": "episode",
            "episode_index": self._index,
            "steps": self._steps,
            "reward": reward,
            "failure": failure,
            "omitted_lines": self._steps + 1 - len(head) - len(tail),
        }
        return "".join([_encode(header), "\n", *head, *reversed(tail)]).encode()

    def _latest(self) -> Iterator[str]:
        for turn in islice(reversed(self._window), self._limits.last_steps):
            yield self._head[turn[0]] if turn[0] < len(self._head) else self._transition(turn)

    def _transition(self, turn: _Turn) -> str:
        position, observation, action, reward = turn
        rest = {"action": to_json(action), "reward": reward}
        return self._line("transition", position, observation, rest)

    def _line(
        self, kind: str, position: int, observation: PolicyValue, rest: dict[str, Json]
    ) -> str:
        place = {"type": kind, "episode_index": self._index, "step_index": position}
        if position in self._refused:
            rest = {"refused": self._refused[position], **rest}
        return _encode({**place, "observation": to_json(observation), **rest}) + "\n"


def _encode(line: object) -> str:
    """As ASCII, which no reader takes for two lines. `json` is ten times slower on floats."""
    try:
        return _encode_quickly(line).decode("ascii")
    except UnicodeError:
        return json.dumps(line, separators=(",", ":"))


def _fill(lines: Iterable[str], room: int) -> list[str]:
    fitting = []
    for line in lines:
        room -= len(line)  # ASCII, so its length is its size
        if room < 0:
            break
        fitting.append(line)
    return fitting
