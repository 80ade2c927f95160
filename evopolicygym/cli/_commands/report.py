"""Write one self-contained HTML page about a store or a Run.

The page has scores with their intervals, the spread of returns, failures by cause
and one Episode over time; for a Run, also the score against the budget and what
changed in each Program. It needs no network, and shows no seed or scenario.
"""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from evopolicygym.cli import _options

if TYPE_CHECKING:
    from evopolicygym.policy import PolicyValue
    from evopolicygym.report import Group, Section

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
        _options.print_json(
            {
                "output": arguments.output,
                "kind": "run" if report.run else "trajectories",
                "episodes": report.episodes,
                "sections": [_section_json(section) for section in report.sections],
            }
        )
    else:
        groups = sum(len(section.groups) for section in report.sections)
        apart = f", in {groups:,} groups that are scored apart" if groups > 1 else ""
        noun = "Episode" if report.episodes == 1 else "Episodes"
        print(f"Wrote {arguments.output}: {report.episodes:,} {noun}{apart}.")
    return 0


def _section_json(section: Section) -> dict[str, PolicyValue]:
    return {
        "benchmark_id": section.benchmark_id,
        "environment_version": section.environment_version,
        "primary_metric": section.primary_metric,
        "score_direction": section.score_direction,
        "groups": [_group_json(group) for group in section.groups],
        "failures": [
            {"failure": c.failure, "message": c.message, "count": c.count, "example": c.example}
            for c in section.causes
        ],
    }


def _group_json(group: Group) -> dict[str, PolicyValue]:
    from evopolicygym.cli._summary import interval_json

    return {
        "label": group.label,
        "program_digest": group.program_digest,
        "policy_version": group.policy_version,
        "split": group.split,
        "episodes": group.episodes,
        "tasks": group.tasks,
        "failed": group.failed,
        "score": group.score,
        "interval": interval_json(group.interval),
        "mean_return": group.mean_return,
    }
