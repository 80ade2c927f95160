"""Data for the page's script. As base64 it can hold no markup, whatever text is in it."""

from __future__ import annotations

import base64
import gzip
import json

from evopolicygym._base.json_values import Json

as_text = json.JSONEncoder(separators=(",", ":"), check_circular=False, allow_nan=False).encode


def pack(text: str) -> bytes:
    return gzip.compress(text.encode(), compresslevel=6, mtime=0)


class Blocks(dict[str, str]):
    """By the name that `block` in dom.js takes."""

    def add(self, name: str, content: Json | bytes) -> int:
        """Takes JSON, or what `pack` made of it. Gives its size when packed."""
        packed = content if isinstance(content, bytes) else pack(as_text(content))
        self[name] = base64.b64encode(packed).decode()
        return len(packed)
