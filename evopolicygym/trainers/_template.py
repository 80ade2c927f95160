"""Between messages and tokens, through a tokenizer's chat template.

Only the opening is rendered as a whole. After that, sampled tokens stay as they are and each answer
is appended, so a template that rewrites earlier turns never restarts the context.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any, Final

from codegen.runtime import Unchecked
from evopolicygym._dialogue import CUT_OFF, ActionFormat, Dialogue
from evopolicygym._records.trajectories import Message, ToolCall
from evopolicygym.errors import InputError

_MARK: Final = "EVOPOLICYGYM_REPLY"


class Template:
    def __init__(self, trainer: Unchecked, dialogue: Dialogue, format: ActionFormat | None) -> None:
        self._tokenizer = getattr(trainer.processing_class, "tokenizer", trainer.processing_class)
        self._options = trainer.chat_template_kwargs
        self._ends = {end: self._tokenizer.decode([end]) for end in trainer.eos_token_ids}
        self.format = format or dialogue.format
        if self.format == "tools" and not self._prepare_for_tools():
            if format:
                raise InputError("the chat template has no tool calls; use action_format='text'")
            self.format = "text"
        self.tools: Any = dialogue.definitions() if self.format == "tools" else None

    def opening(self, messages: Sequence[Message]) -> list[int]:
        return self._encoded(self._rendered(list(map(_told, messages))))

    def reply(self, prompt: Sequence[int], tokens: Sequence[int], turn: int) -> Message:
        is_whole = bool(tokens) and tokens[-1] in self._ends
        said: dict[str, Any] = {}
        if self.tools and is_whole:
            from trl.chat_template_utils import parse_response

            said = parse_response(self._tokenizer, tokens, prefix=prompt, tools=self.tools)
        else:
            own = tokens[:-1] if is_whole else tokens
            said["content"] = self._tokenizer.decode(own, skip_special_tokens=True)
        calls = enumerate(said.get("tool_calls") or ())
        return Message(
            "assistant",
            said.get("content") or "",
            reasoning=said.get("reasoning_content") or None,
            tool_calls=[_call(turn, place, call["function"]) for place, call in calls],
            finish_reason="stop" if is_whole else CUT_OFF,
            prompt_tokens=len(prompt),
            completion_tokens=len(tokens),
        )

    def answer(self, reply: Message, answers: Sequence[Message]) -> list[int]:
        """The tokens between a reply and the next one. A mark stands in for the reply."""
        names = {call.id: call.name for call in reply.tool_calls}
        calls = [
            {"id": id, "type": "function", "function": {"name": name, "arguments": {_MARK: 0}}}
            for id, name in names.items()
        ]
        stand_in = {"content": "", "tool_calls": calls} if calls else {"content": _MARK}
        told = [_told(each, names.get(each.tool_call_id or "")) for each in answers]
        opening = {"role": "user", "content": "Begin."}
        text = self._rendered([opening, {"role": "assistant", **stand_in}, *told])
        after = text.partition(_MARK)[2]
        ends = [(after.index(end), end) for end in self._ends.values() if end in after]
        if not ends:
            raise InputError(
                "the chat template ends a reply with none of the model's end tokens "
                f"({', '.join(self._ends.values())}); set the tokenizer's eos_token to its own"
            )
        at, end = min(ends)
        return self._encoded(after[at if reply.finish_reason == CUT_OFF else at + len(end) :])

    def _prepare_for_tools(self) -> bool:
        from trl.chat_template_utils import add_response_schema, supports_tool_calling

        if not supports_tool_calling(self._tokenizer):
            return False
        if getattr(self._tokenizer, "response_template", None) is None:
            add_response_schema(self._tokenizer)
        return True

    def _rendered(self, messages: list[dict[str, Any]]) -> str:
        text: str = self._tokenizer.apply_chat_template(
            messages, tools=self.tools, add_generation_prompt=True, tokenize=False, **self._options
        )
        return text

    def _encoded(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False))


def _told(message: Message, tool: str | None = None) -> dict[str, Any]:
    if not isinstance(message.content, str):
        raise InputError(
            "an observation has a picture, which TRL takes from no rollout_func; "
            "use EnvironmentFactory with a vision model"
        )
    told = {"role": message.role, "content": message.content}
    return told if tool is None else told | {"name": tool, "tool_call_id": message.tool_call_id}


def _call(turn: int, place: int, function: dict[str, object]) -> ToolCall:
    """The model wrote this JSON, so a part may be missing or hold half of a surrogate pair."""
    name = str(function.get("name") or "?").encode(errors="backslashreplace").decode()
    identifier = f"c{turn:06}{place:02}"  # some templates demand nine letters and digits
    return ToolCall(identifier, name, json.dumps(function.get("arguments", {})))
