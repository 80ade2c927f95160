"""The source of generated code that is in no file."""

from __future__ import annotations

from collections import deque

recent: deque[str] = deque(maxlen=32)
"""What `codegen.generate` gave last, since its caller may `exec` that."""

IN_MEMORY = "__sources__"
"""The global under which a namespace that was compiled in memory lists its sources."""


def remember_source(source: str) -> str:
    recent.append(source)
    return source
