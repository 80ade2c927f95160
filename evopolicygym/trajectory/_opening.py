"""What a policy was told before its first action, as chat messages."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from msgspec import json

from evopolicygym._records.trajectories import Event, ToolContract, Trajectory
from evopolicygym.trajectory._packing import LastResult

if TYPE_CHECKING:
    from evopolicygym._dialogue import Dialogue


@LastResult
def dialogue_of(contract: ToolContract | None) -> Dialogue:
    from evopolicygym._dialogue import Dialogue  # what only reads trajectories needs none

    contract = contract or ToolContract()
    return Dialogue(contract.action_space, contract.observation_space)


def seen_events(trajectory: Trajectory) -> Sequence[Event]:
    """Our own events are retries and the like, which the policy never saw."""
    return () if trajectory.benchmark else trajectory.events


def opening(trajectory: Trajectory) -> Iterator[dict[str, Any]]:
    if conversation := trajectory.conversation:
        for message in takewhile(lambda each: each.role != "assistant", conversation.messages):
            yield {"role": message.role, "content": message.content or ""}
        return
    show = dialogue_of(trajectory.tool_contract).show
    events = [each for each in seen_events(trajectory) if each.after_steps == 0]
    for event in events:
        if event.source == "system" and isinstance(event.content, str):
            yield {"role": "system", "content": event.content}
    start = trajectory.initial_state
    if start is None:
        start = trajectory.transitions[0].state_before
    told = [event.content for event in events if event.source == "user"]
    for content in (told or [""]) if start is None else [start, *told]:
        yield {"role": "user", "content": show(content).content}


def marked_text(content: object, pictures: list[str]) -> str:
    """A message's content with `<image>` for each picture, whose data URL joins `pictures`."""
    match content:
        case str(text) | {"text": str(text)}:
            return text
        case list():
            return "\n".join(marked_text(part, pictures) for part in content)
        case {"image_url": {"url": str(url)}} if url.startswith("data:"):
            pictures.append(url)
            return "<image>"
    return json.encode(content).decode()
