"""List the installed Benchmarks.

A distribution adds one with an entry point in the group evopolicygym.benchmarks.
"""

from __future__ import annotations

import argparse

from evopolicygym.cli import _options

EXAMPLES = """
evopolicygym list
evopolicygym list --json
"""


def configure(parser: argparse.ArgumentParser) -> None:
    _options.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    from evopolicygym.catalog import installed_benchmarks

    installed = installed_benchmarks()
    if arguments.json:
        from evopolicygym._records.commands_generated.list import Listed

        _options.print_json([Listed(*entry) for entry in installed])
    elif installed:
        width = max(len(entry.name) for entry in installed)
        for entry in installed:
            print(f"{entry.name:{width}}  {entry.summary or entry.target}")
    else:
        print("No Benchmark is installed. `evopolicygym new DIR` starts one.")
    return 0
