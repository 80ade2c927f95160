"""The options that name a source of Episodes, choose among them, and give their Benchmark."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, TypedDict

from evopolicygym.cli import _options
from evopolicygym.errors import InputError

if TYPE_CHECKING:
    from evopolicygym.benchmark import Benchmark

WHICH = "worst, median, best, an index, an id or the start of one"


class Choices(TypedDict):
    environment_version: str | None
    policy_version: int | None
    program: str | None
    split: str | None
    benchmark: Benchmark | None


def source(word: str) -> str:
    return "/dev/stdin" if word == "-" else _options.text(word)


def add_benchmark(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--benchmark",
        type=_options.text,
        help="a name from `evopolicygym list`, or module:Class "
        "(default: the installed Benchmark of each trajectory's environment version)",
    )
    parser.add_argument(
        "--param", action="append", default=[], metavar="K=V", help="a parameter of --benchmark"
    )


def benchmark(arguments: argparse.Namespace) -> Benchmark | None:
    if arguments.benchmark is None and arguments.param:
        raise InputError("--param needs --benchmark")
    return None if arguments.benchmark is None else _options.benchmark(arguments)


def add_choices(parser: argparse.ArgumentParser) -> None:
    """The source, and all that narrows it. Each command adds an `--episode` of its own."""
    parser.add_argument(
        "source",
        type=source,
        metavar="SOURCE",
        help="a store, a file of trajectories (- for standard input), or the folder of a Run",
    )
    group = parser.add_argument_group("choosing among Episodes")
    group.add_argument(
        "--environment-version",
        type=_options.text,
        metavar="V",
        help="only this version, by its name or the part after the @; or only this Benchmark id",
    )
    group.add_argument(
        "--policy-version",
        type=_options.natural,
        metavar="N",
        help="only this version; in a Run, this submission",
    )
    group.add_argument(
        "--program", type=_options.text, metavar="NAME", help="only this one, by name or digest"
    )
    group.add_argument("--split", type=_options.text, metavar="NAME", help="only this split")
    add_benchmark(parser)


def choices(arguments: argparse.Namespace) -> Choices:
    return Choices(
        environment_version=arguments.environment_version,
        policy_version=arguments.policy_version,
        program=arguments.program,
        split=arguments.split,
        benchmark=benchmark(arguments),
    )
