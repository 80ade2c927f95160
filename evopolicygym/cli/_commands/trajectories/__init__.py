"""Keep trajectories, and give them to a trainer: returns, admission, replay and export.

SOURCE is a store (one SQLite file, as `evaluate --record` writes), a JSON Lines file, an
ATIF file or a folder of ATIF files.
"""

from __future__ import annotations

import argparse

from evopolicygym.cli import _options
from evopolicygym.cli._commands.trajectories import _exchange, _readiness, _training

EXAMPLES = """
evopolicygym evaluate lookup_submit --episodes 20 --record rollouts.db
evopolicygym trajectories list rollouts.db
evopolicygym trajectories returns rollouts.db --gamma 0.99
evopolicygym trajectories export rollouts.db rollouts.parquet
"""

_COMMANDS = (*_exchange.COMMANDS, *_training.COMMANDS, *_readiness.COMMANDS)


def configure(parser: argparse.ArgumentParser) -> None:
    choices = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, examples, add_arguments, action in _COMMANDS:
        description = (action.__doc__ or "").replace("\n    ", "\n")
        command = _options.add_subcommand(choices, name, description, examples)
        add_arguments(command)
        _options.add_json(command)
        command.set_defaults(action=action)


def run(arguments: argparse.Namespace) -> int:
    status: int = arguments.action(arguments)
    return status
