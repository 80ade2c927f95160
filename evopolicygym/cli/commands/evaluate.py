"""Run a Program on a Benchmark's Episodes and score it.

The Policy is confined. Its failures are part of the result and exit 0; a fault of
the Benchmark exits 1, after showing the Episodes that were finished.
"""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from evopolicygym.cli import options
from evopolicygym.errors import EvaluationError, EvaluationInterrupted

if TYPE_CHECKING:
    from evopolicygym.benchmark import Benchmark
    from evopolicygym.program import Program
    from evopolicygym.results import EvaluationResult

EXAMPLES = """
evopolicygym evaluate cartpole --episodes 20
evopolicygym evaluate cartpole my_policy/ --split test --episodes 100 --json
evopolicygym evaluate frozen_lake --param map_name=8x8 --param is_slippery=false
"""


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_benchmark(parser)
    parser.add_argument(
        "program",
        nargs="?",
        metavar="PROGRAM_DIR",
        help="a folder with policy.py (default: the Benchmark's baseline)",
    )
    options.add_episodes(parser, default=1)
    options.add_json(parser)
    options.add_execution(parser)


def run(arguments: argparse.Namespace) -> int:
    from evopolicygym.catalog import baseline_program
    from evopolicygym.cli import summary

    given = None if arguments.program is None else options.program(arguments.program)
    benchmark = options.benchmark(arguments)
    try:
        with options.stdout_to_stderr():
            result = _evaluate(given or baseline_program(benchmark), benchmark, arguments)
            spec = benchmark.spec
    except (EvaluationError, EvaluationInterrupted) as error:
        if arguments.json:
            options.print_json(summary.unfinished_json(error))
        elif error.episodes:
            print(summary.unfinished_text(error.episodes, arguments.episodes), flush=True)
        raise
    if arguments.json:
        options.print_json(summary.result_json(result))
    else:
        print(summary.result_text(result, spec, arguments.split, arguments.seed))
    return 0


def _evaluate(
    program: Program, benchmark: Benchmark, arguments: argparse.Namespace
) -> EvaluationResult:
    from evopolicygym.cli.progress import progress_bar
    from evopolicygym.evaluation import evaluate

    with progress_bar("Episodes", arguments.episodes) as advance:
        return evaluate(
            program,
            benchmark,
            execution=options.execution(arguments),
            config=options.evaluation_config(arguments),
            on_summary=lambda _: advance(),
        )
