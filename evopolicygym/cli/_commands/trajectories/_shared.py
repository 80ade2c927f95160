"""What the sub-commands have in common."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

from evopolicygym.cli import _options
from evopolicygym.cli._commands._choosing import source

_Reason = TypeVar("_Reason", bound=str)


class Command(NamedTuple):
    name: str
    examples: str
    add_arguments: Callable[[argparse.ArgumentParser], None]
    run: Callable[[argparse.Namespace], int]
    """Its docstring is the command's help."""


def add_source(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        metavar="SOURCE",
        type=source,
        help="a store, a file of trajectories, or - for standard input",
    )


def add_split(parser: argparse.ArgumentParser, default: str | None = "train") -> None:
    scope = "" if default else "for trl, verl and sft, and else all; "
    parser.add_argument(
        "--split",
        type=_options.text,
        default=default,
        metavar="NAME",
        help=f"the split to take, or all (default: train, {scope}a record with none counts as train)",
    )


def add_reward(parser: argparse.ArgumentParser, default: str | None = None) -> None:
    usual = default or "return, but the negated score where a lower one is better"
    parser.add_argument(
        "--reward",
        choices=("return", "score"),
        default=default,
        help=f"what the trainer takes as a trajectory's reward (default: {usual})",
    )


def amount(count: int) -> str:
    return f"{count:,} {'trajectory' if count == 1 else 'trajectories'}"


def mention_other_splits(counts: Mapping[_Reason, int]) -> None:
    if any(reason == "split_mismatch" for reason in counts):
        print("Other splits are held out; --split NAME or --split all takes them.", file=sys.stderr)


def by_reason(counts: Mapping[_Reason, int]) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in sorted(counts.items()))
