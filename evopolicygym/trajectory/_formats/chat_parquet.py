"""Conversations as Parquet, a row each.

A column has one type, so a call's arguments and a tool's parameters are of Parquet's JSON type. A
picture is `<image>` in its message's text, and its bytes are in the row's `images`, as verl has it.
A column or a field that no row uses is left out: verl demands an image processor where it finds
`images`, and some chat templates take a null for a list of calls.
"""

from __future__ import annotations

import base64
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Final

import pyarrow
import pyarrow.parquet
from msgspec import json

from evopolicygym.trajectory._formats.atif import Object
from evopolicygym.trajectory._opening import marked_text

_GROUP_BYTES: Final = 16 * 2**20


def write_rows(rows: Callable[[], Iterable[Object]], path: Path) -> None:
    """Starts over when a later group of rows uses a field that the earlier ones did not."""
    used: set[str] = set()
    while True:
        with ExitStack() as stack:
            writer = None
            for group in _groups(rows()):
                parts = (part for row in group for part in (row, *row["messages"]))
                new = {key for part in parts for key in part if part[key]} - used
                used |= new
                if writer and new:
                    break
                stored, schema = _schema(pyarrow.string(), used), _schema(pyarrow.json_(), used)
                writer = writer or stack.enter_context(
                    pyarrow.parquet.ParquetWriter(path, schema, compression="zstd")
                )
                writer.write_table(pyarrow.Table.from_pylist(group, stored).cast(schema))
            else:
                return


def _groups(rows: Iterable[Object]) -> Iterator[list[Object]]:
    group: list[Object] = []
    size = 0
    for row in rows:
        size += len(json.encode(row))
        group.append(_flat(row))
        if size > _GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group


def _schema(json_type: pyarrow.DataType, used: set[str]) -> pyarrow.Schema:
    def struct(*texts: str, **others: pyarrow.DataType) -> pyarrow.DataType:
        return pyarrow.struct([*((name, pyarrow.string()) for name in texts), *others.items()])

    def if_used(**fields: pyarrow.DataType) -> dict[str, pyarrow.DataType]:
        return {name: kind for name, kind in fields.items() if name in used}

    text = pyarrow.string()
    call = struct("id", "type", function=struct("name", arguments=json_type))
    tool = struct("type", function=struct("name", "description", parameters=json_type))
    more = if_used(reasoning_content=text, tool_call_id=text, tool_calls=pyarrow.list_(call))
    columns: dict[str, pyarrow.DataType] = {
        "trajectory_id": text,
        "messages": pyarrow.list_(struct("role", "content", **more)),
        **if_used(tools=pyarrow.list_(tool), images=pyarrow.list_(struct(bytes=pyarrow.binary()))),
    }
    return pyarrow.schema(columns, metadata={"evopolicygym.sft_format_version": "1"})


def _flat(row: Object) -> Object:
    pictures: list[str] = []
    messages = [
        message
        | {
            "content": marked_text(message["content"], pictures),
            "tool_calls": [_encoded(c, "arguments") for c in message.get("tool_calls", ())] or None,
        }
        for message in row["messages"]
    ]
    tools = [_encoded(tool, "parameters") for tool in row["tools"]]
    images = [{"bytes": base64.b64decode(url.partition(",")[2])} for url in pictures]
    return row | {"messages": messages, "tools": tools, "images": images}


def _encoded(entry: Object, key: str) -> Object:
    function = entry.get("function", entry)  # some producers list bare functions
    text = json.encode(function.get(key, {})).decode()
    return entry | {"type": "function", "function": function | {key: text}}
