"""An action space as function tools, and the way between a call and an action.

A file's `tools` stay as they are. A union of objects that one key tells apart has a tool for each
value of that key. Any other space has the single tool `act`.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Final, NamedTuple

from msgspec import DecodeError, json

from evopolicygym._dialogue._plain import Object, Simplifier

if TYPE_CHECKING:
    from codegen import Form, Resolved

ACTION: Final = "action"
"""The one key of the object that holds an action which is no object itself."""


class Unreadable(ValueError):
    """A reply names no action. The message is for the model, and for `Episode.refuse`."""


class Call(NamedTuple):
    name: str
    arguments: Object


def parsed_arguments(text: str) -> Object | None:
    """The object that a call's raw arguments are, if they are one."""
    with suppress(DecodeError, RecursionError, UnicodeError):
        if isinstance(arguments := json.decode(text.strip() or "{}"), dict):
            return arguments
    return None


class Tool(NamedTuple):
    name: str
    description: str
    parameters: Object
    """A JSON Schema of an object, with no references."""
    tag: Object
    """What an action of this tool has besides the arguments."""
    holder: str | None = None
    """The key of the action under which the arguments stand, if they are not beside the tag."""
    is_wrapper: bool = False
    """Whether the one argument, `action`, is the whole action."""

    @property
    def definition(self) -> Object:
        """As chat servers and chat templates take it."""
        function = {"name": self.name, "description": self.description}
        return {"type": "function", "function": function | {"parameters": self.parameters}}

    def makes(self, action: Any) -> bool:
        """Whether this plain action is one of this tool."""
        if self.is_wrapper:
            return True
        if not isinstance(action, dict):
            return False
        has_arguments = not self.holder or isinstance(action.get(self.holder, {}), dict)
        return has_arguments and all(action.get(key) == self.tag[key] for key in self.tag)

    def action(self, arguments: Object) -> Any:
        if self.is_wrapper:
            if list(arguments) != [ACTION]:
                raise Unreadable(f"{self.name} takes exactly one argument, `{ACTION}`")
            return arguments[ACTION]
        if self.holder:
            return self.tag | {self.holder: arguments}
        for key in self.tag:
            if arguments.get(key, self.tag[key]) != self.tag[key]:
                raise Unreadable(f"{self.name} has no argument `{key}`")
        return self.tag | arguments

    def call(self, action: Any) -> Call:
        if self.is_wrapper:
            return Call(self.name, {ACTION: action})
        if self.holder:
            return Call(self.name, action.get(self.holder, {}))
        return Call(self.name, {key: action[key] for key in action if key not in self.tag})


def wrapped(schema: Object) -> Object:
    """Servers want an object at the top."""
    properties = {"properties": {ACTION: schema}, "required": [ACTION]}
    return {"type": "object", **properties, "additionalProperties": False}


def tools_of(space: Resolved) -> tuple[Tool, ...]:
    forms = space.intended_forms if space.is_complete else ()
    are_objects = bool(forms) and all(form.kind == "object" for form in forms)
    key = _tag_of(forms) if are_objects else None
    if key == "name" and all(map(_is_a_call, forms)):
        return _tagged(forms, key, "arguments")
    if key and len(forms) > 1:
        return _tagged(forms, key, None)
    if are_objects and len(forms) == 1 and forms[0].properties:
        description = forms[0].description or "Take one action."
        return (Tool("act", description, Simplifier().of_object(forms[0]), {}),)
    schema = wrapped(Simplifier().schema(space))
    return (Tool("act", "Take one action.", schema, {}, is_wrapper=True),)


def _tag_of(forms: Sequence[Form]) -> str | None:
    """A required key whose text says which of the forms an action has."""
    for key in forms[0].required:
        tags = [_tags(form, key) for form in forms]
        every = [tag for each in tags for tag in each]
        if all(tags) and len(set(every)) == len(every):
            return key
    return None


def _tags(form: Form, key: str) -> list[str]:
    options = form.properties[key].forms if key in form.required else ()
    values = [value for option in options for value in option.values or [None]]
    texts = [value for value in values if isinstance(value, str)]
    return texts if len(texts) == len(values) else []


def _is_a_call(form: Form) -> bool:
    if form.properties.keys() != {"name", "arguments"}:
        return False
    return [each.kind for each in form.properties["arguments"].intended_forms] == ["object"]


def _tagged(forms: Sequence[Form], key: str, holder: str | None) -> tuple[Tool, ...]:
    tools: dict[str, Tool] = {}
    for form in forms:
        arguments = form.properties[holder].intended_forms[0] if holder else form
        parameters = Simplifier().of_object(arguments, without=None if holder else key)
        for tag in _tags(form, key):
            name = stem = re.sub(r"[^A-Za-z0-9_-]", "_", tag)[:64] or "_"  # as servers demand
            while name in tools:
                name = f"{stem[:56]}_{len(tools) + len(name)}"
                stem = name
            description = form.description or arguments.description or form.title or tag
            tools[name] = Tool(name, description, parameters, {key: tag}, holder)
    return tuple(tools.values())
