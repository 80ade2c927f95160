"""Conversations with `messages` and `tools`, as TRL's supervised trainer reads them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

from evopolicygym._records.trajectories import Trajectory
from evopolicygym.trajectory._formats.atif import Object, plain_document
from evopolicygym.trajectory._formats.lines import write_lines


def write(trajectories: Iterable[Trajectory], path: Path, name: str) -> None:
    write_lines(map(_conversation, trajectories), path)


def _conversation(trajectory: Trajectory) -> Object:
    document = plain_document(trajectory)
    messages = [message for step in document["steps"] for message in _messages(step)]
    while messages[-1]["role"] != "assistant":  # the last observation teaches nothing
        messages.pop()
    return {
        "trajectory_id": trajectory.trajectory_id,
        "messages": messages,
        "tools": document["agent"].get("tool_definitions") or [],
    }


def _messages(step: Object) -> Iterator[Object]:
    role = "assistant" if step["source"] == "agent" else step["source"]
    message = {"role": role, "content": step["message"]}
    if step.get("reasoning_content"):
        message["reasoning_content"] = step["reasoning_content"]
    if step.get("tool_calls"):
        message["tool_calls"] = [
            {
                "id": call["tool_call_id"],
                "type": "function",
                "function": {"name": call["function_name"], "arguments": call["arguments"]},
            }
            for call in step["tool_calls"]
        ]
    yield message
    for result in (step.get("observation") or {}).get("results", ()):
        if call := result.get("source_call_id"):
            yield {"role": "tool", "tool_call_id": call, "content": result.get("content") or ""}
        elif result.get("content") is not None:
            yield {"role": "user", "content": result["content"]}
