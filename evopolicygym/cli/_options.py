"""The arguments and output that commands share."""

from __future__ import annotations

import argparse
import json
import math
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import cache
from typing import TYPE_CHECKING

from evopolicygym.errors import InputError, ProgramError

if TYPE_CHECKING:
    from codegen.runtime import Record
    from evopolicygym.benchmark import Benchmark
    from evopolicygym.evaluation import EvaluationConfig
    from evopolicygym.execution import Execution
    from evopolicygym.program import Program

POLICY_SECONDS = 30.0

_MOST_EPISODES = 10**7


def format_examples(examples: str) -> str:
    return "examples:\n" + "\n".join(f"  {line.strip()}" for line in examples.strip().splitlines())


def add_subcommand(
    subparsers: argparse._SubParsersAction[argparse.ArgumentParser],
    name: str,
    help: str,
    examples: str,
) -> argparse.ArgumentParser:
    """A parser whose --help ends with `examples`. The first line of `help` is its summary."""
    parser = subparsers.add_parser(
        name,
        help=help.strip().partition("\n")[0],
        description=help.strip(),
        epilog=format_examples(examples),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,  # so that a new option never changes what a script means
    )
    parser.add_argument(
        "--traceback",
        action="store_true",
        default=argparse.SUPPRESS,
        help="show an error's whole traceback",
    )
    return parser


def add_benchmark(parser: argparse.ArgumentParser, *, optional: bool = False) -> None:
    """BENCHMARK and --param."""
    parser.add_argument(
        "benchmark",
        nargs="?" if optional else None,
        metavar="BENCHMARK",
        help="a name from `evopolicygym list`, or module:Class",
    )
    parser.add_argument(
        "--param",
        action="append",
        default=[],
        metavar="K=V",
        help="a parameter of the Benchmark; V is text where it takes text, and else JSON (repeatable)",
    )


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON instead of text")


def add_episodes(parser: argparse.ArgumentParser, *, default: int) -> None:
    """--split, --seed, --episodes and --samples."""
    parser.add_argument("--split", type=text, default="validation", help="default: validation")
    parser.add_argument(
        "--seed",
        type=seed,
        help="chooses the Episodes (default: one of your own, the same each time, that no Policy can guess)",
    )
    parser.add_argument(
        "--episodes",
        type=episode_count,
        metavar="N",
        help=f"default: each task of the split once, or {default} if the Benchmark has no tasks",
    )
    parser.add_argument(
        "--samples",
        type=episode_count,
        default=1,
        metavar="K",
        help="play each of those K times; intervals are over tasks (default: %(default)s)",
    )


def add_execution(parser: argparse.ArgumentParser) -> None:
    """The options that say where Policies run, and within what limits."""
    group = parser.add_argument_group("how Policies run")
    group.add_argument(
        "--workers",
        type=count,
        metavar="N",
        help="Episodes at once (default: every core, but one for a hand-written Benchmark)",
    )
    group.add_argument(
        "--timeout",
        type=seconds,
        default=POLICY_SECONDS,
        metavar="SECONDS",
        help="the Policy's own time for one Episode (default: %(default)g)",
    )
    group.add_argument(
        "--environment-timeout",
        type=seconds,
        metavar="SECONDS",
        help="the time for one call into the Benchmark (default: twice --timeout, at least 30)",
    )
    group.add_argument(
        "--program-size", type=room, metavar="SIZE", help="the most in a Program (default: 1G)"
    )
    group.add_argument(
        "--scratch", type=size, metavar="SIZE", help="a Policy's temporary files (default: 1G)"
    )
    group.add_argument("--ray", type=text, metavar="ADDRESS", help="run on this Ray cluster")
    confinement = group.add_mutually_exclusive_group()
    confinement.add_argument(
        "--memory", type=size, metavar="SIZE", help="a Policy's memory, as 512M (default: 4G)"
    )
    confinement.add_argument(
        "--allow-unsafe-process",
        action="store_true",
        help="do not confine the Policy: it can then do whatever you can",
    )


def benchmark(arguments: argparse.Namespace) -> Benchmark:
    """What BENCHMARK and --param say."""
    from evopolicygym.catalog import load_named

    with stdout_to_stderr():
        return load_named(arguments.benchmark, arguments.param)


def program(directory: str, most_bytes: int | None = None) -> Program:
    """The Program in a folder that the user named, through a link too."""
    from evopolicygym.program import Program, ProgramLimits

    if os.path.isfile(directory):
        raise InputError(f"{directory} is a file; give the folder that holds policy.py")
    if not os.path.isdir(directory):
        raise InputError(f"there is no folder {directory!r}")
    limits = (
        ProgramLimits(max_total_bytes=most_bytes, max_file_bytes=most_bytes) if most_bytes else None
    )
    try:
        return Program.from_directory(os.path.realpath(directory), limits=limits)
    except ProgramError as error:
        hint = "; --program-size sets that limit" if "bytes in all" in str(error) else ""
        raise type(error)(f"{directory}: {error}{hint}") from None


def evaluation_config(arguments: argparse.Namespace) -> EvaluationConfig:
    """What `add_episodes` and `add_execution` were told."""
    from evopolicygym.evaluation import EvaluationConfig

    return EvaluationConfig(
        split=arguments.split,
        episodes=arguments.episodes,
        samples=arguments.samples,
        seed=arguments.seed,
        episode_timeout_seconds=arguments.timeout,
        workers=arguments.workers,
        environment_timeout_seconds=arguments.environment_timeout,
    )


def episodes_due(benchmark: Benchmark, arguments: argparse.Namespace, *, default: int) -> int:
    """How many Episodes one player has before it."""
    from evopolicygym.evaluation import resolve_count

    samples: int = arguments.samples
    due = resolve_count(benchmark, arguments.split, arguments.episodes, default=default) * samples
    if samples > 1 and due > _MOST_EPISODES:
        raise InputError(
            f"--samples {samples} makes {due:,} Episodes; the most is {_MOST_EPISODES:,}"
        )
    return due


def execution(arguments: argparse.Namespace) -> Execution:
    """What --memory, --scratch, --allow-unsafe-process and --ray say."""
    from evopolicygym.execution import ProcessExecution, RayExecution

    limits, confined = {}, ProcessExecution.confined()
    for name in ("memory", "scratch"):
        if (limit := getattr(arguments, name)) is None:
            continue
        if arguments.allow_unsafe_process:
            raise InputError(f"--{name} does not go with --allow-unsafe-process")
        limits[f"{name}_limit_bytes"] = limit
        try:
            confined = ProcessExecution.confined(**limits)
        except ValueError as error:
            raise InputError(f"--{name}: {error}") from None
    process = ProcessExecution.unsafe() if arguments.allow_unsafe_process else confined
    return RayExecution(arguments.ray, process) if arguments.ray else process


def print_as(kind: type[Record], /, *sources: object, **given: object) -> None:
    """Print a record of this kind. A field is `given`, or else an attribute of a source."""
    from evopolicygym._records.recasting import recast

    print_json(recast(kind, *sources, **given))


def print_json(value: object) -> None:
    """Print a record, or a list of them, as one line."""
    sys.stdout.write(_json_writer()(value))


@cache
def _json_writer() -> Callable[[object], str]:
    """Made once, since a command may print a line for each of a million records."""
    from evopolicygym._records.converter import converter

    encode = json.JSONEncoder(allow_nan=False, check_circular=False).encode
    unstructure = converter().unstructure
    return lambda value: encode(unstructure(value)) + "\n"


@contextmanager
def stdout_to_stderr() -> Iterator[None]:
    """Keep what a simulator prints, from Python or from C, out of the command's own output."""
    import ctypes

    stdout = sys.stdout
    stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        stdout.flush()
        ctypes.CDLL(None).fflush(None)
        os.dup2(saved, 1)
        os.close(saved)


# Types for `add_argument`.


def text(word: str) -> str:
    if not word:
        raise argparse.ArgumentTypeError("expected some text")
    return word


def count(word: str) -> int:
    return _integer(word, 1, 2**63, "a whole number, 1 or more")


def episode_count(word: str) -> int:
    """The plan and the results take about a kilobyte an Episode."""
    return _integer(word, 1, _MOST_EPISODES + 1, "a whole number, 1 or more and at most 10,000,000")


def natural(word: str) -> int:
    return _integer(word, 0, 2**63, "a whole number, 0 or more")


def seed(word: str) -> int:
    return _integer(word, 0, 2**64, "a whole number from 0 to 2^64 - 1")


def seconds(word: str) -> float:
    try:
        value = float(word.removesuffix("s"))
    except ValueError:
        value = math.nan
    if not 0 < value < math.inf:
        raise argparse.ArgumentTypeError(f"expected a positive number of seconds, not {word!r}")
    return value


def size(word: str) -> int:
    """Bytes, or powers of 1024 as in 512M, 1.5G and 4GiB."""
    match = re.fullmatch(r"(\d{1,18}(?:\.\d+)?) ?(?:([KMGT])I?)?B?", word.upper())
    if not match:
        raise argparse.ArgumentTypeError(f"expected a size such as 512M or 4G, not {word!r}")
    return int(float(match[1]) * 1024 ** " KMGT".index(match[2] or " "))


def room(word: str) -> int:
    """A size that is not zero."""
    if not (value := size(word)):
        raise argparse.ArgumentTypeError(f"expected a size of one byte or more, not {word!r}")
    return value


def _integer(word: str, low: int, end: int, expected: str) -> int:
    try:
        if low <= (value := int(word)) < end:
            return value
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected {expected}, not {word!r}")
