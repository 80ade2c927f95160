"""Read a source, and write its page whole or not at all."""

from __future__ import annotations

import os
from pathlib import Path

from codegen.files import replace_files
from evopolicygym._base.extras import require_extra
from evopolicygym.errors import InputError
from evopolicygym.report._from_trajectories import Selection, read_trajectory_report
from evopolicygym.report._model import Report
from evopolicygym.trajectory import is_store


def read_report(
    source: str | os.PathLike[str],
    *,
    environment_version: str | None = None,
    policy_version: int | None = None,
    episode: str | None = None,
) -> Report:
    """What the page says of a store, a file of trajectories or the folder of a Run.

    The versions select among trajectories, and `episode` is the id of one to show step by step.
    Raises InputError for a source that cannot be read, or that has nothing to show.
    """
    path, selection = Path(source), Selection(environment_version, policy_version, episode)
    if path.is_dir():
        from evopolicygym.run import is_run_record, read_run

        if is_run_record(path):
            from evopolicygym.report._from_run import read_run_report

            if selection != Selection():
                raise InputError(
                    f"{path} is a Run; versions and Episodes are selected from a trajectory store"
                )
            return read_run_report(read_run(path))
    return read_trajectory_report(path, selection)


def write_report(
    source: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    environment_version: str | None = None,
    policy_version: int | None = None,
    episode: str | None = None,
) -> Report:
    """Write the page for `read_report(source, ...)` to `out`, whose name ends in `.html`.

    An earlier page is replaced once the new one is complete.
    """
    _check_target(Path(source), Path(out))
    require_extra("report", "jinja2", "matplotlib")
    from evopolicygym.report._page import render

    report = read_report(
        source,
        environment_version=environment_version,
        policy_version=policy_version,
        episode=episode,
    )
    replace_files({Path(out): render(report).encode(errors="backslashreplace")})
    return report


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
