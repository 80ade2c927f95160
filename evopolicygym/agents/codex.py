"""OpenAI's Codex CLI."""

from evopolicygym._records.runs import AgentInvocation, AgentTask, CodexOptions
from evopolicygym.agents._invocation import provider_invocation, resolve_executable

__all__ = ["Codex", "resolve_executable"]


class Codex(CodexOptions):
    """Runs `codex exec` without its own approvals and sandbox: a Run confines it."""

    __slots__ = ()

    def build_invocation(self, task: AgentTask) -> AgentInvocation:
        """Say how to start it for `task`, without starting it."""
        words = [
            resolve_executable(self.executable),
            *("--ask-for-approval", "never"),
            *("exec", "--ephemeral", "--json", "--model", self.model),
            *("--sandbox", "danger-full-access", "--skip-git-repo-check"),
            *("--ignore-user-config", "--ignore-rules", "--color", "never"),
            # All after `exec`: one there makes Codex drop every one before it.
            *("--config", f'model_reasoning_effort="{self.reasoning_effort}"'),
            *("--config", f"features.view_image={str(self.view_image).lower()}"),
            *("--config", "allow_login_shell=false"),  # whose profile may replace PATH
        ]
        return provider_invocation(
            words,
            task,
            identity={
                "provider": "codex",
                "model": self.model,
                "reasoning_effort": self.reasoning_effort,
                "view_image": "enabled" if self.view_image else None,
            },
            variables=("CODEX_HOME", "CODEX_API_KEY"),
            settings=("CODEX_HOME", "~/.codex"),
        )
