"""Conversations with `messages` and `tools`, as supervised trainers read them.

A trainer learns from every message of the assistant. So that role is given only to what the policy
itself produced, and by default not to a turn that was refused.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import json

from evopolicygym._base.extras import require_extra
from evopolicygym._dialogue import Dialogue, Shown, Unreadable, parsed_arguments
from evopolicygym._records.trajectories import Message, ToolContract, Trajectory
from evopolicygym.trajectory._formats.atif import Object, is_action, is_imported, plain_document
from evopolicygym.trajectory._formats.lines import write_lines
from evopolicygym.trajectory._opening import dialogue_of, opening, seen_events


def write(trajectories: Iterable[Trajectory], path: Path, name: str, *, everything: bool) -> None:
    def rows() -> Iterator[Object]:
        return (_row(trajectory, everything) for trajectory in trajectories)

    if name.lower().endswith(".parquet"):
        require_extra("parquet", "pyarrow")
        from evopolicygym.trajectory._formats.chat_parquet import write_rows

        write_rows(rows, path)
    else:
        write_lines(rows(), path)


def _row(trajectory: Trajectory, keeps_refused: bool) -> Object:
    tools: Any
    if conversation := trajectory.conversation:
        messages, tools = list(map(_said, conversation.messages)), conversation.tools
    elif is_imported(trajectory):
        document = plain_document(trajectory)
        messages = [message for step in document["steps"] for message in _imported(step)]
        tools = document["agent"].get("tool_definitions")
    else:
        contract = trajectory.tool_contract or ToolContract()
        dialogue = dialogue_of(trajectory.tool_contract)
        messages = list(_played(trajectory, dialogue))
        tools = contract.tools or (dialogue.definitions() if dialogue.format == "tools" else None)
    if not keeps_refused:
        messages = list(_accepted(messages, trajectory.transitions.column("refusal")))
    while messages and messages[-1]["role"] != "assistant":  # the last answer teaches nothing
        messages.pop()
    return {"trajectory_id": trajectory.trajectory_id, "messages": messages, "tools": tools or []}


def _accepted(messages: Iterable[Object], refusals: Iterable[object]) -> Iterator[Object]:
    """Without the refused turns and their answers. They changed nothing, so the rest still holds."""
    refused, is_refused = iter(refusals), False
    for message in messages:
        if message["role"] == "assistant":
            is_refused = bool(next(refused, None))
        if not is_refused:
            yield message


def _call(id: str, name: str, arguments: object) -> Object:
    return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}


# A model's own conversation.


def _said(message: Message) -> Object:
    said: Object = {"role": message.role, "content": message.content or ""}
    if message.reasoning:
        said["reasoning_content"] = message.reasoning
    if calls := message.tool_calls:
        said["tool_calls"] = [_call(c.id, c.name, _arguments(c.arguments)) for c in calls]
    if message.tool_call_id:
        said["tool_call_id"] = message.tool_call_id
    return said


def _arguments(text: str) -> object:
    """Chat templates take an object. What is none stays the model's text."""
    parsed = parsed_arguments(text)
    return text if parsed is None else parsed


# A Program's or a rollout's actions, as a model would give them.


def _played(trajectory: Trajectory, dialogue: Dialogue) -> Iterator[Object]:
    yield from opening(trajectory)
    for number, step in enumerate(trajectory.transitions):
        for event in seen_events(trajectory) if number else ():
            if (event.source, event.after_steps) == ("user", number):
                yield {"role": "user", "content": dialogue.show(event.content).content}
        shown = dialogue.show(step.observation)
        if step.refusal:
            shown = Shown.refusal(step.tool_error or "")
        calls = []
        if dialogue.format == "tools" and step.refusal != "unparsable":
            with suppress(Unreadable):
                calls = [_call(f"call_{number}", *dialogue.call_of(step.action))]
        if calls:
            yield {"role": "assistant", "content": "", "tool_calls": calls}
        else:
            is_text = step.refusal == "unparsable" and isinstance(step.action, str)
            text = step.action if is_text else dialogue.bare_text_of(step.action)
            yield {"role": "assistant", "content": text}
        yield from shown.messages([call["id"] for call in calls])


# Another tool's ATIF document.


def _imported(step: Object) -> Iterator[Object]:
    results = (step.get("observation") or {}).get("results", ())
    if step["source"] == "agent" and not is_action(step):
        said = {key: step[key] for key in ("message", "tool_calls", "observation") if step.get(key)}
        yield {"role": "user", "content": f"Earlier, from the agent: {json.encode(said).decode()}"}
        return
    role = "assistant" if step["source"] == "agent" else step["source"]
    message = {"role": role, "content": step["message"]}
    if step.get("reasoning_content"):
        message["reasoning_content"] = step["reasoning_content"]
    if calls := step.get("tool_calls"):
        message["tool_calls"] = [
            _call(call["tool_call_id"], call["function_name"], call["arguments"]) for call in calls
        ]
    yield message
    for result in results:
        if call := result.get("source_call_id"):
            yield {"role": "tool", "tool_call_id": call, "content": result.get("content") or ""}
        elif result.get("content") is not None:
            yield {"role": "user", "content": result["content"]}
