"""Write one self-contained HTML page about a store or a Run.

The page has scores with their intervals, the spread of returns, failures by cause
and one Episode over time; for a Run, also the score against the budget and what
changed in each Program. It needs no network, and shows no seed or scenario.
"""

from __future__ import annotations

import argparse

from evopolicygym._base.text import printable
from evopolicygym.cli import _options

_MOST_VERSIONS = 10

EXAMPLES = """
evopolicygym report rollouts.sqlite -o report.html
evopolicygym report rollouts.jsonl -o v3.html --policy-version 3 --json
evopolicygym report runs/first/ -o run.html
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        type=_options.text,
        metavar="SOURCE",
        help="a store, a JSON Lines file, or the folder of a Run",
    )
    parser.add_argument(
        "-o", "--output", type=_options.text, required=True, metavar="OUT.html", help="the page"
    )
    _options.add_json(parser)
    group = parser.add_argument_group("choosing among trajectories")
    group.add_argument("--environment-version", type=_options.text, metavar="V", help="only this")
    group.add_argument("--policy-version", type=_options.natural, metavar="N", help="only this")
    group.add_argument(
        "--episode",
        type=_options.text,
        metavar="ID",
        help="the trajectory to show over time (default: one with the median return)",
    )


def run(arguments: argparse.Namespace) -> int:
    from evopolicygym.report import write_report

    report = write_report(
        arguments.source,
        arguments.output,
        environment_version=arguments.environment_version,
        policy_version=arguments.policy_version,
        episode=arguments.episode,
    )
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
