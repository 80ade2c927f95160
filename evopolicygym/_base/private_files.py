"""Recognize the files that no Policy and no agent may be handed: seeds and credentials."""

from __future__ import annotations

import posixpath
import re
import zlib
from collections.abc import Mapping
from contextlib import suppress

from evopolicygym._base import secret
from evopolicygym._base.file_tree import File
from evopolicygym._base.spool import Content, chunks

_HEAD_BYTES = 2**16
_CREDENTIALS = re.compile(
    r"(?!.*\.(example|sample|template|dist)$)"
    r"(\.env(rc)?([._~-].*)?|.+\.env|\.netrc|\.pypirc|\.git-credentials)",
    re.IGNORECASE | re.DOTALL,
)
_COMPANION = re.compile(r"(.+\.(?:db|sqlite3?))-(?:wal|shm|journal)", re.DOTALL)
# Not only at the start: a store's log, and an archive, have its first page further on.
_STORE = re.compile(rb"SQLite format 3\0.{52}EPGt", re.DOTALL)
_JSON = re.compile(rb"(\xef\xbb\xbf)?\s*[\[{]")
_RUN = re.compile(rb'"schema":\s*"evopolicygym/run-start/')
_EPISODES = re.compile(rb'"environment_seed":\s*\d|\A\W*format_version\W+\d+\W+trajectory_id')


def find_private(files: Mapping[str, File]) -> str | None:
    """The first such file, with what it is, as in `s.db, a trajectory store`."""
    for path, file in files.items():
        head, (folder, name) = _head(file.content), posixpath.split(path)
        companion = _COMPANION.fullmatch(path)
        if _CREDENTIALS.fullmatch(name):
            return f"{path}, a file of credentials"
        if head.startswith(secret.HEADER):
            return f"{path}, the secret of your default seeds"
        if _STORE.search(head):
            return f"{path}, a trajectory store, with its seeds"
        if companion and companion[1] not in files:
            return f"{path}, part of a database that has gone, such as a trajectory store"
        if _JSON.match(head) and _RUN.search(head):
            return f"{folder or path}, the record of a Run, with its seed"
        if _JSON.match(head) and _EPISODES.search(head):
            return f"{path}, a record of Episodes, with their seeds"
    return None


def _head(content: Content) -> bytes:
    head = next(chunks(content), b"")[:_HEAD_BYTES]
    with suppress(zlib.error):
        if head.startswith(b"\x1f\x8b"):
            return zlib.decompressobj(wbits=31).decompress(head, _HEAD_BYTES)
    return head
