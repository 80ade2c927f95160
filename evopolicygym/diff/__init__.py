"""Whether a changed schema still takes every value, and what a changed benchmark file does."""

from evopolicygym._records.commands_generated.diff import Change, Diff
from evopolicygym.diff._api import diff_files
from evopolicygym.diff._git import last_release

__all__ = ["Change", "Diff", "diff_files", "last_release"]
