"""Turn the options of `evopolicygym run` into a call of `start`, `resume` or `assess`."""

from __future__ import annotations

import argparse
import ctypes
import os
import re
import shlex
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import attrs

from evopolicygym import run
from evopolicygym.agents import (
    AgentInvocation,
    AgentTask,
    ClaudeCode,
    Codex,
    CodingAgent,
    Command,
    KimiCode,
    Qoder,
)
from evopolicygym.agents.tuner import TUNER
from evopolicygym.benchmark import Benchmark
from evopolicygym.catalog import baseline_program
from evopolicygym.cli import _options
from evopolicygym.errors import EvoPolicyGymError, InputError
from evopolicygym.policy import PolicyValue
from evopolicygym.skills import AgentSkill

_VALIDATION_EPISODES, _ASSESSMENT_EPISODES = 20, 100
_DEFAULT_TIMEOUT = run.RunConfig().episode_timeout_seconds
_SCRIPT = re.compile(r"(?!program/)[\w~./-]+\.(py|sh|js)")
_QUOTED = re.compile(r"""\\.|"(?:\\.|[^"\\])*"|'[^']*'|\w+://\S+""")
_SHELL_SYNTAX = re.compile(r"[|&;<>]+|^\s*\w+=")
_PROVIDERS = {
    "codex": Codex,
    "claude-code": ClaudeCode,
    "claude": ClaudeCode,
    "kimi-code": KimiCode,
    "kimi": KimiCode,
    "qoder": Qoder,
}
# Each option, and the field of RunConfig that it sets.
_SETTINGS = {
    "budget": "episode_budget",
    "pool": "episode_pool_size",
    "max_submissions": "max_submissions",
    "max_episodes_per_submission": "max_episodes_per_submission",
    "split": "split",
    "seed": "seed",
    "retention": "bulk_feedback_retention_bytes",
    "agent_timeout": "agent_timeout_seconds",
    "workers": "workers",
    "environment_timeout": "environment_timeout_seconds",
}
_FIXED_AT_START = (*_SETTINGS, "program", "spend_all", "skill", "trajectories")
_VALIDATION = ("validation_episodes", "validation_split", "max_candidates")
_ASSESSMENT = ("assessment_episodes", "assessment_split")
_PROVIDER = ("agent", "model", "effort", "executable")
_AGENT = (*_PROVIDER, "agent_env", "agent_read", "agent_settings")


def perform(arguments: argparse.Namespace) -> run.StoredRun:
    folder = arguments.record_to or arguments.resume or arguments.assess
    observer = None if arguments.quiet else run.ConsoleProgress()
    try:
        if arguments.record_to:
            return _start(arguments, observer)
        return (_resume if arguments.resume else _assess)(arguments, observer)
    except KeyboardInterrupt:
        if not arguments.assess and run.is_run_record(folder):
            print(f"To go on: evopolicygym run --resume {shlex.quote(folder)}", file=sys.stderr)
        raise


def _start(arguments: argparse.Namespace, observer: run.RunObserver | None) -> run.StoredRun:
    _refuse(arguments, "--record-to", "candidate")
    if not (arguments.benchmark and arguments.agent):
        raise InputError("a new Run needs BENCHMARK and --agent")
    if arguments.seed is not None:
        _blank_command_line()
    _anchor_paths(arguments)
    given = _options.program(arguments.program) if arguments.program else None
    benchmark = _options.benchmark(arguments)
    kept = ("benchmark", "param", "memory", *_AGENT)
    return run.start(
        given or baseline_program(benchmark),
        benchmark,
        agent=_agent(arguments),
        record_to=arguments.record_to,
        execution=_options.execution(arguments),
        config=_config(arguments),
        skills=[AgentSkill.from_directory(os.path.realpath(s)) for s in arguments.skill or ()],
        observer=observer,
        trajectories=arguments.trajectories,
        notes={"folder": os.getcwd(), "options": {name: getattr(arguments, name) for name in kept}},
    )


def _resume(arguments: argparse.Namespace, observer: run.RunObserver | None) -> run.StoredRun:
    _refuse(arguments, "--resume", *_FIXED_AT_START, *_VALIDATION, *_ASSESSMENT, "candidate")
    stored = run.read_run(arguments.resume)
    if stored.terminal_reason:
        return stored
    _anchor_paths(arguments)
    benchmark = _recall(arguments, stored)
    return run.resume(
        stored.path,
        benchmark,
        agent=_agent(arguments) if arguments.agent else None,
        execution=_options.execution(arguments),
        observer=observer,
    )


def _assess(arguments: argparse.Namespace, observer: run.RunObserver | None) -> run.StoredRun:
    _refuse(arguments, "--assess", *_FIXED_AT_START, *_AGENT)
    stored = run.read_run(arguments.assess)
    own = stored.config
    for phase in ("validation", "assessment"):
        if getattr(own, phase) and getattr(arguments, f"{phase}_episodes") == 0:
            raise InputError(f"--assess cannot leave out the {phase} that the Run was started with")
    # A phase that the Run has, or that it is too late for, changes only if an option says so.
    keep_validation = own.validation or stored.selected_submission_id
    keep_assessment = own.assessment or stored.assessment
    with _bad_input():
        validation = _validation(arguments, own.validation, 3)
        assessment = _assessment(arguments, own.assessment)
    return run.assess(
        stored.path,
        _recall(arguments, stored),
        candidates=arguments.candidate or (),
        validation=None if keep_validation and not _given(arguments, *_VALIDATION) else validation,
        assessment=None if keep_assessment and not _given(arguments, *_ASSESSMENT) else assessment,
        execution=_options.execution(arguments),
        observer=observer,
    )


def _given(arguments: argparse.Namespace, *names: str) -> list[str]:
    return [n for n in names if (value := getattr(arguments, n)) is not None and value is not False]


def _refuse(arguments: argparse.Namespace, job: str, *names: str) -> None:
    for name in _given(arguments, *names):
        flag = "PROGRAM_DIR" if name == "program" else f"--{name.replace('_', '-')}"
        raise InputError(f"{flag} does not go with {job}")


@contextmanager
def _bad_input() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise error if isinstance(error, EvoPolicyGymError) else InputError(str(error)) from None


def _config(arguments: argparse.Namespace) -> run.RunConfig:
    fields = {_SETTINGS[name]: getattr(arguments, name) for name in _given(arguments, *_SETTINGS)}
    with _bad_input():
        config = run.RunConfig(
            **fields,
            finish_budget_policy=(
                "require_budget_exhaustion" if arguments.spend_all else "allow_early"
            ),
            episode_timeout_seconds=arguments.timeout,
            assessment=_assessment(arguments, None),
        )
        most = min(3, config.max_submissions or 3)
        return attrs.evolve(config, validation=_validation(arguments, None, most))


def _validation(
    arguments: argparse.Namespace, base: run.ValidationConfig | None, candidates: int
) -> run.ValidationConfig | None:
    if arguments.validation_episodes == 0:
        return None
    base = base or run.ValidationConfig(
        episodes_per_candidate=_VALIDATION_EPISODES, max_candidates=candidates
    )
    return run.ValidationConfig(
        episodes_per_candidate=arguments.validation_episodes or base.episodes_per_candidate,
        split=arguments.validation_split or base.split,
        max_candidates=arguments.max_candidates or base.max_candidates,
    )


def _assessment(
    arguments: argparse.Namespace, base: run.AssessmentConfig | None
) -> run.AssessmentConfig | None:
    if arguments.assessment_episodes == 0:
        return None
    base = base or run.AssessmentConfig(episodes=_ASSESSMENT_EPISODES)
    return run.AssessmentConfig(
        episodes=arguments.assessment_episodes or base.episodes,
        split=arguments.assessment_split or base.split,
    )


def _recall(arguments: argparse.Namespace, stored: run.StoredRun) -> Benchmark:
    """Fill in the options that the Run was started with, and build its Benchmark."""
    if arguments.timeout not in (_DEFAULT_TIMEOUT, stored.config.episode_timeout_seconds):
        raise InputError("--timeout is fixed when a Run starts")
    earlier, folder = stored.notes.get("options"), stored.notes.get("folder")
    recalled: Mapping[str, PolicyValue] = earlier if isinstance(earlier, dict) else {}
    replaced = _AGENT if arguments.agent else ()
    for name, value in recalled.items():
        if name not in replaced and not getattr(arguments, name, True):
            setattr(arguments, name, value)
    if not arguments.benchmark:
        if stored.benchmark_class.startswith("__main__:"):
            raise InputError("this Run's Benchmark was defined in a script; give BENCHMARK")
        arguments.benchmark = stored.benchmark_class
    if isinstance(folder, str) and ":" in arguments.benchmark:
        sys.path.insert(0, folder)
    return _options.benchmark(arguments)


def _anchor_paths(arguments: argparse.Namespace) -> None:
    """Make paths absolute: the agent runs in its workspace, and a Run may resume from elsewhere."""

    def anchored(path: str) -> str:
        return os.path.join(os.getcwd(), os.path.expanduser(path))

    for name in _given(arguments, "agent_read", "agent_settings"):
        setattr(arguments, name, [anchored(path) for path in getattr(arguments, name)])
    if arguments.executable and os.sep in arguments.executable:
        arguments.executable = anchored(arguments.executable)
    if arguments.agent and arguments.agent not in (*_PROVIDERS, "tuner"):
        try:
            words = shlex.split(arguments.agent)
        except ValueError as error:
            raise InputError(f"--agent is no command: {error}") from None
        if not words:
            raise InputError("--agent is no command: it is blank")
        if syntax := _SHELL_SYNTAX.search(_QUOTED.sub("_", arguments.agent)):
            raise InputError(
                f"--agent runs without a shell, so {syntax[0].strip()!r} would not work; "
                "quote it, or give sh -c '...'"
            )
        for word in words[1:2]:
            if _SCRIPT.fullmatch(word) and not os.path.isfile(anchored(word)):
                raise InputError(f"--agent names the script {word}, which does not exist")
        arguments.agent = shlex.join(
            anchored(word) if os.path.isfile(anchored(word)) else word for word in words
        )


def _agent(arguments: argparse.Namespace) -> CodingAgent:
    _check_extensions(arguments)
    name = arguments.agent
    if name not in _PROVIDERS:
        _refuse(arguments, f"--agent {name}", "model", "effort", "executable")
        return _Extended(TUNER if name == "tuner" else Command(shlex.split(name)), arguments)
    fields = attrs.fields_dict(_PROVIDERS[name])
    effort = next((field for field in fields if field.endswith("effort")), None)
    if effort is None:
        _refuse(arguments, f"--agent {name}", "effort")
    values = {}
    for option, field in (("model", "model"), ("effort", effort), ("executable", "executable")):
        if field and getattr(arguments, option):
            values[field] = getattr(arguments, option)
        elif field and fields[field].default is attrs.NOTHING:
            raise InputError(f"--agent {name} needs --{option}")
    with _bad_input():
        return _Extended(_PROVIDERS[name](**values), arguments)


def _check_extensions(arguments: argparse.Namespace) -> None:
    for variable in arguments.agent_env or ():
        name, has_value, _ = variable.partition("=")  # the value may be a key, and is not shown
        if has_value:
            raise InputError(f"--agent-env takes a name alone: export {name}, and give that name")
        if name not in os.environ:
            raise InputError(f"--agent-env names {name!r}, which is not set")
    for path in arguments.agent_settings or ():
        if not (path.endswith(os.sep) or os.path.exists(path)):
            raise InputError(
                f"--agent-settings names {path}, which does not exist; end it with / to have a "
                "folder made"
            )


@attrs.frozen
class _Extended:
    """An agent with what --agent-env, --agent-read and --agent-settings add."""

    agent: CodingAgent
    arguments: argparse.Namespace

    def build_invocation(self, task: AgentTask) -> AgentInvocation:
        built, given = self.agent.build_invocation(task), self.arguments
        return attrs.evolve(
            built,
            inherited_environment=(*built.inherited_environment, *(given.agent_env or ())),
            readable_paths=(*built.readable_paths, *(given.agent_read or ())),
            settings_paths=(*built.settings_paths, *(given.agent_settings or ())),
        )


def _blank_command_line() -> None:
    """Every process can read another's command line, and this one has the seed."""
    if sys.platform == "linux":
        with open("/proc/self/stat", "rb") as status:
            first, end = map(int, status.read().rpartition(b")")[2].split()[45:47])
        title = b"evopolicygym run".ljust(end - first, b"\0")
        ctypes.memmove(first, title, end - first)
