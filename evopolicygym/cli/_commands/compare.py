"""Run Programs on identical Episodes, and say which is better.

Each pair gets its difference in score, an interval and a verdict, which may be
that these Episodes cannot tell. Any verdict exits 0.
"""

from __future__ import annotations

import argparse
import os

from evopolicygym.cli import _options
from evopolicygym.errors import InputError

EXAMPLES = """
evopolicygym compare cartpole old/ new/
evopolicygym compare cartpole baseline a/ b/ --episodes 500 --json
"""


def configure(parser: argparse.ArgumentParser) -> None:
    _options.add_benchmark(parser)
    parser.add_argument(
        "programs",
        nargs="+",
        metavar="PROGRAM_DIR",
        help="two or more folders with policy.py; `baseline` is the Benchmark's own, "
        "unless a folder has that name",
    )
    _options.add_episodes(parser, default=100)
    parser.add_argument(
        "--confidence",
        type=float,
        default=0.95,
        metavar="P",
        help="the chance that all the intervals hold (default: %(default)s)",
    )
    _options.add_json(parser)
    _options.add_execution(parser)


def run(arguments: argparse.Namespace) -> int:
    from evopolicygym.catalog import baseline_program
    from evopolicygym.cli._commands import _comparison_summary as summary
    from evopolicygym.cli._progress import progress_bar
    from evopolicygym.comparison import compare

    names: list[str] = arguments.programs
    if len(names) < 2:
        raise InputError("give two Programs or more; `baseline` names the Benchmark's own")
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{repeated[0]} is given twice")
    given = {n: _options.program(n) for n in names if n != "baseline" or os.path.isdir(n)}
    benchmark = _options.benchmark(arguments)
    total = len(names) * _options.episodes_due(benchmark, arguments, default=100)
    with _options.stdout_to_stderr(), progress_bar("Episodes", total) as advance:
        comparison = compare(
            {name: given.get(name) or baseline_program(benchmark) for name in names},
            benchmark,
            execution=_options.execution(arguments),
            config=_options.evaluation_config(arguments),
            confidence=arguments.confidence,
            on_summary=advance,
        )
    if arguments.json:
        from evopolicygym._records.commands_generated.compare import Compared

        spec, verdict = comparison.benchmark, summary.conclusion(comparison)
        sources = comparison, spec, comparison.config
        _options.print_as(
            Compared,
            *sources,
            benchmark_id=spec.id,
            verdict=verdict,
            episodes=len(comparison.entries[0].result.episodes),
        )
    else:
        print(summary.as_text(comparison))
    return 0
