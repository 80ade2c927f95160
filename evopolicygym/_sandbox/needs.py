"""What a Program needs of the installation."""

from __future__ import annotations

import sys

from evopolicygym._sandbox._imports import scan
from evopolicygym.program import Program


def needed_modules(program: Program) -> list[str]:
    """The top-level modules that it seems to import, but for its own and the standard library."""
    imports = scan(program, None)
    tops = {name.partition(".")[0] for name in (*imports.preload, *imports.others)}
    return sorted(tops - sys.stdlib_module_names)
