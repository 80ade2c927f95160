"""Coding agents: what a Run asks of one, and how four programs and any command are started."""

from evopolicygym._generated.agent import AgentInvocation, AgentTask
from evopolicygym.agents._invocation import CodingAgent, command_invocation, resolve_executable
from evopolicygym.agents.claude_code import ClaudeCode
from evopolicygym.agents.codex import Codex
from evopolicygym.agents.command import Command
from evopolicygym.agents.kimi_code import KimiCode
from evopolicygym.agents.qoder import Qoder

__all__ = [
    "AgentInvocation",
    "AgentTask",
    "ClaudeCode",
    "Codex",
    "CodingAgent",
    "Command",
    "KimiCode",
    "Qoder",
    "command_invocation",
    "resolve_executable",
]
