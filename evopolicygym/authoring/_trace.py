"""`trace.jsonl`: what the Policy saw and did, in bounded size.

Each traced Episode has an `episode` line, a `transition` line for each action with the observation
that led to it, and an `end` line with the last observation. Seeds, scenarios, metrics and reward
parts are private and never appear.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Sequence

import attrs

from evopolicygym._base.json_values import Json, to_json
from evopolicygym._records import Artifact, EpisodeRecord
from evopolicygym.artifacts import ARTIFACT_MAX_BYTES

_HEADER_BYTES = 512  # kept free for the `episode` line
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


@attrs.frozen
class TraceLimits:
    """How much is traced. A longer Episode keeps its start and its end."""

    episodes: int = 8
    """How many Episodes are traced, from the first on. With 0 there is no trace."""
    bytes_per_episode: int = 256 * 1024
    name: str = "trace.jsonl"
    first_steps: int | None = None
    """The most steps kept from an Episode's start, where its bytes would allow more."""
    last_steps: int | None = None
    """The most steps kept from its end."""

    def __attrs_post_init__(self) -> None:
        if min(self.episodes, self.first_steps or 0, self.last_steps or 0) < 0:
            raise ValueError("episodes, first_steps and last_steps cannot be negative")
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
    transitions, steps = record.transitions, record.steps

    def line(position: int) -> str:
        before = transitions[position - 1].step if position else None
        entry: dict[str, Json] = {
            "type": "transition" if position < steps else "end",
            "episode_index": index,
            "step_index": position,
            "observation": to_json(before.observation if before else record.initial_observation),
        }
        if position < steps:
            entry["action"] = to_json(transitions[position].action)
            entry["reward"] = transitions[position].step.reward
        elif before:
            entry["terminated"] = before.terminated
            entry["truncated"] = before.truncated
            entry["ending_reason"] = before.ending_reason
        return _encode(entry) + "\n"

    # The end shows how the Episode was lost, so it gets its quarter first.
    room = limits.bytes_per_episode - _HEADER_BYTES
    last_lines = None if limits.last_steps is None else limits.last_steps + 1
    tail = _fill(line, range(steps, -1, -1)[:last_lines], room // 4)
    room -= sum(map(len, tail))
    head = _fill(line, range(steps + 1 - len(tail))[: limits.first_steps], room)
    header = {
        "type": "episode",
        "episode_index": index,
        "steps": steps,
        "reward": record.total_reward,
        "failure": record.policy_failure,
        "omitted_lines": steps + 1 - len(head) - len(tail),
    }
    return "".join([_encode(header), "\n", *head, *reversed(tail)]).encode()


def _fill(line: Callable[[int], str], positions: range, room: int) -> list[str]:
    lines = []
    for position in positions:
        text = line(position)  # ASCII, so its length is its size
        room -= len(text)
        if room < 0:
            break
        lines.append(text)
    return lines
