"""A suite's results as text."""

from __future__ import annotations

import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence

from evopolicygym._base.text import printable
from evopolicygym.cli._summary import seed_text
from evopolicygym.suite import NOT_PLAYED, MemberResult, PlayerResult, SuiteResults

_WIDTH = 100


def as_text(results: SuiteResults, folder: str, seed: int | None) -> str:
    splits = ", ".join(dict.fromkeys(member.split for member in results.members))
    facts = {
        "Suite": f"{results.suite} ({splits})",
        "Scale": " ".join(results.scale.split()),
        "Seed": "" if seed is None else seed_text(seed),
        "Kept in": folder,
    }
    heading = [
        textwrap.fill(
            printable(text), _WIDTH, initial_indent=f"{label:9}", subsequent_indent=" " * 9
        )
        for label, text in facts.items()
        if text
    ]
    is_scaled = any(member.anchors for member in results.members)
    blocks = ["\n".join(heading)]
    for player in results.players:
        blocks += [_table(player, is_scaled), "\n".join(_notes(player))]
    return "\n\n".join(filter(None, blocks))


def _table(player: PlayerResult, is_scaled: bool) -> str:
    heading = [
        "Member",
        "Episodes",
        "Failed",
        "Score",
        "95% interval",
        "Normalised",
        "95% interval",
    ]
    rows = [heading, *map(_row, player.members)]
    if total := player.aggregate:
        rows.append(["Mean", *[""] * 4, f"{total.mean:z.3f}", _span(total.interval, "z.3f")])
        rows.append(["Median", *[""] * 4, f"{total.median:z.3f}", ""])
    columns = list(zip(*rows, strict=True))[: 7 if is_scaled else 5]
    padded = [
        [cell.rjust(width) if at in (1, 2, 3, 5) else cell.ljust(width) for cell in column]
        for at, column in enumerate(columns)
        for width in [max(map(len, column))]
    ]
    lines = ("  ".join(row).rstrip() for row in zip(*padded, strict=True))
    return "\n".join([f"Player   {printable(player.name)}", *lines])


def _row(cell: MemberResult) -> list[str]:
    if not (measured := cell.measured):
        return [cell.name, "", "", "-", "not played" if cell.problem == NOT_PLAYED else "", "", ""]
    scaled = ["", ""]
    if cell.normalised is not None:
        scaled = [f"{cell.normalised:z.3f}", _span(cell.normalised_interval, "z.3f")]
    counts = [f"{measured.episodes:,}", f"{measured.failed:,}"]
    return [cell.name, *counts, f"{measured.score:.5g}", _span(measured.interval, ".5g"), *scaled]


def _span(ends: Sequence[float] | None, form: str) -> str:
    return f"{ends[0]:{form}} to {ends[1]:{form}}" if ends else "none"


def _notes(player: PlayerResult) -> Iterator[str]:
    """What several members have in common is said once."""
    notes: dict[str, list[str]] = defaultdict(list)
    for cell in player.members:
        if cell.problem and cell.problem != NOT_PLAYED:
            cause = f"\n{cell.cause}" if cell.cause else ""
            notes[f"no score: {cell.problem}{cause}"].append(cell.name)
        if measured := cell.measured:
            for label, text in (
                ("no interval: ", measured.why_no_interval),
                ("the first failure is ", measured.first_failure),
                ("lower is better", "." * (measured.score_direction == "minimize")),
                ("", measured.note),
            ):
                if text:
                    notes[label + text].append(cell.name)
    for note, names in notes.items():
        who = "Every member" if 1 < len(names) == len(player.members) else ", ".join(names)
        first, *rest = printable(f"{who}: {note}", keep="\n").splitlines()
        yield "\n".join([first, *(f"    {line}" for line in rest)])
    if kept := sum(cell.is_kept for cell in player.members):
        yield f"Kept from before, and not played again: {kept} of {len(player.members)}."
    if not player.aggregate:
        yield f"There is no aggregate, because {player.why_no_aggregate}."
    elif reason := player.aggregate.why_no_interval:
        yield f"The mean has no interval, because {reason}."
