"""Conversations as Parquet, a row each.

A column has one type, so a call's arguments and a tool's parameters are of Parquet's JSON type. A
picture is `<image>` in its message's text, and its bytes are in the row's `images`, as verl has it.
"""

from __future__ import annotations

import base64
from collections.abc import Iterable
from pathlib import Path
from typing import Final

import pyarrow
import pyarrow.parquet
from msgspec import json

from evopolicygym.trajectory._formats.atif import Object

_GROUP_BYTES: Final = 16 * 2**20


def write_rows(rows: Iterable[Object], path: Path) -> None:
    stored, schema = _schema(pyarrow.string()), _schema(pyarrow.json_())
    with pyarrow.parquet.ParquetWriter(path, schema, compression="zstd") as writer:
        group: list[Object] = []
        size = 0
        for row in rows:
            size += len(json.encode(row))
            group.append(_flat(row))
            if size > _GROUP_BYTES:
                writer.write_table(pyarrow.Table.from_pylist(group, stored).cast(schema))
                group, size = [], 0
        if group:
            writer.write_table(pyarrow.Table.from_pylist(group, stored).cast(schema))


def _schema(json_type: pyarrow.DataType) -> pyarrow.Schema:
    def struct(*texts: str, **others: pyarrow.DataType) -> pyarrow.DataType:
        return pyarrow.struct([*((name, pyarrow.string()) for name in texts), *others.items()])

    call = struct("id", "type", function=struct("name", arguments=json_type))
    tool = struct("type", function=struct("name", "description", parameters=json_type))
    texts = ("role", "content", "reasoning_content", "tool_call_id")
    columns: dict[str, pyarrow.DataType] = {
        "trajectory_id": pyarrow.string(),
        "messages": pyarrow.list_(struct(*texts, tool_calls=pyarrow.list_(call))),
        "tools": pyarrow.list_(tool),
        "images": pyarrow.list_(struct(bytes=pyarrow.binary())),
    }
    return pyarrow.schema(columns, metadata={"evopolicygym.sft_format_version": "1"})


def _flat(row: Object) -> Object:
    images: list[Object] = []
    messages = [
        message
        | {
            "content": _text(message["content"], images),
            "tool_calls": [_encoded(c, "arguments") for c in message.get("tool_calls", ())] or None,
        }
        for message in row["messages"]
    ]
    tools = [_encoded(tool, "parameters") for tool in row["tools"]]
    return row | {"messages": messages, "tools": tools, "images": images}


def _encoded(entry: Object, key: str) -> Object:
    function = entry.get("function", entry)  # some producers list bare functions
    text = json.encode(function.get(key, {})).decode()
    return entry | {"type": "function", "function": function | {key: text}}


def _text(content: object, images: list[Object]) -> str:
    match content:
        case str(text) | {"text": str(text)}:
            return text
        case list():
            return "\n".join(_text(part, images) for part in content)
        case {"image_url": {"url": str(url)}} if url.startswith("data:"):
            images.append({"bytes": base64.b64decode(url.partition(",")[2])})
            return "<image>"
    return json.encode(content).decode()
