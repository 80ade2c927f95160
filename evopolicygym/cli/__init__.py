"""The `evopolicygym` command. Each module in `_commands` is a sub-command of the same name."""

from evopolicygym.cli._frame import main

__all__ = ["main"]
