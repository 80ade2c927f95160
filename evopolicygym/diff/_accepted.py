"""The file of changes that someone has accepted, each with its reason."""

from __future__ import annotations

import tomllib
from pathlib import Path

from evopolicygym.errors import InputError

_SHAPE = (
    "must have just a `file`, a `reason` that is not empty, and a list of `changes`, all as text"
)


def accepted_changes(path: Path, subject: Path) -> dict[str, str]:
    """The reason for each change that `path` lists for the file `subject`."""
    try:
        content = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: is not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: is not TOML: {error}") from None
    entries = content.pop("accepted", [])
    if content or not isinstance(entries, list):
        raise InputError(f"{path}: may hold only tables that start with [[accepted]]")
    reasons: dict[str, str] = {}
    for number, entry in enumerate(entries, 1):
        match entry:
            case {"file": str(file), "reason": str(reason), "changes": list(changes), **rest} if (
                reason.strip() and not rest and all(isinstance(each, str) for each in changes)
            ):
                if (path.parent / file).resolve() == subject.resolve():
                    reasons |= dict.fromkeys(changes, " ".join(reason.split()))
            case _:
                raise InputError(f"{path}: [[accepted]] number {number} {_SHAPE}")
    return reasons
