"""replay and stage."""

from __future__ import annotations

import argparse
import math
import shlex
import sys
from typing import TYPE_CHECKING

from evopolicygym._base.text import printable
from evopolicygym.cli import _options
from evopolicygym.cli._commands import _choosing
from evopolicygym.cli._commands.trajectories import _shared
from evopolicygym.cli._commands.trajectories._shared import Command, amount
from evopolicygym.errors import InputError

if TYPE_CHECKING:
    from evopolicygym._records.commands_generated.trajectories import Replayed
    from evopolicygym.trajectory import Difference, VersionReplay

_FIGURES = (
    "sft_tool_contract_pass_rate",
    "novel_success_gain",
    "reward_replayable",
    "safety_regression",
)
_THRESHOLDS = ("min_sft_readiness", "min_exploration_gain", "max_safety_regression")
_MOST_SHOWN = 5


def _add_environment(parser: argparse.ArgumentParser) -> None:
    _choosing.add_benchmark(parser)
    parser.add_argument(
        "--environment-timeout",
        type=_options.seconds,
        default=60.0,
        metavar="SECONDS",
        help="the time for one call into the Benchmark (default: %(default)g)",
    )


def _add_replay(parser: argparse.ArgumentParser) -> None:
    _shared.add_source(parser)
    _add_environment(parser)


def _replay(arguments: argparse.Namespace) -> int:
    """Run the recorded actions on fresh Environments, and name the first step that differs.

    Trajectories of another version are run on the installed one, to see whether they still match.
    It exits 1 if any trajectory differs. No module that a record names is ever imported.
    """
    from evopolicygym.trajectory import Replayer, read_trajectories

    replayer = Replayer(
        _choosing.benchmark(arguments), environment_timeout_seconds=arguments.environment_timeout
    )
    with _options.stdout_to_stderr():
        results = [
            (each.trajectory_id, each.environment_version, replayer.replay(each))
            for each in read_trajectories(arguments.source)
        ]
    for name, version, difference in results:
        if arguments.json:
            on = replayer.versions[version]
            versions = {"environment_version": version, "installed_version": on.installed_version}
            _options.print_json(
                _replayed(name, difference, **versions, version_difference=on.difference)
            )
        elif difference:
            print(f"{printable(name)}  {difference}")
    same = sum(difference is None for *_, difference in results)
    if not arguments.json:
        for version, on in replayer.versions.items():
            if on.difference:
                _describe_version(version, on)
        print(f"{same:,} of {amount(len(results))} replayed as recorded.")
    return 0 if same == len(results) else 1


def _describe_version(version: str, on: VersionReplay) -> None:
    print(f"{printable(version)} differs from the installed Benchmark in {on.difference}.")
    if on.matched < on.replayed:
        print(f"  {on.matched:,} of its {amount(on.replayed)} still match.")
    else:
        both = (f"--environment-version {shlex.quote(v)}" for v in (version, on.installed_version))
        print(f"  Every trajectory of it still matches. To claim both: {printable(' '.join(both))}")


def _replayed(trajectory_id: str, difference: Difference | None, **versions: str) -> Replayed:
    from evopolicygym._records.commands_generated.trajectories import Replayed
    from evopolicygym._records.recasting import recast

    known = dict.fromkeys(("environment_version", "installed_version", "version_difference"))
    return recast(
        Replayed,
        trajectory_id=trajectory_id,
        matches=not difference,
        difference=difference,
        **known | versions,
    )


def _flag(word: str) -> bool:
    try:
        return {"true": True, "yes": True, "false": False, "no": False}[word.lower()]
    except KeyError:
        raise argparse.ArgumentTypeError(f"expected true or false, not {word!r}") from None


def _option(name: str) -> str:
    return "--" + name.replace("_", "-")


def _add_stage(parser: argparse.ArgumentParser) -> None:
    measured = parser.add_argument_group("measure the figures")
    measured.add_argument(
        "--baseline",
        type=_choosing.source,
        metavar="SOURCE",
        help="the supervised policy's samples",
    )
    measured.add_argument(
        "--candidate",
        type=_choosing.source,
        metavar="SOURCE",
        help="the exploring policy's samples",
    )
    measured.add_argument(
        "--success-reason",
        default="success",
        metavar="REASON",
        help="the ending that counts as a success (default: %(default)s)",
    )
    _add_environment(parser)
    given = parser.add_argument_group("or give all four")
    for name in _FIGURES:
        if name == "reward_replayable":
            given.add_argument(_option(name), type=_flag, nargs="?", const=True, metavar="BOOL")
        else:
            given.add_argument(_option(name), type=float, metavar="X")
    thresholds = parser.add_argument_group("thresholds")
    for name, default in zip(_THRESHOLDS, ("0.8", "0.05", "0"), strict=True):
        thresholds.add_argument(_option(name), type=float, metavar="X", help=f"default: {default}")


def _stage(arguments: argparse.Namespace) -> int:
    """Recommend more supervised training, or online reinforcement learning.

    Measured figures come with 95% intervals, every trajectory is replayed, and a gain that is
    within noise does not pass. Whatever the decision, the exit status is 0.
    """
    from evopolicygym.trajectory import recommend_agentic_stage

    figures, thresholds = (
        {name: value for name in names if (value := getattr(arguments, name)) is not None}
        for names in (_FIGURES, _THRESHOLDS)
    )
    sources = [source for source in (arguments.baseline, arguments.candidate) if source]
    if len(sources) == 2 and not figures:
        _measure(arguments, thresholds)
    elif len(figures) == len(_FIGURES) and not sources:
        if abs(gain := figures["novel_success_gain"]) > 1:
            raise InputError(f"--novel-success-gain is a share, such as 0.05 for 5%, not {gain:g}")
        verdict = recommend_agentic_stage(**figures, **thresholds)
        if arguments.json:
            from evopolicygym._records.commands_generated.trajectories import Stage

            _options.print_as(Stage, **verdict)
        else:
            print(f"{verdict['decision']}: {verdict['reason']}")
    else:
        raise InputError(
            f"give either --baseline and --candidate, or all of {', '.join(map(_option, _FIGURES))}"
        )
    return 0


def _measure(arguments: argparse.Namespace, thresholds: dict[str, float]) -> None:
    from evopolicygym.statistics import Interval
    from evopolicygym.trajectory import measure_stage

    benchmark = _choosing.benchmark(arguments)
    with _options.stdout_to_stderr():
        evidence = measure_stage(
            arguments.baseline,
            arguments.candidate,
            benchmark,
            success_reason=arguments.success_reason,
            environment_timeout_seconds=arguments.environment_timeout,
        )
    verdict = evidence.recommend(**thresholds)
    if arguments.success_reason not in evidence.endings:
        endings = ", ".join(map(printable, sorted(evidence.endings))) or "none"
        print(
            f"No trajectory ends with {arguments.success_reason!r}, so there is no gain to "
            f"measure. --success-reason chooses among the endings, which are: {endings}.",
            file=sys.stderr,
        )
    if evidence.training_tasks:
        print(
            f"{evidence.training_tasks:,} of {evidence.tasks:,} tasks are for training or name no "
            "split, so a gain on them is not counted. Record both policies with --split validation "
            "to measure it.",
            file=sys.stderr,
        )
    if arguments.json:
        from evopolicygym._records.commands_generated.trajectories import Stage

        differences = [_replayed(*each) for each in evidence.differences]
        _options.print_as(Stage, evidence, **verdict, differences=differences)
        return
    print(f"{verdict['decision']}: {verdict['reason']}")
    print(f"  {'tasks':<29}{evidence.tasks:,}")
    for name in _FIGURES:
        figure = getattr(evidence, name)
        is_interval = isinstance(figure, Interval)
        text = "{:.3f} (95%: {:.3f} to {:.3f})".format(*figure) if is_interval else figure
        if is_interval and math.isinf(figure.low):
            text = f"{figure.mean:.3f} (no interval: too few tasks, or the same on each)"
        print(f"  {name:<29}{str(text).lower()}")
    for name, difference in evidence.differences[:_MOST_SHOWN]:
        print(f"  {printable(name)}  {difference}")


COMMANDS = (
    Command(
        "replay",
        """evopolicygym trajectories replay rollouts.db
        evopolicygym trajectories replay samples.jsonl --benchmark lookup_submit""",
        _add_replay,
        _replay,
    ),
    Command(
        "stage",
        "evopolicygym trajectories stage --baseline sft.db --candidate explored.db\n"
        "evopolicygym trajectories stage --sft-tool-contract-pass-rate 0.9 "
        "--novel-success-gain 0.08 --reward-replayable true --safety-regression 0",
        _add_stage,
        _stage,
    ),
)
