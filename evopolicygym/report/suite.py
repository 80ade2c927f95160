"""A suite's results as one page. It loads nothing, has no script, and shows no seed."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO, Final, NamedTuple

from codegen.files import replace_files
from evopolicygym._base.extras import require_extra
from evopolicygym.errors import InputError
from evopolicygym.statistics import Interval
from evopolicygym.suite import NOT_PLAYED, SuiteResults, read_suite_results

__all__ = ["check_suite_page", "write_suite_page"]

_WIDEST: Final = (-1.0, 2.0)
"""One failed member can be at -20, and would squeeze all the others into a dot."""


def write_suite_page(
    results: SuiteResults | str | os.PathLike[str], out: str | os.PathLike[str] | BinaryIO
) -> SuiteResults:
    """Write the page for what `play_suite` gave, or for the latest table in its folder.

    `out` is a binary file, or a path that ends in `.html`. An earlier page is replaced once the new
    one is complete.
    """
    if isinstance(out, str | os.PathLike):
        check_suite_page(out)
    require_extra("a suite's page", "jinja2")
    from evopolicygym.report._page import fill

    if not isinstance(results, SuiteResults):
        results = read_suite_results(results)
    page = fill(
        "suite.html",
        title=f"{results.suite} · EvoPolicyGym suite",
        styles=["suite"],
        results=results,
        ruler=_Ruler.of(results),
        around=_around,
        not_played=NOT_PLAYED,
    )
    content = page.encode(errors="backslashreplace")
    if isinstance(out, str | os.PathLike):
        replace_files({Path(out): content})
    else:
        out.write(content)
    return results


def check_suite_page(out: str | os.PathLike[str]) -> None:
    """Raises InputError if the page could not be written, so that this is known before a long wait."""
    target = Path(os.path.realpath(out))
    if target.is_dir():
        raise InputError(f"{out} is a folder; name a file, such as {Path(out, 'suite.html')}")
    if target.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"the page's name must end in .html, unlike {target.name}")
    require_extra("a suite's page", "jinja2")


def _around(mean: float, ends: Sequence[float] | None) -> Interval | None:
    return Interval(mean, *ends) if ends else None


class _Ruler(NamedTuple):
    """Places normalised scores, in percent. It always spans both anchors."""

    low: float
    high: float

    @classmethod
    def of(cls, results: SuiteResults) -> _Ruler:
        cells = [cell for player in results.players for cell in player.members]
        values = [0.0, 1.0, *(cell.normalised or 0.0 for cell in cells)]
        values += [end for cell in cells for end in cell.normalised_interval or ()]
        return cls(max(min(values), _WIDEST[0]) - 0.05, min(max(values), _WIDEST[1]) + 0.05)

    def at(self, value: float) -> float:
        return round(
            100 * (min(max(value, self.low), self.high) - self.low) / (self.high - self.low), 2
        )

    @property
    def ticks(self) -> list[float]:
        return [half / 2 for half in range(-2, 5) if self.low <= half / 2 <= self.high]
