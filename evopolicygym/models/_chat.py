"""One Episode as a conversation, with no I/O: what to ask, and what a reply does to the Episode.

1. A reply is one action. Of several calls the first is carried out, and the others are told so.
2. A reply that was cut off is refused unread, since the start of an action may be another action.
3. A conversation that outgrows the context loses the older half of its turns. The system prompt,
   the first observation and the latest turn always stay.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, Final

from msgspec import Raw, json

from evopolicygym._base.hashing import Hasher
from evopolicygym._dialogue import Dialogue, Shown, Unreadable, parsed_arguments
from evopolicygym._records import BenchmarkSpec
from evopolicygym._records.trajectories import Conversation, Message
from evopolicygym.episode import Episode, Refusal
from evopolicygym.models._model import Model
from evopolicygym.policy import PolicyValue

CUT_OFF: Final = "length"

# Servers that know nothing of reasoning leave it in the text. A template may have opened the tag.
_THOUGHTS: Final = re.compile(r"\A.*?</think>", re.DOTALL)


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


class Chat:
    """Resets the Episode. Then, until that is done: `request`, and `play` the reply."""

    def __init__(self, script: Script, episode: Episode) -> None:
        self._script, self._episode = script, episode
        self._messages: list[Message] = []
        self._encoded: list[Raw] = []  # so that no message is encoded again for each request
        self._turn_starts: list[int] = []
        self.turns_left_out = 0
        if script.prompt:
            self._add(Message("system", script.prompt))
        self._tell(self._shown(episode.reset()), ())

    @property
    def turns(self) -> int:
        return len(self._turn_starts)

    @property
    def conversation(self) -> Conversation:
        model = self._script.model
        options, tools = dict(model.options) or None, self._script.tools
        return Conversation(model=model.name, options=options, tools=tools, messages=self._messages)

    def request(self) -> dict[str, Any]:
        messages, starts = self._encoded, self._turn_starts
        if self.turns_left_out:
            messages = messages[: starts[0]] + messages[starts[self.turns_left_out] :]
        return {"messages": messages, **self._script.fields(self._legal)}

    def shorten(self) -> bool:
        """Leave the older half of the turns out of later requests. False if none can go."""
        half = (self.turns - self.turns_left_out) // 2
        self.turns_left_out += half
        return half > 0

    def read(self, reply: Message) -> tuple[PolicyValue, str | None]:
        """The reply's action or, with the reason why it has none, its text."""
        dialogue = self._script.dialogue
        text = reply.content if isinstance(reply.content, str) else ""
        call = reply.tool_calls[0] if reply.tool_calls else None
        try:
            if reply.finish_reason == CUT_OFF:
                raise Unreadable("the reply was cut off at its limit of tokens")
            if call:
                return dialogue.action_of(call.name, call.arguments), None
            answer = _THOUGHTS.sub("", text) if "</think>" in text else text
            return dialogue.read(answer, self._script.format), None
        except Unreadable as error:
            return (f"{call.name}({call.arguments})" if call else text), str(error)

    def play(self, reply: Message, action: PolicyValue, problem: str | None) -> None:
        """Give the Episode what `read` made of the reply, and tell the model what came of it."""
        self._turn_starts.append(len(self._messages))
        self._add(reply)
        episode = self._episode
        step = episode.refuse(action, problem) if problem else episode.step(action)
        if isinstance(step, Refusal):
            shown = Shown.refusal(step.reason)
        else:
            shown = self._shown(step.observation)
        self._tell(shown, [call.id for call in reply.tool_calls])

    def _shown(self, observation: PolicyValue) -> Shown:
        self._legal = None if self._episode.done else self._episode.legal_actions()
        return self._script.dialogue.show(observation, self._legal)

    def _tell(self, shown: Shown, call_ids: Sequence[str]) -> None:
        for message in shown.messages(call_ids):
            self._add(Message(**message))

    def _add(self, message: Message) -> None:
        self._messages.append(message)
        self._encoded.append(Raw(json.encode(_as_sent(message))))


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
