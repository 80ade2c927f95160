"""Run a Program on a Benchmark's Episodes and score it.

The Policy is confined. Its failures are part of the result and exit 0; a fault of
the Benchmark exits 1, after showing the Episodes that were finished.
"""

from __future__ import annotations

import argparse
import shlex
from contextlib import ExitStack
from typing import TYPE_CHECKING

from evopolicygym.cli import _options
from evopolicygym.errors import EvaluationError, EvaluationInterrupted, InputError

if TYPE_CHECKING:
    from evopolicygym.benchmark import Benchmark
    from evopolicygym.program import Program
    from evopolicygym.results import EpisodeSummary, EvaluationResult
    from evopolicygym.trajectory import Recorder

EXAMPLES = """
evopolicygym evaluate cartpole --episodes 20
evopolicygym evaluate cartpole my_policy/ --split test --episodes 100 --json
evopolicygym evaluate cartpole my_policy/ --record rollouts.sqlite --policy-version 3
evopolicygym evaluate frozen_lake --param map_name=8x8 --param is_slippery=false
"""


def configure(parser: argparse.ArgumentParser) -> None:
    _options.add_benchmark(parser)
    parser.add_argument(
        "program",
        nargs="?",
        metavar="PROGRAM_DIR",
        help="a folder with policy.py (default: the Benchmark's baseline)",
    )
    _options.add_episodes(parser, default=1)
    _options.add_json(parser)
    _options.add_execution(parser)
    recording = parser.add_argument_group("trajectories")
    recording.add_argument(
        "--record",
        type=_options.text,
        metavar="STORE",
        help="add each Episode to this store, which is made if it is missing",
    )
    recording.add_argument(
        "--policy-version",
        type=_options.natural,
        metavar="N",
        help="the version that the recorded trajectories carry (default: 0)",
    )


def run(arguments: argparse.Namespace) -> int:
    from evopolicygym.catalog import baseline_program
    from evopolicygym.cli import _summary

    if arguments.policy_version is not None and not arguments.record:
        raise InputError("--policy-version has no effect without --record STORE")
    given = None if arguments.program is None else _options.program(arguments.program)
    benchmark = _options.benchmark(arguments)
    try:
        with _options.stdout_to_stderr():
            program = given or baseline_program(benchmark)
            result, recorder = _evaluate(program, benchmark, arguments)
            spec = benchmark.spec
    except (EvaluationError, EvaluationInterrupted) as error:
        if arguments.json and not isinstance(error, InputError):
            _options.print_json(_summary.unfinished_json(error))
        elif error.episodes:
            print(_summary.unfinished_text(error.episodes, arguments.episodes), flush=True)
        raise
    if arguments.json:
        document = _summary.result_json(result)
        if recorder:
            document["environment_version"] = recorder.environment_version
        _options.print_json(document)
    else:
        print(_summary.result_text(result, spec, arguments.split, arguments.seed))
        if recorder:
            print(f"\nRecorded {recorder.count} in {arguments.record}, for")
            print(f"  --environment-version {shlex.quote(recorder.environment_version)}")
    return 0


def _evaluate(
    program: Program, benchmark: Benchmark, arguments: argparse.Namespace
) -> tuple[EvaluationResult, Recorder | None]:
    from evopolicygym.cli._progress import progress_bar
    from evopolicygym.evaluation import Evaluator, plan_episodes

    config = _options.evaluation_config(arguments)
    with ExitStack() as stack:
        evaluator = Evaluator(benchmark, execution=_options.execution(arguments), config=config)
        stack.enter_context(evaluator)
        # Planned first, so that a mistyped split leaves no empty store behind.
        plan = plan_episodes(benchmark, config.split, seed=config.seed, count=config.episodes)
        advance = stack.enter_context(progress_bar("Episodes", config.episodes))
        if not arguments.record:
            return evaluator.evaluate(program, plan, on_summary=lambda _: advance()), None

        from evopolicygym.trajectory import Recorder

        recorder = Recorder(
            arguments.record,
            benchmark,
            policy_version=arguments.policy_version or 0,
            program_digest=program.digest,
            split=config.split,
        )
        stack.enter_context(recorder)

        def on_summary(episode: EpisodeSummary) -> None:
            recorder.on_summary(episode)
            advance()

        result = evaluator.evaluate(
            program, plan, on_record=recorder.on_record, on_summary=on_summary
        )
        recorder.finish(result)
        return result, recorder
