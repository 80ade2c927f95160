"""The folder in which a suite keeps its progress.

suite-results.json       the latest table, rewritten after each member
members/NAME/KEY.json    a finished score
members/NAME/KEY.db      a model's Episodes
members/NAME/KEY.run-N/  an agent's Run

KEY is a digest of all that the score depends on. So nothing has to be found stale: whatever has
changed has another name, and several players or commands can share the folder.
"""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Final, NamedTuple, TypeVar

from codegen.files import replace_files
from evopolicygym._records.converter import from_json, to_json
from evopolicygym._records.suites import KeptScore, Measurement, SuiteResults
from evopolicygym.errors import InputError

_TABLE: Final = "suite-results.json"
_MEMBERS: Final = "members"

_Stored = TypeVar("_Stored", KeptScore, SuiteResults)


class Slot(NamedTuple):
    """The place of one player's work on one member."""

    root: Path
    member: str
    key: str

    def path(self, suffix: str) -> Path:
        return self.root / _MEMBERS / self.member / f"{self.key[-20:]}{suffix}"

    def relative(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def kept(self) -> Measurement | None:
        """Raises InputError for a file that is damaged, or that was put there from elsewhere."""
        if not (path := self.path(".json")).exists():
            return None
        kept = _load(path, KeptScore, "; delete it to play this member again")
        if kept.key != self.key:
            raise InputError(f"{path} is the score of something else; delete it")
        return kept.measured

    def keep(self, measured: Measurement) -> None:
        _save(self.path(".json"), KeptScore(self.key, measured))


def check_folder(root: Path) -> None:
    """Raises InputError unless the folder is new, empty or a suite's own."""
    if is_suite_folder(root):
        _load(root / _TABLE, SuiteResults, "; delete it, which loses no score")
    elif os.path.lexists(root) and not root.is_dir():
        raise InputError(f"{root} is not a folder")
    elif root.is_dir() and {n for n in os.listdir(root) if not n.startswith(".")} - {_MEMBERS}:
        raise InputError(f"{root} has other files; name a new folder for the suite's results")


def save_table(root: Path, results: SuiteResults) -> None:
    root.mkdir(mode=0o700, parents=True, exist_ok=True)  # it has seeds
    _save(root / _TABLE, results)


def is_suite_folder(path: str | os.PathLike[str]) -> bool:
    """Whether `path` is a folder with a suite's results."""
    return os.path.isfile(Path(path, _TABLE))


def read_suite_results(folder: str | os.PathLike[str]) -> SuiteResults:
    """The table of the latest `play_suite` in this folder, finished or not. Raises InputError."""
    if not is_suite_folder(folder):
        raise InputError(f"{os.fspath(folder)} has no {_TABLE}")
    results = _load(path := Path(folder, _TABLE), SuiteResults, "")
    names = [member.name for member in results.members]
    if any([each.name for each in player.members] != names for player in results.players):
        raise InputError(f"{path} is damaged: a player's members are not those of the suite")
    return results


def _save(path: Path, record: KeptScore | SuiteResults) -> None:
    replace_files({path: json.dumps(to_json(record), allow_nan=False).encode() + b"\n"})


def _load(path: Path, kind: type[_Stored], remedy: str) -> _Stored:
    try:
        return from_json(kind, json.loads(path.read_bytes()))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged or of another version ({error}){remedy}") from None
