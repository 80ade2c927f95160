"""Say which of several Programs, models or stores is better on identical Episodes.

Each pair gets its difference in score, an interval and a verdict, which may be
that these Episodes cannot tell. Any verdict exits 0.
"""

from __future__ import annotations

import argparse
import os
from typing import TYPE_CHECKING

from evopolicygym.cli import _models, _options
from evopolicygym.errors import InputError

if TYPE_CHECKING:
    from evopolicygym.comparison import Comparison
    from evopolicygym.models import Model

EXAMPLES = """
evopolicygym compare cartpole old/ new/
evopolicygym compare cartpole baseline a/ b/ --episodes 500 --json
evopolicygym compare lookup_submit --model small --model large --base-url http://127.0.0.1:8080/v1
evopolicygym compare before.db after.db
"""


def configure(parser: argparse.ArgumentParser) -> None:
    _options.add_benchmark(parser)
    parser.add_argument(
        "programs",
        nargs="*",
        metavar="PROGRAM_DIR",
        help="two or more folders with policy.py; `baseline` is the Benchmark's own, "
        "unless a folder has that name. Or stores, which need no BENCHMARK before them",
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
    _models.add_models(parser, several=True)
    parser.add_argument(
        "--record",
        type=_options.text,
        metavar="STORE",
        help="with --model: add each Episode to this store, and play only those that it lacks",
    )
    parser.add_argument(
        "--environment-version",
        type=_options.text,
        metavar="V",
        help="with stores: the one to compare on, where a store has several",
    )
    parser.set_defaults(split=None)  # stores are compared on whichever split they have


def run(arguments: argparse.Namespace) -> int:
    from evopolicygym.cli._commands import _comparison_summary as summary
    from evopolicygym.evaluation import EvaluationConfig

    names: list[str] = arguments.programs
    models = _models.models(arguments)
    if models and names:
        raise InputError("to compare a model with a Program, --record each and compare the stores")
    if arguments.record and not models:
        raise InputError("--record has no effect without --model NAME")
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{repeated[0]} is given twice")
    if any(os.path.isfile(name) and not name.endswith(".py") for name in names):
        return _compare_stores(arguments)
    if arguments.environment_version:
        raise InputError("--environment-version chooses among the Episodes of stores alone")
    if len(models or names) < 2:
        raise InputError(
            "give two Programs or more, where `baseline` names the Benchmark's own; "
            "or --model twice; or two stores"
        )
    arguments.split = arguments.split or EvaluationConfig().split
    comparison = _compare_models(models, arguments) if models else _compare_programs(arguments)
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
        print(summary.as_text(comparison, "Model" if models else "Program"))
    return 0


def _compare_programs(arguments: argparse.Namespace) -> Comparison:
    from evopolicygym.catalog import baseline_program
    from evopolicygym.cli._progress import progress_bar
    from evopolicygym.comparison import compare

    names: list[str] = arguments.programs
    given = {
        n: _options.program(n, arguments.program_size)
        for n in names
        if n != "baseline" or os.path.isdir(n)
    }
    benchmark = _options.benchmark(arguments)
    total = len(names) * _options.episodes_due(benchmark, arguments, default=100)
    with _options.stdout_to_stderr(), progress_bar("Episodes", total) as advance:
        return compare(
            {name: given.get(name) or baseline_program(benchmark) for name in names},
            benchmark,
            execution=_options.execution(arguments),
            config=_options.evaluation_config(arguments),
            confidence=arguments.confidence,
            on_summary=advance,
        )


def _compare_models(models: list[Model], arguments: argparse.Namespace) -> Comparison:
    from evopolicygym.cli._progress import progress_bar
    from evopolicygym.models import Usage, compare_models

    names = [model.name for model in models]
    if len(set(names)) < len(names):  # one name on two servers
        names = [f"{name} ({number})" for number, name in enumerate(names, 1)]
    benchmark, usage = _options.benchmark(arguments), Usage()
    total = len(models) * _options.episodes_due(benchmark, arguments, default=100)
    bar = progress_bar("Episodes", total, lambda: _models.tokens_text(usage))
    with _options.stdout_to_stderr(), bar as advance:
        return compare_models(
            dict(zip(names, models, strict=True)),
            benchmark,
            config=_options.evaluation_config(arguments),
            concurrency=arguments.concurrency,
            store=arguments.record,
            confidence=arguments.confidence,
            on_summary=advance,
            usage=usage,
        )


def _compare_stores(arguments: argparse.Namespace) -> int:
    from evopolicygym.cli._commands import _comparison_summary as summary
    from evopolicygym.comparison import compare_stores

    if arguments.episodes or arguments.seed is not None or arguments.samples > 1 or arguments.param:
        raise InputError(
            "stores are compared as they are; --split and --environment-version choose among Episodes"
        )
    paths, benchmark_id = [arguments.benchmark, *arguments.programs], None
    if len(paths) > 2 and not os.path.isfile(paths[0]):
        paths, benchmark_id = paths[1:], _options.benchmark(arguments).spec.id
    if len(set(paths)) < len(paths):
        raise InputError(f"{paths[0]} is given twice")
    comparison = compare_stores(
        {path: path for path in paths},
        benchmark_id=benchmark_id,
        environment_version=arguments.environment_version,
        split=arguments.split,
        confidence=arguments.confidence,
    )
    if arguments.json:
        from evopolicygym._records.commands_generated.compare import ComparedStores

        identity, verdict = comparison.benchmark, summary.conclusion(comparison)
        _options.print_as(
            ComparedStores, comparison, identity, benchmark_id=identity.id, verdict=verdict
        )
    else:
        print(summary.as_text(comparison, "Store"))
    return 0
