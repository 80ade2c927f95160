"""What is said to a model about one Benchmark, and how its replies are read."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Final, Literal, TypeAlias

from msgspec import DecodeError, json

from codegen import resolve_space
from evopolicygym._base.text import clip
from evopolicygym._dialogue._observations import Shown, glossary, show
from evopolicygym._dialogue._plain import (
    Object,
    Simplifier,
    enum_schema,
    from_plain,
    json_text,
    to_plain,
)
from evopolicygym._dialogue._tools import ACTION, Call, Tool, Unreadable, tools_of, wrapped
from evopolicygym.policy import PolicyValue, copy_policy_value

if TYPE_CHECKING:
    from codegen import Resolved
    from evopolicygym._records import BenchmarkSpec

ActionFormat: TypeAlias = Literal["tools", "json", "text"]
"""How a model gives an action: as a function call, as JSON that the server holds to a schema, or
as text that nothing constrains. That text is the action itself if actions are text, and else JSON.
"""

Legal: TypeAlias = Sequence[PolicyValue] | None

_FENCE: Final = re.compile(r"```(?:json)?", re.IGNORECASE)


class Dialogue:
    """The mapping for two spaces, each a JSON Schema that carries `$schema`, or else prose.

    Where a method takes `legal`, that is what `Episode.legal_actions()` gave.
    """

    def __init__(self, action_space: PolicyValue, observation_space: PolicyValue = None) -> None:
        self._spaces = action_space, observation_space
        self._actions = _resolved(action_space) or resolve_space({})
        self._observations = _resolved(observation_space)
        self.tools: tuple[Tool, ...] = tools_of(self._actions)
        self._by_name = {tool.name: tool for tool in self.tools}
        forms = self._actions.intended_forms
        self._has_objects = any(form.kind == "object" for form in self._actions.forms)
        self._has_carriers = self._actions.asks_for("tensor", "bytes", "tuple")
        self.is_text = bool(forms) and all(form.kind == "string" for form in forms)
        """Whether every action is free text."""
        self.format: ActionFormat = "text" if self.is_text else "json"
        """The format that suits the space."""
        if self.tools[0].tag:
            self.format = "tools"
        elif self._actions.is_anything:
            self.format = "text"

    @staticmethod
    def of(spec: BenchmarkSpec) -> Dialogue:
        return Dialogue(spec.action_space, spec.observation_space)

    # To the model

    def prompt(
        self, spec: BenchmarkSpec, format: ActionFormat | None = None, *, has_schema: bool = True
    ) -> str:
        """The task, from the Benchmark's public descriptions, and how to reply in that format.

        Without `has_schema`, it leaves the action's schema for the caller to show.
        """
        better = "higher" if spec.score_direction == "maximize" else "lower"
        facts = to_plain({**spec.metadata, **spec.environment_parameters})
        if self._observations:
            seen = "\n".join(glossary(self._observations))
        else:
            seen = _prose(self._spaces[1])
        paragraphs = [
            spec.description.strip(),
            f"You have at most {spec.max_episode_steps} actions. "
            f"The score is {spec.primary_metric}, and {better} is better.",
            facts and f"Settings: {json_text(facts)}",
            seen and f"What you observe:\n{seen}",
            self.instructions(format or self.format, has_schema=has_schema),
        ]
        return "\n\n".join(filter(None, paragraphs))

    def instructions(self, format: ActionFormat, *, has_schema: bool = True) -> str:
        """The end of the prompt, which says how to give an action."""
        is_prose = not _is_schema(self._spaces[0])
        about = _prose(self._spaces[0]) if is_prose else self._actions.description
        about = f"Your actions:\n{about}\n\n" if about else ""
        if format == "tools":
            return f"{about}Act by calling exactly one tool in each turn."
        if format == "text" and self.is_text:
            return f"{about}Reply with the text of one action, and nothing else."
        request = f'Reply with one JSON object, {{"{ACTION}": ACTION}}, and nothing else.'
        if is_prose or not has_schema:
            return about + request
        return f"{request} ACTION has this JSON Schema:\n{json_text(self.schema)}"

    @cached_property
    def schema(self) -> Object:
        """A JSON Schema of an action's plain form, with no references and no keywords of ours."""
        return Simplifier().schema(self._actions)

    def reply_schema(self, legal: Legal = None) -> Object:
        """The schema of a reply in the `json` format, which is `{"action": ACTION}`."""
        if not legal:
            return wrapped(self.schema)
        about = {key: self.schema[key] for key in self.schema.keys() & {"description"}}
        return wrapped(enum_schema(map(to_plain, legal)) | about)

    def definitions(self, legal: Legal = None) -> list[Object]:
        """The function tools, as chat servers take them, without those that cannot be used now."""
        tools = self.tools
        if legal and tools[0].is_wrapper:
            tools = (tools[0]._replace(parameters=self.reply_schema(legal)),)
        elif legal:
            tools = tuple(tool for tool in tools if any(map(tool.makes, legal)))
        return [tool.definition for tool in tools]

    def show(self, observation: PolicyValue, legal: Legal = None) -> Shown:
        """Text stays as it is, pictures are set apart, and everything else is JSON."""
        shown = show(observation, self._observations)
        if not legal:
            return shown
        listed = json_text(to_plain(list(legal)))
        return shown._replace(text=f"{shown.text}\nThe legal actions are {listed}.")

    def call_of(self, action: PolicyValue) -> Call:
        """The call that gives this action. Raises Unreadable if no tool does."""
        plain = to_plain(action)
        for tool in self.tools:
            if tool.makes(plain):
                return tool.call(plain)
        raise Unreadable("no tool gives this action")

    def text_of(self, action: PolicyValue, format: ActionFormat = "text") -> str:
        """The reply that gives this action."""
        if format == "text" and self.is_text and isinstance(action, str):
            return action
        return json_text({ACTION: to_plain(action)})

    def bare_text_of(self, action: PolicyValue) -> str:
        """The shortest reply that gives this action: its text, or else its JSON."""
        return action if isinstance(action, str) else json_text(to_plain(action))

    # From the model. Each of these raises Unreadable.

    def action_of(self, name: str, arguments: object) -> PolicyValue:
        """The action of a call, whose arguments are an object or the JSON text of one."""
        if name not in self._by_name:
            known = ", ".join(self._by_name)
            raise Unreadable(f"there is no tool {clip(name, 80)!r}; the tools are {known}")
        if isinstance(arguments, str):
            arguments = _decoded(arguments.strip() or "{}", f"the arguments of {name} are")
        if not isinstance(arguments, dict | None):
            raise Unreadable(f"the arguments of {name} must be a JSON object")
        return self.from_plain(self._by_name[name].action(arguments or {}))

    def read(self, text: str, format: ActionFormat = "text") -> PolicyValue:
        """The action of a reply that calls no tool: JSON by itself, or in its only code fence."""
        text = text.strip()
        if format == "text" and self.is_text:
            return text
        if not text:
            raise Unreadable("the reply is empty")
        if len(parts := _FENCE.split(text)) == 3 and text[0] not in '{["':
            text = parts[1]
        try:
            value = _decoded(text, "the reply is")
        except Unreadable:
            if self._actions.accepts(text) and format != "tools":  # a bare word of an enum
                return text
            if format == "tools":
                raise Unreadable("the reply calls no tool") from None
            raise
        match value:
            case {"name": str(name), "arguments": arguments, **rest} if not rest:
                if name in self._by_name and not self._actions.accepts(value):
                    return self.action_of(name, arguments)
        return self.unwrap(value)

    def unwrap(self, value: object) -> PolicyValue:
        """The action of `{"action": ACTION}`, or of plain JSON that is the action by itself."""
        if not (isinstance(value, dict) and len(value) == 1 and ACTION in value):
            return self.from_plain(value)
        action = self.from_plain(value[ACTION])
        is_bare = self._has_objects and not self.accepts(action) and self.accepts(value)
        return self.from_plain(value) if is_bare else action

    def accepts(self, action: object) -> bool:
        """Whether it is in the space. That tells two readings apart, and judges nothing."""
        return self._actions.accepts(action)

    def from_plain(self, value: object) -> PolicyValue:
        """The action whose plain JSON this is, with the tensors, tuples and bytes of the space."""
        try:
            action = copy_policy_value(value)
            if not self._has_carriers:
                return action
            return copy_policy_value(from_plain(action, self._actions))
        except (TypeError, ValueError, RecursionError) as error:
            raise Unreadable(str(error)) from None


def _is_schema(space: PolicyValue) -> bool:
    return isinstance(space, dict) and "$schema" in space


def _resolved(space: Any) -> Resolved | None:
    return resolve_space(space) if _is_schema(space) else None


def _prose(space: PolicyValue) -> str:
    return space if isinstance(space, str) else "" if space is None else json_text(to_plain(space))


def _decoded(text: str, subject: str) -> Any:
    try:
        return json.decode(text)
    except (DecodeError, UnicodeError) as error:
        cause = str(error).removeprefix("JSON is malformed: ")
        raise Unreadable(f"{subject} not JSON: {cause}") from None
    except RecursionError:
        raise Unreadable(f"{subject} nested too deeply") from None
