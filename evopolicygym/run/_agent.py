"""The Host's side of an agent: check its invocation, set up its surroundings, start and stop it."""

from __future__ import annotations

import os
import pickle
import shlex
import socket
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import attrs

import evopolicygym
from evopolicygym._base import session_client
from evopolicygym._base.file_tree import File, write_files
from evopolicygym._records.runs import AgentInvocation, AgentTask
from evopolicygym._sandbox.hiding import stand_ins
from evopolicygym._sandbox.installation import is_site_directory
from evopolicygym._sandbox.supervisor import Ending, Launch
from evopolicygym.agents import CERTIFICATE_VARIABLES, CodingAgent, find_executable
from evopolicygym.errors import AgentRunError, RunSetupError
from evopolicygym.run import _access
from evopolicygym.run._home import make_home, path_keeper
from evopolicygym.run._layout import Layout

_BOOTSTRAP = (
    "import sys; channel, *sys.path[:] = sys.argv[1:]; "
    "from evopolicygym._sandbox.supervisor import main; main(int(channel))"
)
_INTERPRETER_VARIABLES = ("LD_LIBRARY_PATH", "PYTHONHOME")  # this Python may not start without
_MOST_ARGUMENT_BYTES = 128 * 1024 - 1


def invoke(agent: CodingAgent, instructions: str) -> AgentInvocation:
    """The agent's invocation, with the path of its executable. Raises RunSetupError."""
    try:
        invocation = agent.build_invocation(AgentTask(instructions))
    except AgentRunError:
        raise
    except Exception as error:
        raise RunSetupError("the agent could not build its invocation") from error
    if type(invocation) is not AgentInvocation:
        kind = type(invocation).__name__
        raise RunSetupError(f"build_invocation must give an AgentInvocation, not {kind}")
    if invocation.instructions != instructions:
        raise RunSetupError("the instructions of an invocation must be those of its task")
    if max(len(os.fsencode(word)) for word in invocation.command) > _MOST_ARGUMENT_BYTES:
        raise RunSetupError("an argument of the agent's command is longer than 128 KiB")
    for path in invocation.readable_paths:
        if not os.path.exists(os.path.expanduser(path)):
            raise RunSetupError(f"the agent is to read {path}, which does not exist")
    executable = find_executable(invocation.command[0], _search_path())
    return attrs.evolve(invocation, command=(executable, *invocation.command[1:]))


def prepare(
    invocation: AgentInvocation,
    layout: Layout,
    seconds: float,
    secrets: Sequence[Path] | None,
    public_module: str | None,
) -> Launch:
    """Make what the agent needs in control/. With `secrets`, it is to be confined."""
    # Whatever is installed, the agent gets the client of this very Host, without `site`'s delay.
    client = shlex.join([sys.executable, "-IS", session_client.__file__])
    layout.commands.mkdir()
    command = layout.commands / "evopolicygym-session"
    command.write_bytes(os.fsencode(f'#!/bin/sh\nexec {client} "$@"\n'))
    command.chmod(0o755)

    names = (*_INTERPRETER_VARIABLES, *invocation.inherited_environment)
    environment = {name: os.environ[name] for name in names if name in os.environ} | {
        **invocation.variables,
        "PATH": f"{layout.commands}{os.pathsep}{_search_path()}",
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONUNBUFFERED": "1",
        session_client.WORKSPACE_VARIABLE: str(layout.workspace),
        session_client.SOCKET_VARIABLE: str(layout.socket),
    }
    for name in filter(environment.get, CERTIFICATE_VARIABLES):  # it starts in another folder
        paths = environment[name].split(os.pathsep)
        environment[name] = os.pathsep.join(map(os.path.abspath, paths))
    imports, access = _access.checkouts(invocation.command), None
    for path in invocation.settings_paths:
        if path.endswith(os.sep):
            os.makedirs(os.path.expanduser(path), 0o700, exist_ok=True)
    if secrets is None:  # it keeps the user's home, whose profile is not ours to write
        layout.profile.write_bytes(os.fsencode(path_keeper(environment["PATH"])))
        environment.setdefault("BASH_ENV", str(layout.profile))
    else:
        layout.scratch.mkdir()
        granted = (*invocation.settings_paths, *invocation.readable_paths)
        make_home(layout.home, environment["PATH"], granted)
        temporary = [name for name in names if name.endswith("TMPDIR")]
        environment |= dict.fromkeys(("TMPDIR", "XDG_CACHE_HOME", *temporary), str(layout.scratch))
        # Git would stop at a repository around the record, which it can see and cannot read.
        environment |= {"HOME": str(layout.home), "GIT_CEILING_DIRECTORIES": str(layout.root)}
        layout.packages.mkdir()
        types = stand_ins(public_module, map(str, secrets))
        write_files({name: File(source) for name, source in types.items()}, layout.packages)
        packages = [*_access.link_packages(imports, layout.packages), *evopolicygym.__path__]
        access = _access.plan_access(invocation, environment, layout, secrets, packages)
        imports = [str(layout.packages)]
    foreign_sites = [e for e in sys.path if is_site_directory(e) and not e.startswith(sys.prefix)]
    environment["PYTHONPATH"] = os.pathsep.join([*imports, *foreign_sites])
    logs = str(layout.stdout), str(layout.stderr)
    return Launch(invocation.command, environment, str(layout.workspace), logs, seconds, access)


def _search_path() -> str:
    """With this Python first, so that `python` and `mypy` see what a Policy will."""
    return os.path.dirname(sys.executable) + os.pathsep + os.environ.get("PATH", os.defpath)


class AgentProcess:
    """A running agent. `channel` becomes readable once nothing of it is left."""

    def __init__(self, launch: Launch, lock: int) -> None:
        self.channel, theirs = socket.socketpair()
        with theirs:
            self._supervisor = subprocess.Popen(
                [
                    sys.executable,
                    "-Ic",
                    _BOOTSTRAP,
                    str(theirs.fileno()),
                    *map(os.path.abspath, sys.path),
                ],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=(theirs.fileno(), lock),  # no Host resumes the Run while this agent lives
                start_new_session=True,  # out of reach of what kills the Host's whole group
            )
        with suppress(ConnectionError):
            self.channel.sendall(pickle.dumps(launch))

    def stop(self) -> Ending:
        """End the agent if it still runs, and say how it ended."""
        with self.channel, self.channel.makefile("rb") as stream:
            try:
                with suppress(OSError):
                    self.channel.shutdown(socket.SHUT_WR)
                ending: Ending = pickle.load(stream)
            except (EOFError, ConnectionError):
                ending = Ending(problem="lost its supervisor")
        self._supervisor.wait()
        return ending
