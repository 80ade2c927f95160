"""A comparison as text."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Sequence

from evopolicygym._base.text import printable
from evopolicygym.cli._summary import repeats_text, seed_text
from evopolicygym.comparison import Comparison, Entry, StoreComparison
from evopolicygym.statistics import Interval


def as_text(comparison: Comparison | StoreComparison, noun: str = "Program") -> str:
    """`noun` is what was compared."""
    spec, pairs = comparison.benchmark, comparison.differences
    better = "higher" if spec.score_direction == "maximize" else "lower"
    level = f"{comparison.confidence * 100:g}%"
    names = [entry.name for entry in comparison.entries]
    marks = {name: f"#{number}" for number, name in enumerate(names, 1)}
    programs = [
        (f"{marks[e.name]} {e.name}", f"{e.score:.6g}", _span(e.interval), str(e.failures))
        for e in comparison.entries
    ]
    differences = [
        (
            f"{marks[pair.program]} - {marks[pair.reference]}",
            f"{pair.difference:+.4g}",
            _span(pair.interval, "+.4g"),
            f"{pair.wins}/{pair.losses}/{pair.ties}",
            pair.verdict.replace("_", " "),
        )
        for pair in pairs
    ]
    heading = ("Pair", "Difference", f"{level} interval", "Won/lost/tied", "Verdict")
    reasons = {marks[entry.name]: entry.why_no_interval for entry in comparison.entries}
    reasons |= {row[0]: pair.why_no_interval for row, pair in zip(differences, pairs, strict=True)}
    notes = [f"{mark} has no interval: {reason}." for mark, reason in reasons.items() if reason]
    notes.append(conclusion(comparison))
    if len(pairs) > 1:
        notes.append(f"The {len(pairs)} intervals are widened so that all hold at {level}.")
    failures = []
    if isinstance(comparison, StoreComparison):
        played = _shared_tasks(comparison)
    else:
        config, first = comparison.config, comparison.entries[0].result
        played = (
            f"Episodes   the same {len(first.episodes):,} for each ({config.split})"
            f"{repeats_text(first)}\nSeed       {seed_text(config.seed)}"
        )
        failures = [_failures(entry) for entry in comparison.entries if entry.failures]
        if comparison.method == "paired_bootstrap":
            notes.append("This score is no mean over Episodes, so the intervals are by resampling.")
    blocks = [
        printable(f"Benchmark  {spec.id} ({spec.primary_metric}, {better} is better)")
        + f"\n{played}",
        _table([(noun, "Score", f"{level} interval", "Failed"), *programs]),
        _table([heading, *differences]),
        *failures,
        "\n".join(notes),
    ]
    return "\n\n".join(blocks)


def _shared_tasks(comparison: StoreComparison) -> str:
    split = f" ({printable(comparison.split)})" if comparison.split else ""
    lines = [f"Tasks      the {comparison.tasks:,} that all have played{split}"]
    lines += [
        f"           {entry.name} has {entry.tasks_left_out:,} more, which are left out"
        for entry in comparison.entries
        if entry.tasks_left_out
    ]
    return "\n".join(lines)


def conclusion(comparison: Comparison | StoreComparison) -> str:
    names = [entry.name for entry in comparison.entries]
    if best := comparison.best:
        return f"{best} is better than {_listing([name for name in names if name != best])}."
    if len(names) > 2:
        beaten = [name for name in names if name not in comparison.contenders]
        ruled_out = f" Beaten by another: {_listing(beaten)}." if beaten else ""
        return f"Cannot tell with this many Episodes which is best.{ruled_out}"
    return f"Cannot tell with this many Episodes which is better. {_doubt(comparison)}".rstrip()


def _doubt(comparison: Comparison | StoreComparison) -> str:
    (pair,) = comparison.differences
    results = [entry.result for entry in comparison.entries if isinstance(entry, Entry)]
    if len({each.program_digest for each in results if each.confinement}) == 1:
        return "The two have the same files."
    if not pair.wins + pair.losses:
        return "They scored the same on every one."
    reasons = []
    if pair.episodes_needed and not (
        pair.interval and pair.interval.low <= 0 <= pair.interval.high
    ):
        reasons.append(f"They differ on only {pair.wins + pair.losses}, which chance can do.")
    if pair.episodes_needed:
        reasons.append(f"About {pair.episodes_needed:,} would show a difference of this size.")
    return " ".join(reasons)


def _failures(entry: Entry) -> str:
    failed = [episode for episode in entry.result.episodes if episode.failure]
    counts = Counter(episode.failure for episode in failed).most_common()
    kinds = ", ".join(f"{count} {kind}" for kind, count in counts)
    return (
        f"{entry.name} failed ({kinds}), which counts as the Benchmark scores it. The first:\n"
        + textwrap.indent(failed[0].detail or "", "  ")
    )


def _span(interval: Interval | None, form: str = ".6g") -> str:
    return f"{interval.low:{form}} to {interval.high:{form}}" if interval else "none"


def _listing(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
