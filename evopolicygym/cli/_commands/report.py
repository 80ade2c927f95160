"""Write one self-contained HTML page about a store, a Run or a suite's results.

The page has scores with their intervals, paired differences, failures by cause, and
a viewer that steps through Episodes; for a Run, also the score against the budget
and the changes between any two Programs. It loads nothing, and shows no seed or scenario.
"""

from __future__ import annotations

import argparse
import os
import sys

from evopolicygym._base.text import printable
from evopolicygym.cli import _options
from evopolicygym.cli._commands import _choosing
from evopolicygym.errors import InputError

_MOST_VERSIONS = 10

EXAMPLES = """
evopolicygym report rollouts.sqlite -o report.html
evopolicygym report rollouts.jsonl -o v3.html --policy-version 3 --episode 17 --json
evopolicygym report runs/first/ -o run.html
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=_options.text,
        required=True,
        metavar="OUT.html",
        help="the page, or - for standard output",
    )
    parser.add_argument(
        "--episode",
        type=_options.text,
        action="append",
        metavar="E",
        help=f"put this Episode on the page too, and open it first: {_choosing.WHICH}; may be repeated",
    )
    parser.add_argument(
        "--no-replay",
        action="store_true",
        help="run no Environment and no Program: no pictures, and only the steps that were kept",
    )
    _options.add_json(parser)
    _choosing.add_choices(parser)


def run(arguments: argparse.Namespace) -> int:
    from evopolicygym.report import write_report

    is_piped = arguments.output == "-"
    if is_piped and arguments.json:
        raise InputError("--json and -o - would both write to standard output")
    if os.path.isdir(arguments.source):
        from evopolicygym.suite import is_suite_folder

        if is_suite_folder(arguments.source):
            return _report_suite(arguments)
    report = write_report(
        arguments.source,
        sys.stdout.buffer if is_piped else arguments.output,
        episode=arguments.episode,
        replay=not arguments.no_replay,
        **_choosing.choices(arguments),
    )
    if is_piped:
        return 0
    if arguments.json:
        from evopolicygym._records.commands_generated.report import Reported

        kind = "run" if report.run else "trajectories"
        _options.print_as(Reported, report, output=arguments.output, kind=kind)
    else:
        groups = sum(len(section.groups) for section in report.sections)
        apart = f", in {groups:,} groups that are scored apart" if groups > 1 else ""
        noun = "Episode" if report.episodes == 1 else "Episodes"
        print(f"Wrote {arguments.output}: {report.episodes:,} {noun}{apart}.")
        for section in [each for each in report.sections if each.difference][:_MOST_VERSIONS]:
            names = f"{section.environment_version} differs from {section.compared_with}"
            print(f"{printable(names)} in {section.difference}.")
    return 0


def _report_suite(arguments: argparse.Namespace) -> int:
    from evopolicygym.report.suite import write_suite_page

    if arguments.episode or any(v is not None for v in _choosing.choices(arguments).values()):
        raise InputError(
            f"{arguments.source} has a suite's scores, and no Episodes to choose from; "
            "the stores and Runs in its members/ have"
        )
    out = arguments.output
    results = write_suite_page(arguments.source, sys.stdout.buffer if out == "-" else out)
    cells = [cell.measured for player in results.players for cell in player.members]
    if arguments.json:
        from evopolicygym._records.commands_generated.report import Reported

        episodes = sum(each.episodes for each in cells if each)
        _options.print_as(Reported, output=out, kind="suite", episodes=episodes, sections=())
    elif out != "-":
        print(f"Wrote {out}: {sum(map(bool, cells))} of the suite's {len(cells)} scores.")
    return 0
