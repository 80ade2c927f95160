"""Turn the options of `evopolicygym run` into a call of `start`, `resume` or `assess`."""

from __future__ import annotations

import argparse
import os
import shlex
import sys

import attrs

from evopolicygym.cli import _options
from evopolicygym.errors import AgentRunError, InputError
from evopolicygym.run import ConsoleProgress, RunConfig, StoredRun, is_run_record, named, read_run
from evopolicygym.skills import AgentSkill

# Each option, and the field of RunConfig that it sets.
_SETTINGS = {
    "budget": "episode_budget",
    "pool": "episode_pool_size",
    "max_submissions": "max_submissions",
    "max_episodes_per_submission": "max_episodes_per_submission",
    "split": "split",
    "seed": "seed",
    "retention": "bulk_feedback_retention_bytes",
    "program_size": "max_program_bytes",
    "agent_timeout": "agent_timeout_seconds",
    "workers": "workers",
    "environment_timeout": "environment_timeout_seconds",
}
_FIXED_AT_START = (*_SETTINGS, "program", "spend_all", "skill", "trajectories")
_HELD_OUT = tuple(attrs.fields_dict(named.HeldOut))
_AGENT = ("agent", "model", "effort", "executable", "agent_env", "agent_read", "agent_settings")


def perform(arguments: argparse.Namespace) -> StoredRun:
    folder = arguments.record_to or arguments.resume or arguments.assess
    execution = _options.execution(arguments)
    words = {name: getattr(arguments, name) for name in attrs.fields_dict(named.Recipe)}
    recipe = named.Recipe(**{name: value for name, value in words.items() if value})
    held_out = named.HeldOut(**{name: getattr(arguments, name) for name in _HELD_OUT})
    observer = None if arguments.quiet else ConsoleProgress()
    if arguments.assess:
        _refuse(arguments, "--assess", *_FIXED_AT_START, *_AGENT)
        _check_timeout(arguments.timeout, folder)
        return named.assess(
            folder,
            recipe,
            candidates=arguments.candidate or (),
            held_out=held_out,
            execution=execution,
            observer=observer,
        )
    try:
        if arguments.resume:
            _refuse(arguments, "--resume", *_FIXED_AT_START, *_HELD_OUT, "candidate")
            _check_timeout(arguments.timeout, folder)
            return named.resume(folder, recipe, execution=execution, observer=observer)
        _refuse(arguments, "--record-to", "candidate")
        return named.start(
            recipe,
            folder,
            program=_options.program(arguments.program, arguments.program_size)
            if arguments.program
            else None,
            config=_config(arguments),
            held_out=held_out,
            execution=execution,
            skills=[AgentSkill.from_directory(os.path.realpath(s)) for s in arguments.skill or ()],
            observer=observer,
            trajectories=arguments.trajectories,
        )
    except (KeyboardInterrupt, AgentRunError) as error:
        if is_run_record(folder) and not isinstance(error, InputError):
            print(f"To go on: evopolicygym run --resume {shlex.quote(folder)}", file=sys.stderr)
        raise


def _given(arguments: argparse.Namespace, *names: str) -> list[str]:
    return [n for n in names if (value := getattr(arguments, n)) is not None and value is not False]


def _refuse(arguments: argparse.Namespace, job: str, *names: str) -> None:
    for name in _given(arguments, *names):
        flag = "PROGRAM_DIR" if name == "program" else f"--{name.replace('_', '-')}"
        raise InputError(f"{flag} does not go with {job}")


def _check_timeout(seconds: float, folder: str) -> None:
    is_given = seconds != RunConfig().episode_timeout_seconds
    if is_given and seconds != read_run(folder).config.episode_timeout_seconds:
        raise InputError("--timeout is fixed when a Run starts")


def _config(arguments: argparse.Namespace) -> RunConfig:
    fields = {_SETTINGS[name]: getattr(arguments, name) for name in _given(arguments, *_SETTINGS)}
    if arguments.spend_all:
        fields["finish_budget_policy"] = "require_budget_exhaustion"
    try:
        return RunConfig(**fields, episode_timeout_seconds=arguments.timeout)
    except ValueError as error:
        raise InputError(str(error)) from None
