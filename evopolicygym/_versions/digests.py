"""The digest of a file's meaning: no line endings and, where its syntax is known, no layout."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import time
from functools import lru_cache
from pathlib import Path
from typing import Final

from evopolicygym._versions.syntax import parse, short_digest, tree_digest

_CHUNK: Final = 2**20
_PARSED: Final = {".json": 4 * 2**20, ".toml": 2**18, ".yaml": 2**16, ".yml": 2**16, ".py": 2**22}
"""The most bytes that are parsed. A larger file counts as text."""
_KEPT_FROM: Final = 8 * 2**20
_SETTLED_NANOSECONDS: Final = 2 * 10**9  # a second edit so soon may leave the times as they were
_MARK: Final = b"\xef\xbb\xbf"


def file_digest(path: Path) -> str:
    """Raises OSError. A large file is read once, until it changes, by all of a user's processes."""
    status = path.stat()
    if time.time_ns() - status.st_ctime_ns < _SETTLED_NANOSECONDS:
        return _read(path, status.st_size)
    return _recall(path, status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(4096)
def _recall(path: Path, size: int, *stamp: int) -> str:
    if size < _KEPT_FROM:
        return _read(path, size)
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    note = Path(home, "evopolicygym", "digests", short_digest(os.path.abspath(path))[1:])
    key = f"{(size, *stamp)} "
    with contextlib.suppress(OSError, ValueError):
        if (text := note.read_text()).startswith(key) and text.endswith("\n"):
            return text[len(key) : -1]
    digest = _read(path, size)
    with contextlib.suppress(OSError):  # where nothing can be written, each process reads
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(f"{key}{digest}\n")
    return digest


def _read(path: Path, size: int) -> str:
    if size <= _PARSED.get(path.suffix.lower(), -1) and (digest := _parsed(path)):
        return digest
    hasher = hashlib.sha256()
    with path.open("rb") as file:
        chunk = file.read(_CHUNK)
        is_text = b"\0" not in chunk and _is_utf8(chunk[:4096])
        chunk = chunk.removeprefix(_MARK) if is_text else chunk
        while chunk:
            if is_text and b"\r" in chunk:
                while chunk.endswith(b"\r") and (more := file.read(1)):
                    chunk += more
                chunk = chunk.replace(b"\r\n", b"\n")
            hasher.update(chunk)
            chunk = file.read(_CHUNK)
    return short_digest(hasher.digest())


def _is_utf8(start: bytes) -> bool:
    """Allows for a last character that was cut, and for the odd letter of another encoding."""
    return start.decode(errors="replace").count("\ufffd") <= len(start) // 16


def _parsed(path: Path) -> str | None:
    """The order of keys counts, since code may go by it."""
    suffix, data = path.suffix.lower(), path.read_bytes()
    if suffix == ".py":
        return tree_digest(tree) if (tree := parse(data)) else None
    with contextlib.suppress(ValueError, RecursionError):
        if suffix == ".json":
            return short_digest(json.dumps(json.loads(data)))
        if suffix == ".toml":
            import tomllib

            return short_digest(json.dumps(tomllib.loads(data.decode("utf-8-sig")), default=str))
        from ruamel.yaml import YAML
        from ruamel.yaml.error import YAMLError

        # Events, not values: readers of YAML disagree on what `no` or `1e3` is, unless it is quoted.
        with contextlib.suppress(YAMLError):
            events = [
                [type(event).__name__]
                + [str(getattr(event, name, "")) for name in ("anchor", "tag", "value")]
                + [str(hasattr(event, "value") and not event.style)]
                for event in YAML(typ="safe", pure=True).parse(data)
            ]
            return short_digest(json.dumps(events))
    return None
