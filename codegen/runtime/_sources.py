"""Notices that a file was edited after a module was generated from it."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping

_COMMENT = r"(?<!\S)#[^\r\n]*"
_WORD = r"""[^\s,:\[\]{}"']+"""


class StaleError(ImportError):
    """A generated module no longer says what its source says."""


def checksum(path: str | os.PathLike[str]) -> str:
    """A checksum of a file's words, so that its encoding, layout and comments do not count.

    Parsing the file would be exact, but too slow for an import. `--check` is exact.
    """
    import json
    import zlib

    with open(path, "rb") as file:
        data = file.read()
    text = data.decode(json.detect_encoding(data), errors="replace")
    words = re.findall(_WORD, re.sub(_COMMENT, "", text))
    digest = zlib.crc32(" ".join(word for word in words if word.strip("-.|>")).encode())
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
