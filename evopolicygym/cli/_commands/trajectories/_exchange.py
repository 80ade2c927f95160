"""list, import and export."""

from __future__ import annotations

import argparse
import sys
from collections import Counter, defaultdict
from contextlib import redirect_stdout

from evopolicygym._base.text import printable
from evopolicygym.cli import _options
from evopolicygym.cli._commands._choosing import source
from evopolicygym.cli._commands.trajectories._shared import (
    Command,
    add_reward,
    add_source,
    add_split,
    amount,
    by_reason,
    mention_other_splits,
)

_STDOUT = "/dev/stdout"


def _list(arguments: argparse.Namespace) -> int:
    """Count the trajectories of each environment and policy version.

    With --json, print a summary of each trajectory.
    """
    from evopolicygym.trajectory import read_summaries

    if arguments.json:
        from evopolicygym._records.commands_generated.trajectories import TrajectorySummary

        for summary in read_summaries(arguments.source):
            _options.print_json(TrajectorySummary(*summary))
        return 0
    groups: defaultdict[tuple[str, int], Counter[str]] = defaultdict(Counter)
    for summary in read_summaries(arguments.source):
        state = "consumed" if summary.consumed_by else summary.reward_status
        groups[summary.environment_version, summary.policy_version][state] += 1
    for (environment, policy), states in sorted(groups.items()):
        print(printable(f"{environment}  policy version {policy}: {by_reason(states)}"))
    print(amount(sum(states.total() for states in groups.values())))
    return 0


def _add_import(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", type=source, help="JSON Lines, ATIF, or another store"
    )
    parser.add_argument("store", metavar="STORE", type=_options.text, help="created if need be")
    parser.add_argument(
        "--pending", action="store_true", help="keep them from claims until `judge` rewards them"
    )


def _import(arguments: argparse.Namespace) -> int:
    """Add a file's trajectories to a store: all of them or, if one is bad, none.

    A trajectory that is in the store already is kept once.
    """
    from evopolicygym.trajectory import import_trajectories

    result = import_trajectories(arguments.file, arguments.store, pending=arguments.pending)
    if arguments.json:
        from evopolicygym._records.commands_generated.trajectories import Added

        _options.print_as(Added, result)
    else:
        updated = f"; updated {result.updated:,}" if result.updated else ""
        repeated = f"; {result.duplicates:,} already there" if result.duplicates else ""
        print(f"Added {amount(result.added)} to {arguments.store}{updated}{repeated}.")
    return 0


def _add_export(parser: argparse.ArgumentParser) -> None:
    add_source(parser)
    parser.add_argument(
        "out",
        metavar="OUT",
        type=_options.text,
        help="the file or folder to write, or - for standard output",
    )
    parser.add_argument("--format", metavar="F", help="default: from OUT's extension")
    parser.add_argument("--environment-version", metavar="V", help="export this version alone")
    add_split(parser, default=None)
    add_reward(parser)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "--min-score",
        type=float,
        metavar="S",
        help="for sft: take the Episodes that scored at least this well "
        "(default: all but those known not to have succeeded)",
    )
    choice.add_argument(
        "--all", action="store_true", help="for sft: take failed Episodes and refused turns too"
    )
    parser.add_argument(
        "--flatten", action="store_true", help="for minari: make each observation one vector"
    )


def _export(arguments: argparse.Namespace) -> int:
    """Write trajectories for another tool.

    jsonl    .jsonl       every field, seeds and scenarios too
    parquet  .parquet     a row a step
    minari   NAME-v0      a Minari dataset (a folder)
    atif     .json        one ATIF document; a folder or .atif.jsonl holds many
    trl      .trl.jsonl   token rows for TRL's GRPO
    verl     .verl.jsonl  token rows for verl
    sft      .sft.jsonl   conversations for supervised training; .sft.parquet too
    """
    from evopolicygym.trajectory import export_trajectories

    out = _STDOUT if arguments.out == "-" else arguments.out
    result = export_trajectories(
        arguments.source,
        out,
        arguments.format,
        environment_version=arguments.environment_version,
        split=arguments.split,
        reward=arguments.reward,
        min_score=arguments.min_score,
        everything=arguments.all,
        flatten=arguments.flatten,
    )
    with redirect_stdout(sys.stderr if out == _STDOUT else sys.stdout):
        if arguments.json:
            from evopolicygym._records.commands_generated.trajectories import Exported

            _options.print_as(Exported, result)
        else:
            skipped = f"; skipped {by_reason(result.skipped)}" if result.skipped else ""
            print(f"Wrote {amount(result.written)} to {out} as {result.format}{skipped}.")
    if arguments.split is None:
        mention_other_splits(result.skipped)
    return 0


COMMANDS = (
    Command("list", "evopolicygym trajectories list rollouts.db", add_source, _list),
    Command(
        "import", "evopolicygym trajectories import samples.jsonl rollouts.db", _add_import, _import
    ),
    Command(
        "export",
        """evopolicygym trajectories export rollouts.db rollouts.parquet
        evopolicygym trajectories export rollouts.db datasets/cartpole-v0""",
        _add_export,
        _export,
    ),
)
