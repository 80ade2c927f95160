"""returns, advantages, judge, admit and claim."""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from collections.abc import Mapping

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

_MOST_VERSIONS = 10


def _add_returns(parser: argparse.ArgumentParser) -> None:
    add_source(parser)
    parser.add_argument(
        "--gamma", type=float, default=1.0, metavar="G", help="the discount (default: 1)"
    )
    parser.add_argument(
        "--bootstrap",
        type=float,
        default=0.0,
        metavar="VALUE",
        help="the estimated return after a truncated trajectory (default: 0)",
    )


def _returns(arguments: argparse.Namespace) -> int:
    """Give the reward and the discounted return of each action.

    A trajectory whose Policy failed, or that has no rewards yet, has an empty list.
    """
    from evopolicygym._records.commands_generated.trajectories import ActionReturn, Returns
    from evopolicygym.trajectory import read_returns

    for trajectory_id, rows in read_returns(arguments.source, arguments.gamma, arguments.bootstrap):
        if arguments.json:
            items = [ActionReturn(row["step_index"], row["reward"], row["return"]) for row in rows]
            _options.print_json(Returns(trajectory_id, items))
        else:
            figures = [f"{row['return']:g}" for row in rows[:8]]
            if len(rows) > len(figures):
                figures.append(f"... ({len(rows):,} steps)")
            print(f"{printable(trajectory_id)}  {' '.join(figures) or 'no returns: not rewarded'}")
    return 0


def _add_advantages(parser: argparse.ArgumentParser) -> None:
    add_source(parser)
    add_split(parser)
    add_reward(parser)
    parser.add_argument(
        "--group-size",
        type=_options.count,
        metavar="K",
        help="a group is K adjacent samples (default: all of one task and policy version)",
    )
    parser.add_argument(
        "--scale",
        choices=("group", "batch", "none"),
        default="group",
        help="whose standard deviation to divide by (default: %(default)s)",
    )


def _advantages(arguments: argparse.Namespace) -> int:
    """Give each sample's reward relative to its group's, as TRL's GRPO does.

    What was passed over goes to standard error. Nothing is consumed.
    """
    from evopolicygym.trajectory import read_advantages

    samples, skipped = read_advantages(
        arguments.source,
        split=arguments.split,
        group_size=arguments.group_size,
        reward=arguments.reward,
        scale=arguments.scale,
    )
    for sample in samples:
        if arguments.json:
            from evopolicygym._records.commands_generated.trajectories import Advantage

            _options.print_json(Advantage(*sample))
        else:
            reward = "none" if sample.reward is None else f"{sample.reward:g}"
            print(f"{printable(sample.trajectory_id)}  {sample.advantage:+.4f}  (reward {reward})")
    if skipped:
        print(f"Passed over {by_reason(skipped)}.", file=sys.stderr)
    mention_other_splits(skipped)
    return 0


def _add_judge(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("store", metavar="STORE", type=_options.text)
    parser.add_argument(
        "file", metavar="FILE", type=source, help="the rewards, or - for standard input"
    )
    parser.add_argument(
        "--judge",
        type=_options.text,
        required=True,
        metavar="NAME",
        help="the judge and its version",
    )


def _judge(arguments: argparse.Namespace) -> int:
    """Add a judge's rewards to trajectories in a store: all of them or, if one is bad, none.

    Each line of FILE is as {"trajectory_id": "ID", "reward": 0.5}.
    """
    from evopolicygym.trajectory import judge_from_file

    result = judge_from_file(arguments.store, arguments.judge, arguments.file)
    if arguments.json:
        from evopolicygym._records.commands_generated.trajectories import Added

        _options.print_as(Added, result)
    else:
        repeated = f"; {result.duplicates:,} had that reward already" if result.duplicates else ""
        print(f"Judged {amount(result.updated)}{repeated}.")
    return 0


def _add_window(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--environment-version",
        type=_options.text,
        action="append",
        required=True,
        metavar="V",
        help="the one to train on; repeat it for several. `trajectories list` shows those there are",
    )
    parser.add_argument(
        "--policy-version",
        type=_options.natural,
        required=True,
        metavar="N",
        help="the current one",
    )
    parser.add_argument(
        "--max-policy-lag",
        type=_options.natural,
        default=0,
        metavar="K",
        help="how many versions older a trajectory may be (default: 0)",
    )


def _add_admit(parser: argparse.ArgumentParser) -> None:
    add_source(parser)
    _add_window(parser)
    add_split(parser)


def _admit(arguments: argparse.Namespace) -> int:
    """Say which trajectories an update may use, and why not. Nothing is consumed."""
    from evopolicygym.trajectory import read_assessments

    reasons: Counter[str] = Counter()
    for trajectory_id, verdict in read_assessments(
        arguments.source,
        arguments.environment_version,
        arguments.policy_version,
        arguments.max_policy_lag,
        split=arguments.split,
    ):
        eligible, reason = verdict["eligible"], verdict["reason"]
        reasons[reason] += 1
        if arguments.json:
            from evopolicygym._records.commands_generated.trajectories import Admission

            _options.print_json(Admission(trajectory_id, eligible, reason))
        else:
            print(f"{printable(trajectory_id)}  {reason}")
    if not arguments.json:
        print(f"{reasons['ok']:,} of {amount(reasons.total())} eligible.")
    mention_other_splits(reasons)
    return 0


def _add_claim(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("store", metavar="STORE", type=_options.text)
    parser.add_argument(
        "--update-id", type=_options.text, required=True, metavar="U", help="names this update"
    )
    parser.add_argument(
        "--limit", type=_options.count, required=True, metavar="N", help="the largest batch"
    )
    _add_window(parser)
    add_split(parser)
    parser.add_argument(
        "--group-size",
        type=_options.count,
        metavar="K",
        help="take only whole groups of K samples of one task and policy version",
    )
    parser.add_argument(
        "--skip-equal", action="store_true", help="pass over groups whose rewards are all equal"
    )
    add_reward(parser, default="return")
    parser.add_argument(
        "--wait",
        type=float,
        metavar="SECONDS",
        help="take a full batch or, after this long, nothing; inf waits for good",
    )


def _claim(arguments: argparse.Namespace) -> int:
    """Admit a batch and mark it consumed, in one transaction.

    The same update id gets the same batch again, so a trainer that crashed can resume.
    With --json, each record is a line, and what was passed over goes to standard error.
    It exits 1 if --wait ran out.
    """
    from evopolicygym.trajectory import Store, write_record

    with Store(arguments.store) as store, _options.stdout_to_stderr():
        claim = store.claim(
            arguments.update_id,
            environment_version=arguments.environment_version,
            policy_version=arguments.policy_version,
            max_policy_lag=arguments.max_policy_lag,
            limit=arguments.limit,
            split=arguments.split,
            group_size=arguments.group_size,
            skip_equal=arguments.skip_equal,
            reward=arguments.reward,
            wait=arguments.wait,
        )
    for trajectory in claim.trajectories:
        if arguments.json and trajectory.transitions.is_paged:
            sys.stdout.flush()
            write_record(trajectory, sys.stdout.buffer)
        elif arguments.json:
            _options.print_json(trajectory)
        else:
            print(printable(trajectory.trajectory_id))
    passed = sum(claim.passed_over.values())
    groups = f" in groups of {claim.group_size:,}" if claim.group_size > 1 else ""
    print(
        f"{claim.update_id} {'had already claimed' if claim.resumed else 'claimed'} "
        f"{amount(len(claim.trajectories))}{groups}; {claim.remaining:,} more eligible; "
        f"passed over {passed:,}{f' ({by_reason(claim.passed_over)})' if passed else ''}.",
        file=sys.stderr if arguments.json else sys.stdout,
    )
    mention_other_splits(claim.passed_over)
    _mention_other_versions(claim.other_versions)
    if arguments.wait is not None and not claim.trajectories:
        print(f"No full batch came within {arguments.wait:g} s.", file=sys.stderr)
        return 1
    return 0


def _mention_other_versions(others: Mapping[str, str]) -> None:
    for name, difference in list(others.items())[:_MOST_VERSIONS]:
        print(f"{printable(name)} differs in {difference}.", file=sys.stderr)
    if len(others) > _MOST_VERSIONS:
        print(f"There are {len(others) - _MOST_VERSIONS:,} more versions.", file=sys.stderr)
    if others:
        print(
            "`trajectories replay` says whether a version still matches the installed Benchmark; "
            "repeat --environment-version to claim it too.",
            file=sys.stderr,
        )


_WINDOW = "--environment-version env-v1 --policy-version 3 --max-policy-lag 1"
COMMANDS = (
    Command(
        "returns",
        "evopolicygym trajectories returns rollouts.db --gamma 0.99 --json",
        _add_returns,
        _returns,
    ),
    Command(
        "advantages",
        "evopolicygym trajectories advantages rollouts.db --reward score --json",
        _add_advantages,
        _advantages,
    ),
    Command(
        "judge",
        "evopolicygym trajectories judge rollouts.db rewards.jsonl --judge rubric-v1",
        _add_judge,
        _judge,
    ),
    Command("admit", f"evopolicygym trajectories admit rollouts.db {_WINDOW}", _add_admit, _admit),
    Command(
        "claim",
        f"evopolicygym trajectories claim rollouts.db --update-id u1 --limit 64 {_WINDOW} --json\n"
        "evopolicygym trajectories claim rollouts.db --update-id u2 --limit 64 --group-size 8 "
        f"--skip-equal --wait 600 {_WINDOW}",
        _add_claim,
        _claim,
    ),
)
