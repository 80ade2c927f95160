"""Notices a module that another generator wrote."""

from __future__ import annotations

import sys
from typing import Final

VERSION: Final = 2
"""Raise it when modules that are already generated would no longer work with this runtime."""

RETIRED: Final = frozenset({"Rejected", "require_fresh"})
"""Names that earlier modules use before they state a version; those of version 1 state none."""


class StaleError(ImportError):
    """A generated module must be generated again."""


def require_version(version: int) -> None:
    """Raise StaleError unless the calling module was written for this runtime."""
    if version != VERSION:
        raise outdated(version)


def outdated(version: int) -> StaleError:
    """The error for the module that called this function's caller."""
    module = sys._getframe(2).f_code.co_filename
    if version > VERSION:
        remedy = "upgrade evopolicygym, or regenerate it with `python -m codegen`"
        return StaleError(f"{module} was written by a newer generator; {remedy}")
    return StaleError(
        f"{module} was written by an older generator; regenerate it with `python -m codegen`"
    )
