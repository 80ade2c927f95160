"""A conversation as a chat server takes it, with no I/O.

One that outgrows the context loses the older half of its turns. The system prompt, the first
observation and the latest turn always stay.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from msgspec import Raw, json

from evopolicygym._base.hashing import Hasher
from evopolicygym._dialogue import Chat, Dialogue, parsed_arguments
from evopolicygym._records import BenchmarkSpec
from evopolicygym._records.trajectories import Conversation, Message
from evopolicygym.episode import Episode
from evopolicygym.models._model import Model
from evopolicygym.policy import PolicyValue


class Script:
    """What all Episodes of one model on one Benchmark share."""

    def __init__(self, model: Model, spec: BenchmarkSpec) -> None:
        self.model = model
        self.dialogue = dialogue = Dialogue.of(spec)
        self.format = model.action_format or dialogue.format
        self.prompt = model.system_prompt
        if self.prompt is None:
            self.prompt = dialogue.prompt(spec, self.format)
        self.tools: Any = dialogue.definitions() if self.format == "tools" else None
        self._usual = {key: Raw(json.encode(each)) for key, each in self._fields(None).items()}
        settings: PolicyValue = [model.name, self.format, self.prompt, dict(model.options)]
        self.digest = Hasher("evopolicygym/model/v1").value(settings).digest()
        """Stands for the model and its settings, as a Program's digest stands for its files."""

    def fields(self, legal: Sequence[PolicyValue] | None) -> dict[str, Any]:
        """The part of a request that says which actions there are."""
        return self._fields(legal) if legal else self._usual

    def _fields(self, legal: Sequence[PolicyValue] | None) -> dict[str, Any]:
        if self.format == "tools":
            return {"tools": self.dialogue.definitions(legal)}
        if self.format == "text":
            return {}
        schema = {"name": "action", "schema": self.dialogue.reply_schema(legal)}
        return {"response_format": {"type": "json_schema", "json_schema": schema}}


class ServerChat(Chat):
    """Until the Episode is done: `request`, and `play` the reply."""

    def __init__(self, script: Script, episode: Episode) -> None:
        super().__init__(script.dialogue, script.format, script.prompt, episode)
        self._script = script
        self._encoded: list[Raw] = []  # so that no message is encoded again for each request
        self.turns_left_out = 0

    @property
    def turns(self) -> int:
        return len(self.turn_starts)

    @property
    def conversation(self) -> Conversation:
        model = self._script.model
        options, tools = dict(model.options) or None, self._script.tools
        return Conversation(model=model.name, options=options, tools=tools, messages=self.messages)

    def request(self) -> dict[str, Any]:
        messages, starts = self._encoded, self.turn_starts
        messages += [Raw(json.encode(_as_sent(each))) for each in self.messages[len(messages) :]]
        if self.turns_left_out:
            messages = messages[: starts[0]] + messages[starts[self.turns_left_out] :]
        return {"messages": messages, **self._script.fields(self.legal)}

    def shorten(self) -> bool:
        """Leave the older half of the turns out of later requests. False if none can go."""
        half = (self.turns - self.turns_left_out) // 2
        self.turns_left_out += half
        return half > 0


def _as_sent(message: Message) -> dict[str, object]:
    """Reasoning is not sent back: some servers refuse it."""
    sent: dict[str, object] = {"role": message.role, "content": message.content or ""}
    if message.tool_call_id:
        sent["tool_call_id"] = message.tool_call_id
    if message.tool_calls:
        sent["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": _parsable(call.arguments)},
            }
            for call in message.tool_calls
        ]
    return sent


def _parsable(arguments: str) -> str:
    """Servers parse the calls in a request, and refuse all of it for one that is broken."""
    if parsed_arguments(arguments) is None:
        return json.encode({"unreadable": arguments}).decode()
    return arguments.strip() or "{}"
