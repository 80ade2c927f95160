"""Start a benchmark: write an installable distribution, named after DIR.

It has a benchmark file, the types generated from it, an Environment, a baseline, tests, a CI
workflow and a pre-commit hook, and it passes `check` as it is.
"""

from __future__ import annotations

import argparse
import os
import shlex
import sys

from evopolicygym.cli import _options

EXAMPLES = """\
evopolicygym new corridor
evopolicygym new quiz --tasks
evopolicygym new lander --from-gymnasium LunarLander-v3
evopolicygym new rooms --from-gymnasium minigrid:MiniGrid-FourRooms-v0"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("directory", metavar="DIR", help="a new or an empty directory")
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--tasks", action="store_true", help="start from a question set with tools")
    start.add_argument(
        "--from-gymnasium",
        type=_options.text,
        metavar="ID",
        help="derive the benchmark from this environment; module:ID imports the module first",
    )
    parser.add_argument("--name", type=_options.text, help="the benchmark's name (default: DIR's)")
    parser.add_argument(
        "--toolkit",
        type=_options.text,
        metavar="SOURCE",
        help="the path or git URL that the project installs evopolicygym from "
        "(default: where this one came from)",
    )
    _options.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    from evopolicygym.scaffold import new_benchmark

    if ":" in (arguments.from_gymnasium or ""):
        sys.path.append(os.getcwd())  # the module may be in this folder
    with _options.stdout_to_stderr():
        made = new_benchmark(
            arguments.directory,
            from_gymnasium=arguments.from_gymnasium,
            tasks=arguments.tasks,
            name=arguments.name,
            toolkit=arguments.toolkit,
        )
    if arguments.json:
        _options.print_json(made)
        return 0
    print(f"Wrote the benchmark {made.name} ({made.target}). Next:\n")
    print(f"  cd {shlex.quote(str(made.directory))}")
    print("  python -m pip install -r requirements.txt")
    print(f"  evopolicygym check {made.name}")
    print(f"  evopolicygym evaluate {made.name}")
    for note in made.notes:
        print(f"\nNote: {note}.")
    return 0
