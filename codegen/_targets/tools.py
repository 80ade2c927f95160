"""The `tools` of a benchmark file, which stand for its `action_space`."""

from __future__ import annotations

from collections.abc import Iterator

from codegen._documents import Document, Location
from codegen._naming import type_name
from codegen._shapes import Struct, Union, mark_tool_call, shape_of
from codegen._views import View
from codegen.runtime import Unchecked


def expand_tools(document: Document) -> list[str]:
    """Write the `action_space` that `tools` means into the document, and give the tools' names.

    What is malformed is left for the file's own schema to report.
    """
    content = document.content
    if "tools" not in content:
        return []
    if "action_space" in content:
        cause = "the tools are the action space; remove `action_space`, or else `tools`"
        document.problems.append(document.problem(("tools",), cause))
        return []
    written = content["tools"] if isinstance(content["tools"], dict) else {}
    tools = {name: tool for name, tool in written.items() if isinstance(tool, dict)}
    for index, name in enumerate(tools):
        call = ("action_space", "oneOf", index)
        document.moved[*call, "properties", "arguments"] = ("tools", name, "parameters")
        document.moved[call] = ("tools", name)
    if tools:
        content["action_space"] = {"oneOf": [_call(name, tool) for name, tool in tools.items()]}
        document.moved["action_space",] = ("tools",)
    return list(tools)


def _call(name: str, tool: dict[str, Unchecked]) -> dict[str, Unchecked]:
    arguments = tool["parameters"] if isinstance(tool.get("parameters"), dict) else {}
    is_composed = "$ref" in arguments or "allOf" in arguments
    if not is_composed and arguments.setdefault("type", "object") == "object":
        arguments.setdefault("properties", {})
        arguments.setdefault("additionalProperties", False)
    return {
        "title": type_name(name),
        **({"description": tool["description"]} if "description" in tool else {}),
        "type": "object",
        "properties": {"name": {"const": name}, "arguments": arguments},
        "required": ["name", "arguments"],
        "additionalProperties": False,
    }


def flatten_calls(actions: View) -> Iterator[tuple[Location, str]]:
    """Make each tool one class, whose fields are its arguments. Yields what stands in the way."""
    shape = shape_of(actions)
    for call in shape.members if isinstance(shape, Union) else [actions]:
        [name] = call.properties["name"].enum or []
        if isinstance(shape_of(call.properties["arguments"]), Struct):
            mark_tool_call(call, str(name))
        else:
            cause = "must be one object, whose `properties` are the tool's arguments"
            yield ("tools", str(name), "parameters"), cause
