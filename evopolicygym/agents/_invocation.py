"""What every agent integration shares."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol, runtime_checkable

from evopolicygym._records.runs import AgentInvocation, AgentTask, as_words
from evopolicygym.errors import RunSetupError

RECORDED_INSTRUCTIONS = "@agent/instructions.md"
CERTIFICATE_VARIABLES = (
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE"),
    *("CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "PIP_CERT", "CODEX_CA_CERTIFICATE"),
)
"""An agent inherits these, and may read the files that they name."""
COMMON_VARIABLES = (
    *("HOME", "TMPDIR", "LANG", "LC_ALL", "USER", "LOGNAME", "SHELL"),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"),
    *("http_proxy", "https_proxy", "all_proxy", "no_proxy"),
    *CERTIFICATE_VARIABLES,
)


@runtime_checkable
class CodingAgent(Protocol):
    """What a Run needs of a coding agent. Write this one method to add your own."""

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
    """Find a program, by its path or by its name on PATH.

    The path is absolute, with its links kept: a virtual environment's `python` is one.
    """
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
    settings: tuple[str, str],
) -> AgentInvocation:
    """For a program that takes its instructions last and prints JSON Lines.

    `settings` has the variable that names its settings folder, and where that is by default. The
    variable is always set, since the agent's home is not the user's.
    """
    if type(task) is not AgentTask:
        raise TypeError(f"task must be AgentTask, not {type(task).__name__}")
    variable, default = settings
    folder = os.path.abspath(os.path.expanduser(os.getenv(variable) or default))
    return AgentInvocation(
        (*words, task.instructions),
        (*words, RECORDED_INSTRUCTIONS),
        {key: value for key, value in identity.items() if value},
        task.instructions,
        (*COMMON_VARIABLES, *variables),
        "application/x-ndjson",
        settings_paths=[os.path.join(folder, "")],
        variables={variable: folder},
    )
