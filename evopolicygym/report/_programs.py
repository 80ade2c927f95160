"""A Run's Programs for the page, which compares any two. A line that they share is kept once."""

from __future__ import annotations

import zlib
from collections.abc import Collection
from hashlib import sha256
from typing import TYPE_CHECKING

from evopolicygym._base import spool
from evopolicygym._base.json_values import Json
from evopolicygym._base.snapshot import files_of
from evopolicygym._base.text import clip
from evopolicygym.program import Program
from evopolicygym.report import _limits
from evopolicygym.report._blocks import as_text
from evopolicygym.report._privacy import Redactor

if TYPE_CHECKING:
    from evopolicygym.run import StoredRun

_ELSEWHERE = "The Run's folder has each Program, as submissions/ID/program."


def describe_programs(run: StoredRun, shown: Collection[str]) -> Json:
    """The initial Program, the selected one, and the latest of the submissions that are `shown`."""
    chosen = run.selected_submission_id
    latest = [each.submission_id for each in run.submissions if each.submission_id in shown]
    names = {*latest[-_limits.ROWS - 1 :], chosen}
    submissions = [each for each in run.submissions if each.submission_id in names]
    shelf = _Shelf(Redactor([run.config.seed]))
    listed = {"initial Program": shelf.add(run.initial_program())}
    listed |= dict.fromkeys((each.submission_id for each in submissions), None)
    # Room goes to the selected one first, and then to the latest.
    for each in sorted(submissions, key=lambda each: (each.submission_id != chosen, -each.number)):
        listed[each.submission_id] = shelf.add(each.program())
    return {
        "programs": [{"label": label, "files": files} for label, files in listed.items()],
        "files": shelf.files,
        "lines": list(shelf.texts),
        "selected": list(listed).index(chosen) if chosen else len(listed) - 1,
    }


class _Shelf:
    def __init__(self, hidden: Redactor) -> None:
        self.files: list[Json] = []
        self.texts: list[Json] = []
        self._hidden = hidden
        self._places: dict[bytes, int] = {}
        self._lines: dict[str, int] = {}
        self._room = _limits.PROGRAM_BYTES

    def add(self, program: Program) -> Json:
        files = files_of(program).items()
        return [[clip(name, 300, "ends"), self._place(file.content)] for name, file in files]

    def _place(self, content: spool.Content) -> int:
        digest, size, start = sha256(), 0, b""
        for chunk in spool.chunks(content):
            digest.update(chunk)
            size += len(chunk)
            start += chunk if size <= _limits.FILE_BYTES else b""
        if digest.digest() not in self._places:
            self._places[digest.digest()] = len(self.files)
            self.files.append({"size": size, **self._describe(start, size)})
        return self._places[digest.digest()]

    def _describe(self, content: bytes, size: int) -> dict[str, Json]:
        if size > _limits.FILE_BYTES:
            return {"why": f"It is too large for this page. {_ELSEWHERE}"}
        try:
            lines = [line.decode() for line in content.splitlines()]
        except UnicodeDecodeError:
            return {"why": "It is not text."}
        known, first = self._lines, len(self._lines)
        unseen = dict.fromkeys(line for line in lines if line not in known)
        new = {line: first + at for at, line in enumerate(unseen)}
        numbers: list[Json] = [known[line] if line in known else new[line] for line in lines]
        cost = len(zlib.compress(as_text([list(new), numbers]).encode()))
        if cost > self._room:
            return {"why": f"The page had no room left for it. {_ELSEWHERE}"}
        self._room -= cost
        known.update(new)
        self.texts += map(self._hidden.text, new)
        return {"lines": numbers}
