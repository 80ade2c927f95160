"""Read a source, and write its page whole or not at all."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from codegen.files import replace_files
from evopolicygym._base.extras import require_extra
from evopolicygym.errors import InputError
from evopolicygym.report._figures import figures
from evopolicygym.report._model import Report
from evopolicygym.report._outcomes import Selection, Setting, choose
from evopolicygym.report._sources import Source, open_source
from evopolicygym.trajectory import is_store

if TYPE_CHECKING:
    from evopolicygym.benchmark import Benchmark


def read_report(
    source: str | os.PathLike[str],
    *,
    environment_version: str | None = None,
    policy_version: int | None = None,
    program: str | None = None,
    split: str | None = None,
    episode: str | int | Iterable[str | int] | None = None,
) -> Report:
    """The figures of a store, a file of trajectories or the folder of a Run.

    The keywords are as for `find_episode`, except that `episode` may name several. Nothing is played.
    Raises InputError for a source that cannot be read, or that has nothing to show.
    """
    selection = Selection(environment_version, policy_version, program, split)
    with open_source(Path(source)) as opened:
        return _read(Path(source), opened, selection, episode)[0]


def write_report(
    source: str | os.PathLike[str],
    out: str | os.PathLike[str] | BinaryIO,
    *,
    environment_version: str | None = None,
    policy_version: int | None = None,
    program: str | None = None,
    split: str | None = None,
    episode: str | int | Iterable[str | int] | None = None,
    benchmark: Benchmark | None = None,
    replay: bool = True,
) -> Report:
    """Write the page for `read_report(source, ...)` to `out`: a name ending in `.html`, or a stream.

    An earlier page is replaced once the new one is complete. Pictures are made by replay, on
    `benchmark` or else the installed one, and a few Episodes that a Run did not keep are played again
    by its Programs, confined. With `replay=False` no Environment or Program runs.
    """
    if isinstance(out, str | os.PathLike):
        _check_target(Path(source), Path(out))
    require_extra("report", "jinja2")
    from evopolicygym.report._page import render

    selection = Selection(environment_version, policy_version, program, split)
    with open_source(Path(source), benchmark) as opened:
        report, settings = _read(Path(source), opened, selection, episode)
        page = render(report, opened, settings, replay=replay).encode(errors="backslashreplace")
    if isinstance(out, str | os.PathLike):
        replace_files({Path(out): page})
    else:
        out.write(page)
    return report


def _read(
    path: Path, source: Source, selection: Selection, wishes: str | int | Iterable[str | int] | None
) -> tuple[Report, Sequence[Setting]]:
    settings = selection.narrow(source.settings, str(path))
    words = [wishes] if isinstance(wishes, str | int) else wishes or ()
    asked = [each for word in words for each in choose(settings, word, str(path))]
    wanted = {each.setting for each in asked}
    settings.sort(key=lambda each: each not in wanted)  # or a long page might leave them out
    numbers = list(dict.fromkeys(each.outcome.number for each in asked))
    return figures(Path(os.path.abspath(path)).name, source, settings, numbers), settings


def _check_target(source: Path, out: Path) -> None:
    target = Path(os.path.realpath(out))
    if target.exists() and target.samefile(source):
        raise InputError(f"{out} is the source; write the page to another path")
    if target.is_dir():
        raise InputError(f"{out} is a folder; name a file, such as {out / 'report.html'}")
    # This also keeps a slip of the hand from replacing a store, a journal or a Program.
    if target.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"the page's name must end in .html, unlike {target.name}")
    if is_store(target):
        raise InputError(f"{out} is a database, and is not replaced")
    # Deeper in a Run, it would change a recorded Program or show the agent held-out results.
    if source.resolve() in target.parent.parents:
        raise InputError(f"{out} is inside a folder of {source}; write the page to another path")
