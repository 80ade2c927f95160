"""Show text that came from elsewhere: not too much of it, and nothing that steers a terminal."""

from __future__ import annotations

from typing import Literal


def clip(text: str, length: int, keep: Literal["start", "end", "ends"] = "start") -> str:
    """At most `length` characters, with dots for what is left out.

    Keep both `ends` of a traceback or an id, and the `end` of a program's output.
    """
    if len(text) <= length:
        return text
    dots = "..." if keep != "ends" else "\n...\n" if "\n" in text else " ... "
    room = max(length - len(dots), 0)
    head = {"start": room, "end": 0, "ends": room // 2}[keep]
    return (text[:head] + dots + text[len(text) - (room - head) :])[:length]


def printable(text: object, keep: str = "") -> str:
    """Its `str`, with unprintable characters escaped as Python does, except those in `keep`."""
    return "".join(
        each if each.isprintable() or each in keep else ascii(each)[1:-1] for each in str(text)
    )
