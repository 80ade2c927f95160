"""Anthropic's Claude Code."""

from evopolicygym._records.runs import AgentInvocation, AgentTask, ClaudeCodeOptions
from evopolicygym.agents._invocation import provider_invocation, resolve_executable

__all__ = ["ClaudeCode", "resolve_executable"]


class ClaudeCode(ClaudeCodeOptions):
    """Runs `claude --print` without its own approvals: a Run confines it."""

    __slots__ = ()

    def build_invocation(self, task: AgentTask) -> AgentInvocation:
        """Say how to start it for `task`, without starting it."""
        words = [
            resolve_executable(self.executable),
            *("--print", "--output-format", "stream-json", "--verbose"),
            *("--model", self.model, "--effort", self.effort),
            *("--permission-mode", "bypassPermissions", "--no-session-persistence"),
            *("--no-chrome", "--bare", "--strict-mcp-config"),
        ]
        return provider_invocation(
            words,
            task,
            identity={"provider": "claude-code", "model": self.model, "effort": self.effort},
            variables=(
                *("CLAUDE_CONFIG_DIR", "CLAUDE_CODE_TMPDIR", "CLAUDE_CODE_OAUTH_TOKEN"),
                *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL"),
            ),
            # Once it is named, the folder also holds .claude.json, its lock and its drafts.
            settings=("CLAUDE_CONFIG_DIR", "~/.claude"),
        )
