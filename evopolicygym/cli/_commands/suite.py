"""Play Programs, models or a coding agent over a suite of Benchmarks.

SUITE is a file that lists Benchmarks and their parameters, or core16. A PLAYER is
a folder with a Program under each member's name, `baseline` or `random`. Each score
is kept as it comes, so the same command goes on after an interruption. Exit 1 means
that a member has no score; there is then no aggregate.
"""

from __future__ import annotations

import argparse
import os
import sys
from typing import TYPE_CHECKING

from evopolicygym._base.text import printable
from evopolicygym.cli import _models, _options
from evopolicygym.errors import InputError

if TYPE_CHECKING:
    from evopolicygym.suite import Player, Programs, Suite, SuiteResults

EXAMPLES = """
evopolicygym suite core16 baseline random --episodes 10 --page core16.html
evopolicygym suite core16 my_programs/ --only acrobot --only reacher
evopolicygym suite tools.yaml --model NAME --base-url http://127.0.0.1:8080/v1 --record-to results/
evopolicygym suite core16 --agent codex --model MODEL --effort high --record-to results/
"""

_FOR_AGENTS = (
    *("effort", "executable", "agent_env", "agent_read", "agent_settings"),
    *("agent_timeout", "budget", "start_from"),
)


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("suite", type=_options.text, metavar="SUITE", help="a YAML or JSON file, or core16")
    add(
        "players",
        nargs="*",
        type=_options.text,
        metavar="PLAYER",
        help="a folder of Programs, baseline or random (default: baseline, if nothing else plays)",
    )
    add(
        "--record-to",
        type=_options.text,
        metavar="DIR",
        help="keep the scores here (default for Programs: SUITE-results)",
    )
    add("--only", action="append", metavar="MEMBER", help="play only this one now (repeatable)")
    add("--page", type=_options.text, metavar="OUT.html", help="also write the table as a page")
    add("--split", type=_options.text, help="for every member (default: as in the file)")
    add("--episodes", type=_options.episode_count, metavar="N", help="likewise")
    add("--samples", type=_options.episode_count, metavar="K", help="likewise")
    add(
        "--seed",
        type=_options.seed,
        help="chooses the Episodes (default: for each member, the one that `evaluate` uses)",
    )
    _options.add_json(parser)
    _options.add_execution(parser)
    _models.add_models(parser, several=True)
    add(
        "--policy-version",
        type=_options.natural,
        metavar="N",
        help="raise it when a model's name and address serve new weights (default: 0)",
    )

    add = parser.add_argument_group(
        "a coding agent", "It gets one Run on each member. With --agent, --model is its model."
    ).add_argument
    add("--agent", type=_options.text, help="as for `evopolicygym run`, like the next six options")
    add("--effort", type=_options.text)
    add("--executable", metavar="PATH")
    add("--agent-env", action="append", metavar="NAME")
    add("--agent-read", action="append", metavar="PATH")
    add("--agent-settings", action="append", metavar="PATH")
    add("--agent-timeout", type=_options.seconds, metavar="SECONDS")
    add("--budget", type=_options.count, metavar="N", help="for each Run (default: as in the file)")
    add(
        "--start-from",
        type=_options.text,
        metavar="PLAYER",
        help="the Programs that it improves (default: baseline)",
    )


def run(arguments: argparse.Namespace) -> int:
    from evopolicygym.cli._progress import progress_bar
    from evopolicygym.suite import SuiteInterrupted, load_suite, play_suite, results_folder

    suite = load_suite(arguments.suite)
    folder = arguments.record_to or str(results_folder(suite))
    if arguments.page:
        from evopolicygym.report.suite import check_suite_page

        check_suite_page(arguments.page)
    players = _players(arguments, suite)
    try:
        with _options.stdout_to_stderr():
            results = play_suite(
                suite,
                players,
                record_to=arguments.record_to,
                only=arguments.only or (),
                split=arguments.split,
                episodes=arguments.episodes,
                samples=arguments.samples,
                seed=arguments.seed,
                execution=_options.execution(arguments),
                workers=arguments.workers,
                episode_timeout_seconds=arguments.timeout,
                environment_timeout_seconds=arguments.environment_timeout,
                progress=lambda label, total: progress_bar(printable(label), total),
            )
    except SuiteInterrupted as stopped:
        _show(stopped.results, folder, arguments)
        print("The same command plays the rest.", file=sys.stderr)
        raise
    _show(results, folder, arguments)
    if arguments.page:
        from evopolicygym.report.suite import write_suite_page

        write_suite_page(results, arguments.page)
        if not arguments.json:
            print(f"Wrote {printable(arguments.page)}.")
    cells = (cell for player in results.players for cell in player.members)
    return int(any(c.problem for c in cells if not arguments.only or c.name in arguments.only))


def _show(results: SuiteResults, folder: str, arguments: argparse.Namespace) -> None:
    from evopolicygym.cli._commands._suite_summary import as_text

    if arguments.json:
        _options.print_json(results)
    else:
        print(as_text(results, folder, arguments.seed))
    sys.stdout.flush()


def _players(arguments: argparse.Namespace, suite: Suite) -> list[Player]:
    from evopolicygym.suite import ModelPlayer

    players: list[Player] = [_programs(word, arguments) for word in arguments.players]
    # `models` refuses the options that have no effect, so it is not shown those that others use.
    rest = argparse.Namespace(**vars(arguments))
    if arguments.agent:
        players.append(_agent(arguments, suite))
        rest.model = None
        if arguments.base_url:
            raise InputError("--base-url does not go with --agent, whose model --model names")
    elif unused := [name for name in _FOR_AGENTS if getattr(arguments, name)]:
        raise InputError(f"--{unused[0].replace('_', '-')} has no effect without --agent")
    if players:
        vars(rest).update(dict.fromkeys(_models.FOR_PROGRAMS), timeout=_options.POLICY_SECONDS)
    models, version = _models.models(rest), arguments.policy_version
    if version is not None and not models:
        raise InputError("--policy-version has no effect without --model and --base-url")
    concurrency = arguments.concurrency
    return players + [
        ModelPlayer(model, concurrency=concurrency, policy_version=version or 0) for model in models
    ]


def _programs(word: str, arguments: argparse.Namespace) -> Programs:
    from evopolicygym.program import ProgramLimits
    from evopolicygym.suite import Programs

    included = {"baseline": Programs.baselines, "random": Programs.random}
    if word in included and not os.path.isdir(word):
        return included[word]()
    if not os.path.isdir(word):
        raise InputError(f"there is no folder {word!r}; a PLAYER is a folder, baseline or random")
    most = arguments.program_size
    limits = ProgramLimits(max_total_bytes=most, max_file_bytes=most) if most else None
    return Programs.from_directory(word, limits=limits)


def _agent(arguments: argparse.Namespace, suite: Suite) -> Player:
    from evopolicygym.run import ConsoleProgress, RunConfig, named
    from evopolicygym.suite import AgentPlayer

    if len(models := arguments.model or [None]) > 1:
        raise InputError("--agent takes one --model")
    names = ("agent", "effort", "executable", "agent_env", "agent_read", "agent_settings")
    words = {name: value for name in names if (value := getattr(arguments, name))}
    limits = {
        "episode_budget": arguments.budget or suite.budget,
        "agent_timeout_seconds": arguments.agent_timeout,
        "max_program_bytes": arguments.program_size,
    }
    try:
        config = RunConfig(**{name: value for name, value in limits.items() if value})
    except ValueError as error:
        raise InputError(str(error)) from None
    return AgentPlayer(
        named.Recipe(model=models[0], **words),
        start_from=_programs(arguments.start_from or "baseline", arguments),
        config=config,
        observer=ConsoleProgress(),
    )
