"""Notices a module that another generator wrote."""

from __future__ import annotations

import sys
from typing import Final, NoReturn

VERSION: Final = 2
"""Generated modules import the runtime as `v` and this number."""

_UNVERSIONED: Final = ("Rejected", "require_fresh")
"""Modules of version 1 state no version. Each uses one of these names as it is imported."""


class StaleError(ImportError):
    """A generated module must be generated again."""


def explain_missing(name: str) -> NoReturn:
    """Raise StaleError for a name that another generator's modules use, else AttributeError."""
    version = int(name[1:]) if name[:1] == "v" and name[1:].isdecimal() else VERSION
    if version == VERSION and name not in _UNVERSIONED:
        raise AttributeError(f"module 'codegen.runtime' has no attribute {name!r}")
    frame = sys._getframe()
    while frame.f_back and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    age, remedy = (
        ("a newer", "upgrade evopolicygym, or ") if version > VERSION else ("an older", "")
    )
    raise StaleError(
        f"{frame.f_code.co_filename} was written by {age} generator; "
        f"{remedy}regenerate it with `python -m codegen`"
    )
