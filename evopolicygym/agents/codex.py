"""OpenAI's Codex CLI."""

from evopolicygym._records.runs import AgentInvocation, AgentTask, CodexOptions
from evopolicygym.agents._invocation import provider_invocation, resolve_executable, settings_folder

__all__ = ["Codex", "resolve_executable"]


class Codex(CodexOptions):
    """Runs `codex exec` without its own approvals and sandbox: a Run confines it."""

    __slots__ = ()

    def build_invocation(self, task: AgentTask) -> AgentInvocation:
        words = [
            resolve_executable(self.executable),
            *("--ask-for-approval", "never"),
            *("--config", f'model_reasoning_effort="{self.reasoning_effort}"'),
            *("exec", "--ephemeral", "--json", "--model", self.model),
            *("--sandbox", "danger-full-access", "--skip-git-repo-check"),
            *("--ignore-user-config", "--ignore-rules", "--color", "never"),
            *(("-c", "tools.view_image=true") if self.view_image else ()),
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
            settings=[settings_folder("CODEX_HOME", "~/.codex")],
        )
