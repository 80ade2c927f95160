"""A progress bar on standard error, when that is a terminal."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

_REDRAW_SECONDS = 0.1


@contextmanager
def progress_bar(
    label: str, total: int, status: Callable[[], str] | None = None
) -> Iterator[Callable[[object], None]]:
    """Gives a function to call with each finished item. The bar goes when the block ends.

    `status` gives text to show beside it. That is kept fresh by a thread, so nothing may fork.
    """
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich import progress
    from rich.console import Console

    class Status(progress.ProgressColumn):
        def render(self, task: progress.Task) -> str:
            return status() if status else ""

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        Status(),
        console=Console(stderr=True),
        auto_refresh=bool(status),  # workers are forked, which a drawing thread would make unsafe
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    task = bar.add_task(label, total=total)
    drawn = 0.0

    def advance(_: object) -> None:
        nonlocal drawn
        bar.advance(task)
        if monotonic() - drawn > _REDRAW_SECONDS:
            drawn = monotonic()
            bar.refresh()

    with bar:
        yield advance
