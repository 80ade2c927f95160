"""Open a store, a file of trajectories or a Run, and find an Episode in it."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from evopolicygym.errors import InputError
from evopolicygym.report._outcomes import Chosen, Outcome, Selection, Setting, choose
from evopolicygym.report._privacy import Redactor
from evopolicygym.report._recorded import RecordedEpisode
from evopolicygym.report._store_source import StoreSource
from evopolicygym.trajectory import Store, import_trajectories, is_store

if TYPE_CHECKING:
    from evopolicygym.benchmark import Benchmark
    from evopolicygym.run import StoredRun


class Source(Protocol):
    @property
    def settings(self) -> Sequence[Setting]: ...

    @property
    def run(self) -> StoredRun | None: ...

    def task_of(self, outcome: Outcome) -> Hashable:
        """What it shares with exactly those Episodes that can be watched beside it."""

    def has_steps(self, outcome: Outcome) -> bool:
        """Whether any of its steps were kept."""

    def redactor(self, chosen: Chosen) -> Redactor: ...

    def episode(self, chosen: Chosen, *, insist: bool = False) -> RecordedEpisode: ...


def find_episode(
    source: str | os.PathLike[str],
    which: str | int = "worst",
    *,
    environment_version: str | None = None,
    policy_version: int | None = None,
    program: str | None = None,
    split: str | None = None,
    benchmark: Benchmark | None = None,
) -> RecordedEpisode:
    """One Episode of a store, a file of trajectories or the folder of a Run.

    `which` is `worst`, `median`, `best`, an index, an id or the start of one. The next four keywords
    narrow what is chosen from. `benchmark` is for replay, in place of the installed one. Where a Run
    did not keep the Episode's steps, its recorded Program plays it again, confined. Raises
    InputError unless exactly one Episode fits.
    """
    selection = Selection(environment_version, policy_version, program, split)
    name = os.fspath(source)
    with open_source(Path(source), benchmark) as opened:
        first, *others = choose(selection.narrow(opened.settings, name), which, name)
        if others:
            raise InputError(
                f"{name} has {len(others) + 1} environment versions, each with its own {which} "
                "Episode; choose one with --environment-version"
            )
        return opened.episode(first, insist=True)


@contextmanager
def open_source(path: Path, benchmark: Benchmark | None = None) -> Iterator[Source]:
    with ExitStack() as stack:
        if path.is_dir():
            from evopolicygym.report._run_source import RunSource
            from evopolicygym.run import is_run_record, read_run

            if is_run_record(path):
                run = read_run(path)
                kept = run.trajectories if run.trajectories and run.trajectories.is_file() else None
                yield RunSource(run, stack.enter_context(Store(kept)) if kept else None, benchmark)
                return
        stored = path
        if not is_store(path):  # through a store, it is read once, and a repeated line counts once
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="evopolicygym-report-"))
            import_trajectories(path, stored := Path(folder, "trajectories.sqlite"))
        source = StoreSource(stack.enter_context(Store(stored)), benchmark)
        if not source.settings:
            raise InputError(f"{path} has no trajectories")
        yield source
