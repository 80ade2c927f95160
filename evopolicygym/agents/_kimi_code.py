"""Moonshot AI's Kimi Code CLI."""

from evopolicygym._records.runs import AgentInvocation, AgentTask, KimiCodeOptions
from evopolicygym.agents._invocation import provider_invocation, resolve_executable

__all__ = ["KimiCode", "resolve_executable"]


class KimiCode(KimiCodeOptions):
    """Runs `kimi --prompt`, which asks for no approvals: a Run confines it."""

    __slots__ = ()

    def build_invocation(self, task: AgentTask) -> AgentInvocation:
        """Say how to start it for `task`, without starting it."""
        words = [
            resolve_executable(self.executable),
            *("--model", self.model, "--output-format", "stream-json", "--prompt"),
        ]
        return provider_invocation(
            words,
            task,
            identity={"provider": "kimi-code", "model": self.model},
            variables=(
                *("KIMI_CODE_HOME", "KIMI_CODE_OAUTH_HOST", "KIMI_OAUTH_HOST"),
                *("KIMI_CODE_BASE_URL", "KIMI_DISABLE_TELEMETRY", "KIMI_CODE_NO_AUTO_UPDATE"),
            ),
            settings=("KIMI_CODE_HOME", "~/.kimi-code"),
        )
