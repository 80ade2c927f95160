"""The user's secret, from which default seeds follow. It is drawn at its first use.

No Policy and no agent may read `folders()`.
"""

from __future__ import annotations

import os
import re
import tempfile
from pathlib import Path

from codegen.files import replacing
from evopolicygym.errors import InputError

HEADER = b"evopolicygym-secret/v1 "
_FORM = re.compile(re.escape(HEADER) + rb"([0-9a-f]{64})\s*")
_NAME = "secret"


def folders() -> list[Path]:
    """Where the secret may be kept: the user's own place, and one for a user without a home."""
    places = (os.environ.get("XDG_STATE_HOME", ""), os.path.expanduser("~/.local/state"))
    own = [Path(place, "evopolicygym", "seed") for place in places if os.path.isabs(place)]
    return [*own[:1], _shared_place()]


def user_secret() -> bytes:
    """Raises InputError if it is damaged, or if there is no place to keep it."""
    causes = []
    for folder in folders():
        try:
            if not (folder / _NAME).exists():
                _draw(folder)
            if folder == _shared_place() and folder.lstat().st_uid != os.geteuid():
                causes.append(f"{folder}: it belongs to another user")
                continue
            return _read(folder / _NAME)
        except OSError as error:
            causes.append(f"{folder}: {error.strerror}")
    raise InputError(
        f"the secret of the default seed cannot be kept ({'; '.join(causes)}); "
        "give a seed, or set XDG_STATE_HOME to a folder that you can write to"
    )


def _shared_place() -> Path:
    return Path(tempfile.gettempdir(), f"evopolicygym-seed-{os.geteuid()}")


def _draw(folder: Path) -> None:
    """A folder cannot replace one that has a file, so of two first uses at once only one wins."""
    try:
        with replacing(folder) as draft:
            draft.mkdir(mode=0o700)
            (draft / _NAME).touch(mode=0o600)
            (draft / _NAME).write_bytes(HEADER + os.urandom(32).hex().encode() + b"\n")
    except OSError:
        if not (folder / _NAME).exists():
            raise


def _read(path: Path) -> bytes:
    if match := _FORM.fullmatch(path.read_bytes()):
        return bytes.fromhex(match[1].decode())
    raise InputError(
        f"{path} is damaged; restore it, or delete it to get other default Episodes from now on"
    )
