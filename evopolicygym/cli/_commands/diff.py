"""Say whether a change to a schema or a benchmark file breaks anything.

For plain schemas: is every value that was valid still valid? For benchmark files: does a change
break Policies, or make scores incomparable? Exits with 1 if so, and also if that cannot be decided,
unless the benchmark's id has changed or the change is accepted.
"""

from __future__ import annotations

import argparse
import sys
from typing import TYPE_CHECKING

from evopolicygym._base.text import printable
from evopolicygym.cli import _options

if TYPE_CHECKING:
    from evopolicygym.diff import Diff

EXAMPLES = """\
evopolicygym diff order-v1.json order-v2.json
evopolicygym diff src/corridor/benchmark.yaml --against main
evopolicygym diff src/corridor/benchmark.yaml --against-last-release --accept accepted-changes.toml"""

_LONGEST_WITNESS = 400


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", help="a benchmark file, or a JSON or YAML schema")
    parser.add_argument(
        "new", metavar="NEW", nargs="?", help="with a ref, the default is OLD as it is now"
    )
    ref = parser.add_mutually_exclusive_group()
    ref.add_argument(
        "--against",
        type=_options.text,
        metavar="GIT_REF",
        help="read OLD, and the files that it names, as they were at this ref",
    )
    ref.add_argument(
        "--against-last-release",
        action="store_true",
        help="the same for the nearest tag such as v1.2; it passes if there is none yet",
    )
    parser.add_argument("--accept", metavar="FILE", help="a TOML file of accepted changes")
    parser.add_argument(
        "--map",
        action="append",
        type=_mapping,
        default=[],
        metavar="PREFIX=DIR",
        help="references that start with PREFIX are files in DIR; repeatable",
    )
    parser.add_argument(
        "--draft",
        choices=["2020-12", "2019-09", "7", "6", "4"],
        help="for a plain schema without `$schema` (default: 2020-12)",
    )
    parser.add_argument(
        "--assert-formats",
        action=argparse.BooleanOptionalAction,
        help="whether `format` is a bound in a plain schema (default: as its draft says)",
    )
    _options.add_json(parser)


def _mapping(text: str) -> tuple[str, str]:
    prefix, _, folder = text.rpartition("=")
    if not (prefix and folder):
        raise argparse.ArgumentTypeError(f"expected PREFIX=DIR, found {text!r}")
    return prefix, folder


def run(arguments: argparse.Namespace) -> int:
    from evopolicygym.diff import diff_files, last_release

    new, against = arguments.new, arguments.against
    if arguments.against_last_release and (against := last_release(arguments.old)) is None:
        print(
            "Git has no earlier release tag, such as v1.0, so nothing is compared.", file=sys.stderr
        )
        new = new or arguments.old  # the file is still read, so that a wrong path is noticed now
    result = diff_files(
        new if arguments.against_last_release and against is None else arguments.old,
        new,
        against=against,
        accept=arguments.accept,
        folders=dict(arguments.map),
        draft=arguments.draft,
        assert_formats=arguments.assert_formats,
    )
    if arguments.json:
        _options.print_json(result)
    elif against or not arguments.against_last_release:
        print("\n".join(map(printable, _lines(result, against))))
    return 0 if result.passed else 1


def _lines(result: Diff, against: str | None) -> list[str]:
    import json

    lines = []
    for change in result.changes:
        place = change.file if change.line is None else f"{change.file}:{change.line}"
        lines += [f"{change.effect} at {place}", f"  {change.pointer}: {change.message}"]
        if change.has_witness:
            text = json.dumps(change.witness, ensure_ascii=False)
            is_long = len(text) > _LONGEST_WITNESS
            lines.append(
                f"  witness: {text[:_LONGEST_WITNESS]}{'... (--json has it all)' * is_long}"
            )
        if change.accepted:
            lines.append(f"  accepted: {change.accepted}")
    lines += [f"accepted, but not found: {line}" for line in result.unused]
    waiting = sum(each.effect != "harmless" and not each.accepted for each in result.changes)
    verdict = result.verdict + (f" against {against}" if against else "")
    if waiting:
        count = "1 change needs" if waiting == 1 else f"{waiting} changes need"
        verdict += f": {count} undoing, a new id if it is a benchmark's, or a reason in --accept"
    elif result.verdict in ("breaking", "unknown"):
        verdict += ", and accepted"
    return [*lines, verdict]
