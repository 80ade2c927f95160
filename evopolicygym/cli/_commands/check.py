"""Check that a Benchmark keeps its contract.

Replays its fixtures, plays seeded Episodes with sampled and illegal actions, and inspects its
planning, Feedback and scoring. Exits with 1 if there is an issue, and also if time ran out,
which is inconclusive.
"""

from __future__ import annotations

import argparse

from evopolicygym.cli import _options

EXAMPLES = """\
evopolicygym check cartpole
evopolicygym check my_package:MyBenchmark --param length=8 --seed 3 --seconds 30"""


def configure(parser: argparse.ArgumentParser) -> None:
    _options.add_benchmark(parser)
    parser.add_argument(
        "--seed", type=int, default=0, help="decides the explored Episodes (default: 0)"
    )
    parser.add_argument(
        "--seconds",
        type=float,
        help="the most time for the checks beyond the fixtures (default: 600)",
    )
    _options.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    from evopolicygym._records.conformance import describe_report
    from evopolicygym.authoring import check_benchmark
    from evopolicygym.catalog import read_parameters

    with _options.stdout_to_stderr():
        benchmark = _options.benchmark(arguments)
        report = check_benchmark(
            benchmark,
            seed=arguments.seed,
            seconds=arguments.seconds,
            parameters=read_parameters(arguments.benchmark, arguments.param),
        )
    if arguments.json:
        _options.print_json(report)
    else:
        print(describe_report(report))
    return 0 if report.passed else 1
