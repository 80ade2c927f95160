"""Notices that a file was edited after a module was generated from it.

A module holds the checksum of each file's parsed content, so that every change of meaning counts
and no change of layout, comments or encoding does. Parsing is too slow for each import, so bytes
that have passed are kept in `__pycache__`, and the same bytes pass again unparsed.
"""

from __future__ import annotations

import contextlib
import importlib.util
import os
from collections.abc import Mapping
from pathlib import Path

from codegen._problems import SchemaError
from codegen.runtime import StaleError

__all__ = ["checksum", "require_fresh"]


def checksum(path: Path) -> str:
    """Raises SchemaError if the file cannot be parsed. The order of keys counts, as fields do."""
    import hashlib
    import json

    from codegen._documents import load

    document = load(path)
    if document.problems:
        raise SchemaError(document.problems)
    return hashlib.sha256(json.dumps(document.content).encode()).hexdigest()[:16]


def require_fresh(module_file: str, checksums: Mapping[str, str]) -> None:
    """Raise StaleError if a source has changed. A package need not ship its sources."""
    module = Path(module_file).resolve()
    cache = Path(importlib.util.cache_from_source(module)).parent
    for number, (relative, expected) in enumerate(checksums.items()):
        path = Path(os.path.normpath(module.parent / relative))
        if path.is_file() and not _is_fresh(path, expected, cache / f"{module.stem}.{number}.seen"):
            raise StaleError(
                f"{path} has changed since its types were generated; run `python -m codegen`"
            )


def _is_fresh(path: Path, expected: str, seen: Path) -> bool:
    data = path.read_bytes()
    # The length is there so that half a record is never the record of a shorter file.
    record = f"{expected} {len(data)}\n".encode() + data
    with contextlib.suppress(OSError):
        if seen.read_bytes() == record:
            return True
    try:
        if checksum(path) != expected:
            return False
    except SchemaError:
        return False
    with contextlib.suppress(OSError):  # where nothing can be written, each import parses
        seen.parent.mkdir(parents=True, exist_ok=True)
        seen.write_bytes(record)
    return True
