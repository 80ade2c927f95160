"""Notices that a file was edited after a module was generated from it."""

from __future__ import annotations

import os
from collections.abc import Mapping


class StaleError(ImportError):
    """A generated module no longer says what its source says."""


def checksum(path: str | os.PathLike[str]) -> str:
    """The same for any encoding, line ending, blank line or line that is only a comment."""
    import json
    import zlib

    with open(path, "rb") as file:
        data = file.read()
    lines = data.decode(json.detect_encoding(data), errors="replace").splitlines()
    kept = [line.rstrip() for line in lines if line.lstrip()[:1] not in ("", "#")]
    digest = zlib.crc32("\n".join(kept).encode())
    return f"{digest:08x}"


def require_fresh(module_file: str, checksums: Mapping[str, str]) -> None:
    """Raise StaleError if a source has changed. A package need not ship its sources."""
    folder = os.path.dirname(os.path.realpath(module_file))
    for relative, expected in checksums.items():
        path = os.path.normpath(os.path.join(folder, relative))
        if os.path.isfile(path) and checksum(path) != expected:
            raise StaleError(
                f"{path} has changed since its types were generated; run `python -m codegen`"
            )
