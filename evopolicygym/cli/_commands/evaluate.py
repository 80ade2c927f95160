"""Run a Program, or a language model, on a Benchmark's Episodes and score it.

The Policy is confined. Its failures are part of the result and exit 0; a fault of
the Benchmark or of a model's server exits 1, after showing the finished Episodes.
"""

from __future__ import annotations

import argparse
import os
import shlex
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from evopolicygym._base.text import printable
from evopolicygym.cli import _models, _options
from evopolicygym.errors import EvaluationError, EvaluationInterrupted, InputError

if TYPE_CHECKING:
    from evopolicygym.benchmark import Benchmark
    from evopolicygym.models import Model, ModelEvaluation
    from evopolicygym.program import Program
    from evopolicygym.results import EvaluationResult
    from evopolicygym.trajectory import Recorded

EXAMPLES = """
evopolicygym evaluate cartpole --episodes 20 --artifacts feedback/
evopolicygym evaluate cartpole my_policy/ --split test --episodes 100 --json
evopolicygym evaluate cartpole my_policy/ --record rollouts.sqlite --policy-version 3
evopolicygym evaluate frozen_lake --param map_name=8x8 --param is_slippery=false
evopolicygym evaluate lookup_submit --model NAME --base-url http://127.0.0.1:8080/v1 --samples 4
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
    parser.add_argument(
        "--artifacts",
        type=_options.text,
        metavar="DIR",
        help="save Feedback's files here: the trace, and a replay if the Environment draws itself",
    )
    _options.add_json(parser)
    _options.add_execution(parser)
    _models.add_models(parser, several=False)
    recording = parser.add_argument_group("trajectories")
    recording.add_argument(
        "--record",
        type=_options.text,
        metavar="STORE",
        help="add each Episode to this store, which is made if it is missing; "
        "a model plays only the Episodes that it lacks",
    )
    recording.add_argument(
        "--policy-version",
        type=_options.natural,
        metavar="N",
        help="the version that the recorded trajectories carry (default: 0)",
    )


def run(arguments: argparse.Namespace) -> int:
    from evopolicygym._sandbox.interpreter import started_ahead

    needs_none = arguments.model or arguments.ray or arguments.allow_unsafe_process
    with nullcontext() if needs_none else started_ahead():
        return _run(arguments)


def _run(arguments: argparse.Namespace) -> int:
    from evopolicygym._records.programs import check_outside
    from evopolicygym.authoring import SchemaBenchmark
    from evopolicygym.catalog import baseline_program
    from evopolicygym.cli import _summary
    from evopolicygym.evaluation import resolve_seed

    if arguments.policy_version is not None and not arguments.record:
        raise InputError("--policy-version has no effect without --record STORE")
    if arguments.artifacts:
        folder = Path(arguments.artifacts).absolute()
        if not (nearest := next(filter(os.path.lexists, (folder, *folder.parents)))).is_dir():
            raise InputError(f"--artifacts: {nearest} is not a directory")
    model, played = _model(arguments), None
    recorded: Recorded | ModelEvaluation | None
    given = (
        None
        if arguments.program is None
        else _options.program(arguments.program, arguments.program_size)
    )
    if given and arguments.artifacts:  # the next evaluation plays the Episodes that they trace
        check_outside(given, arguments.artifacts)
    benchmark = _options.benchmark(arguments)
    due = _options.episodes_due(benchmark, arguments, default=1)
    try:
        with _options.stdout_to_stderr():
            if model:
                recorded = played = _evaluate_model(model, benchmark, arguments, due)
                result = played.result
            else:
                program = given or baseline_program(benchmark)
                result, recorded = _evaluate(program, benchmark, arguments)
            spec, split = benchmark.spec, arguments.split
            seed = resolve_seed(benchmark, split, arguments.seed)
    except (EvaluationError, EvaluationInterrupted) as error:
        if arguments.json and not isinstance(error, InputError):
            from evopolicygym._records.commands_generated.evaluate import Unfinished

            cause = str(error) if isinstance(error, EvaluationError) else "interrupted"
            _options.print_as(Unfinished, error, error=cause)
        elif error.episodes:
            print(_summary.unfinished_text(error.episodes, due), flush=True)
            if model and arguments.record:
                print(
                    f"They are in {arguments.record}; the same command plays the rest.", flush=True
                )
        raise
    if arguments.json:
        from evopolicygym._records.commands_generated.evaluate import Evaluated

        interval, reason = _summary.interval_of(result, spec)
        _options.print_as(
            Evaluated,
            result,
            result.feedback,
            recorded,
            model=model and model.name,
            split=split,
            seed=seed,
            interval=interval,
            why_no_interval=reason,
        )
    else:
        failure = benchmark.failure_return() if isinstance(benchmark, SchemaBenchmark) else None
        player = _models.rows(model, played.usage) if model and played else None
        print(_summary.result_text(result, spec, split, seed, failure, player))
        if recorded and recorded.environment_version:
            earlier = f" ({played.resumed} of which it had)" if played and played.resumed else ""
            print(f"\nRecorded {len(result.episodes)} in {arguments.record}{earlier}, for")
            print(f"  --environment-version {shlex.quote(recorded.environment_version)}")
    if arguments.artifacts:  # last, so that a full disk does not cost the score
        from evopolicygym.artifacts import save_artifacts

        saved = save_artifacts(result.feedback.artifacts, arguments.artifacts)
        if not arguments.json:
            print(f"\nSaved {printable(', '.join(map(str, saved))) or 'no Artifact'}")
    return 0


def _model(arguments: argparse.Namespace) -> Model | None:
    models = _models.models(arguments)
    if len(models) > 1:
        raise InputError("evaluate takes one --model; `evopolicygym compare` takes several")
    if models and arguments.program is not None:
        raise InputError("give a Program or --model, not both")
    return models[0] if models else None


def _evaluate_model(
    model: Model, benchmark: Benchmark, arguments: argparse.Namespace, due: int
) -> ModelEvaluation:
    from evopolicygym.cli._progress import progress_bar
    from evopolicygym.models import Usage, evaluate_model

    usage = Usage()
    with progress_bar("Episodes", due, lambda: _models.tokens_text(usage)) as advance:
        return evaluate_model(
            model,
            benchmark,
            config=_options.evaluation_config(arguments),
            concurrency=arguments.concurrency,
            store=arguments.record,
            policy_version=arguments.policy_version or 0,
            on_summary=advance,
            usage=usage,
        )


def _evaluate(
    program: Program, benchmark: Benchmark, arguments: argparse.Namespace
) -> tuple[EvaluationResult, Recorded | None]:
    from evopolicygym.cli._progress import progress_bar
    from evopolicygym.evaluation import evaluate

    config, execution = _options.evaluation_config(arguments), _options.execution(arguments)
    replay = bool(arguments.artifacts)  # or else nobody would see it
    with progress_bar(
        "Episodes", _options.episodes_due(benchmark, arguments, default=1)
    ) as advance:
        if not arguments.record:
            return evaluate(
                program,
                benchmark,
                execution=execution,
                config=config,
                on_summary=advance,
                replay=replay,
            ), None

        from evopolicygym.trajectory import evaluate_recorded

        recorded = evaluate_recorded(
            program,
            benchmark,
            arguments.record,
            policy_version=arguments.policy_version or 0,
            execution=execution,
            config=config,
            on_summary=advance,
            replay=replay,
        )
        return recorded.result, recorded
