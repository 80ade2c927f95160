"""What a user can say about how schemas are read."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple


class Options(NamedTuple):
    folders: Mapping[str, Path] = {}
    """The folder that holds the files of the addresses that start with each prefix."""
    asserts_formats: bool | None = None
    """None leaves it to each schema's draft."""
    provide: Callable[[Path], object] = lambda path: None
    """Called before a file is looked for, so that it can be put there first."""


DEFAULTS = Options()
