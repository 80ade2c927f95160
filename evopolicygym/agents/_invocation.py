"""What every agent integration shares."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol, runtime_checkable

from evopolicygym._records.runs import AgentInvocation, AgentTask, as_words
from evopolicygym.errors import RunSetupError

RECORDED_INSTRUCTIONS = "@agent/instructions.md"
COMMON_VARIABLES = (
    *("HOME", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_FILE"),
    *("SSL_CERT_DIR", "TMPDIR", "LANG", "LC_ALL", "USER", "LOGNAME", "SHELL"),
)


@runtime_checkable
class CodingAgent(Protocol):
    def build_invocation(self, task: AgentTask) -> AgentInvocation:
        """Say how to start the agent, starting nothing. Its instructions must be the task's."""
        ...


def command_invocation(
    command: Iterable[str],
    *,
    recorded_command: Iterable[str] | None = None,
    identity: Mapping[str, str] | None = None,
    instructions: str | None = None,
    inherited_environment: Iterable[str] = (),
    stdout_media_type: str = "text/plain",
    readable_paths: Iterable[str] = (),
    settings_paths: Iterable[str] = (),
) -> AgentInvocation:
    """An AgentInvocation that by default is recorded as it is, with the provider `command`."""
    words = as_words(command)
    return AgentInvocation(
        words,
        words if recorded_command is None else recorded_command,
        {"provider": "command"} if identity is None else identity,
        instructions,
        inherited_environment,
        stdout_media_type,
        readable_paths,
        settings_paths,
    )


def find_executable(name: str | os.PathLike[str], search_path: str | None = None) -> str:
    """An absolute path with its links kept: a virtual environment's `python` is one."""
    if found := shutil.which(os.path.expanduser(name), path=search_path):
        return os.path.abspath(found)
    lack = "is not an executable file" if os.sep in os.fspath(name) else "is not on PATH"
    raise RunSetupError(f"the agent's program {os.fspath(name)!r} {lack}")


def resolve_executable(executable: str | os.PathLike[str]) -> str:
    """The real, absolute path of a name on PATH or a path. Raises AgentRunError if none runs."""
    return os.path.realpath(find_executable(executable))


def provider_invocation(
    words: Sequence[str],
    task: AgentTask,
    *,
    identity: Mapping[str, str | None],
    variables: Sequence[str],
    settings: Sequence[str],
) -> AgentInvocation:
    """For a program that takes its instructions last and prints JSON Lines."""
    if type(task) is not AgentTask:
        raise TypeError(f"task must be AgentTask, not {type(task).__name__}")
    return AgentInvocation(
        (*words, task.instructions),
        (*words, RECORDED_INSTRUCTIONS),
        {key: value for key, value in identity.items() if value},
        task.instructions,
        (*COMMON_VARIABLES, *variables),
        "application/x-ndjson",
        settings_paths=settings,
    )


def settings_folder(variable: str, default: str) -> str:
    """Where a program keeps its settings, unless `variable` moves them."""
    return os.path.join(os.path.abspath(os.path.expanduser(os.getenv(variable) or default)), "")
