"""The differences between two Programs' files, within the room that a page has for them."""

from __future__ import annotations

import difflib
from itertools import islice

from evopolicygym._base.text import clip
from evopolicygym.program import Program
from evopolicygym.report._model import FileChange

_PAGE_LINES = 12_000
_FILE_LINES = 400
_LINE_CHARACTERS = 200
_MOST_FILES = 40
_LARGEST_FILE_LINES = 5_000  # difflib's time grows with the square


class ChangeLog:
    def __init__(self) -> None:
        self._room = _PAGE_LINES

    def between(self, before: Program, after: Program) -> list[FileChange] | None:
        """None once the page is full."""
        old, new = ({name: p.read_bytes(name) for name in p.files} for p in (before, after))
        names = [name for name in sorted({*old, *new}) if old.get(name) != new.get(name)]
        if names and self._room <= 0:
            return None
        changes = [self._file(name, old.get(name), new.get(name)) for name in names[:_MOST_FILES]]
        if rest := len(names[_MOST_FILES:]):
            changes.append(FileChange(name=f"{rest:,} more files", lines=[], note="Not shown."))
        return changes

    def _file(self, name: str, old: bytes | None, new: bytes | None) -> FileChange:
        self._room -= 2
        name += " (new)" if old is None else " (deleted)" if new is None else ""
        sizes = f"from {len(old or b''):,} to {len(new or b''):,} bytes"
        try:
            before, after = ((content or b"").decode().splitlines() for content in (old, new))
        except UnicodeDecodeError:
            return FileChange(name=name, lines=[], note=f"Not text: {sizes}.")
        if max(len(before), len(after)) > _LARGEST_FILE_LINES:
            return FileChange(name=name, lines=[], note=f"Too long to compare: {sizes}.")
        lines = list(islice(difflib.unified_diff(before, after, lineterm=""), 2, None))
        if not lines:
            return FileChange(name=name, lines=[], note=f"No line's text changed: {sizes}.")
        shown = lines[: max(min(_FILE_LINES, self._room), 0)]
        self._room -= len(shown)
        return FileChange(
            name=name,
            lines=[clip(line, _LINE_CHARACTERS) for line in shown],
            note=f"{rest:,} more lines are not shown."
            if (rest := len(lines) - len(shown))
            else None,
            added=sum(line.startswith("+") for line in lines),
            removed=sum(line.startswith("-") for line in lines),
        )
