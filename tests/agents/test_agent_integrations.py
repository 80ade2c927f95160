"""The four integrations, against stand-in executables that report how they were started."""

import json
import os
import sys

import pytest

from evopolicygym import agents
from evopolicygym._sandbox import landlock
from evopolicygym.agents import AgentTask, ClaudeCode, Codex, KimiCode, Qoder, command_invocation
from evopolicygym.errors import AgentRunError, ConfinementError
from tests.run.support import PRELUDE, play

STAND_IN = """
tell(sys.argv[1:])
tell({name: value for name, value in os.environ.items() if value == "stand-in"})
tell(os.environ[SETTINGS])
tell([attempt(open, os.environ[SETTINGS] + name, "w") for name in ("/state.lock", "/../.profile")])
session("finish", submit(1)["submission_id"])
"""
VARIABLES = ("CODEX_API_KEY", "ANTHROPIC_API_KEY", "KIMI_OAUTH_HOST", "QODER_PERSONAL_ACCESS_TOKEN")
CASES = [
    (
        Codex,
        {"reasoning_effort": "high", "view_image": True},
        "--ask-for-approval never exec --ephemeral --json "
        "--model M --sandbox danger-full-access --skip-git-repo-check --ignore-user-config "
        '--ignore-rules --color never --config model_reasoning_effort="high" '
        "--config features.view_image=true --config allow_login_shell=false",
        {"provider": "codex", "reasoning_effort": "high", "view_image": "enabled"},
        ("CODEX_HOME", ".codex"),
    ),
    (
        ClaudeCode,
        {"effort": "max"},
        "--print --output-format stream-json --verbose --model M --effort max --permission-mode "
        "bypassPermissions --no-session-persistence --no-chrome --bare --strict-mcp-config",
        {"provider": "claude-code", "effort": "max"},
        ("CLAUDE_CONFIG_DIR", ".claude"),
    ),
    (
        KimiCode,
        {},
        "--model M --output-format stream-json --prompt",
        {"provider": "kimi-code"},
        ("KIMI_CODE_HOME", ".kimi-code"),
    ),
    (
        Qoder,
        {"reasoning_effort": "low"},
        "--print --output-format stream-json --model M --reasoning-effort low "
        "--permission-mode bypass_permissions",
        {"provider": "qoder", "reasoning_effort": "low"},
        ("QODER_CONFIG_DIR", ".qoder"),
    ),
]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A home and variables of the test's own, so that nothing of a real account is handed on."""
    for name in set(os.environ) - {"PATH", "LD_LIBRARY_PATH", "PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for name in VARIABLES:
        monkeypatch.setenv(name, "stand-in")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


@pytest.mark.parametrize(("case", "variable"), list(zip(CASES, VARIABLES, strict=True)))
def test_a_program_gets_its_flags_variables_and_settings(tmp_path, home, case, variable):
    kind, fields, flags, identity, (settings, folder) = case
    # Laid out as npm does it: a link to a file that needs another of its package.
    package = home / "lib/node_modules/stand-in"
    (package / "bin").mkdir(parents=True)
    (package / "main.py").write_text(f"{PRELUDE}SETTINGS = {settings!r}{STAND_IN}")
    (package / "bin/cli").write_text(f'#!/bin/sh\nexec {sys.executable} {package}/main.py "$@"')
    (package / "bin/cli").chmod(0o755)
    (home / "stand-in").symlink_to(package / "bin/cli")

    agent = kind(model="M", executable=str(home / "stand-in"), **fields)
    stored, (words, variables, named, writes) = play(tmp_path, "", options={"agent": agent})
    assert words == [*flags.split(), (stored.path / "agent/instructions.md").read_text()]
    assert variables == {variable: "stand-in"}
    assert named == str(home / folder)
    assert writes == ["allowed", "PermissionError"]
    assert stored.terminal_reason == "finished"
    recorded = json.loads((stored.path / "agent/invocation.json").read_text())
    assert recorded["command"] == [str(package / "bin/cli"), *words[:-1], "@agent/instructions.md"]
    assert recorded["identity"] == {"model": "M", **identity}
    assert recorded["stdout_media_type"] == "application/x-ndjson"


def test_no_program_starts_where_it_cannot_be_confined(tmp_path, monkeypatch):
    monkeypatch.setattr(landlock, "abi_version", lambda: 0)
    with pytest.raises(ConfinementError):
        play(tmp_path, "", options={"agent": Qoder(model="M", executable="true")})
    assert not (tmp_path / "run").exists()


def test_codex_looks_for_its_executable_through_its_own_module(monkeypatch):
    monkeypatch.setattr(agents.codex, "resolve_executable", lambda name: f"/patched/{name}")
    invocation = Codex(model="M", reasoning_effort="low").build_invocation(AgentTask("Do it."))
    assert (invocation.command[0], invocation.command[-1]) == ("/patched/codex", "Do it.")
    assert "features.view_image=false" in invocation.command


@pytest.mark.parametrize(
    "build",
    [
        lambda: KimiCode(model="two words"),
        lambda: KimiCode(model="é" * 65),
        lambda: ClaudeCode(model="M", effort="x" * 65),
        lambda: Codex(model="M", reasoning_effort='high" sandbox="x'),
        lambda: AgentTask("é" * (128 * 1024 + 1)),
        lambda: command_invocation("python agent.py"),
        lambda: command_invocation([]),
        lambda: command_invocation(["true"], identity={"model": "M"}),
        lambda: command_invocation(["true"], inherited_environment=["A=1"]),
    ],
)
def test_bad_values_are_refused(build):
    with pytest.raises(ValueError):
        build()


def test_a_file_that_cannot_be_executed_is_refused(tmp_path):
    (tmp_path / "plain").touch()
    with pytest.raises(AgentRunError, match="not an executable file"):
        agents.resolve_executable(tmp_path / "plain")
