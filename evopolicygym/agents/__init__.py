"""Coding agents: what a Run asks of one, and how four programs and any command are started."""

from evopolicygym._records.runs import AgentInvocation, AgentTask
from evopolicygym.agents._claude_code import ClaudeCode
from evopolicygym.agents._command import Command
from evopolicygym.agents._invocation import (
    CERTIFICATE_VARIABLES,
    CodingAgent,
    command_invocation,
    find_executable,
    resolve_executable,
)
from evopolicygym.agents._kimi_code import KimiCode
from evopolicygym.agents._qoder import Qoder
from evopolicygym.agents.codex import Codex

__all__ = [
    "CERTIFICATE_VARIABLES",
    "AgentInvocation",
    "AgentTask",
    "ClaudeCode",
    "Codex",
    "CodingAgent",
    "Command",
    "KimiCode",
    "Qoder",
    "command_invocation",
    "find_executable",
    "resolve_executable",
]
