"""Qoder CLI."""

from evopolicygym._records.runs import AgentInvocation, AgentTask, QoderOptions
from evopolicygym.agents._invocation import provider_invocation, resolve_executable

__all__ = ["Qoder", "resolve_executable"]


class Qoder(QoderOptions):
    """Runs `qodercli --print` without its own approvals: a Run confines it."""

    __slots__ = ()

    def build_invocation(self, task: AgentTask) -> AgentInvocation:
        """Say how to start it for `task`, without starting it."""
        effort = self.reasoning_effort
        words = [
            resolve_executable(self.executable),
            *("--print", "--output-format", "stream-json", "--model", self.model),
            *(("--reasoning-effort", effort) if effort else ()),
            *("--permission-mode", "bypass_permissions"),
        ]
        return provider_invocation(
            words,
            task,
            identity={"provider": "qoder", "model": self.model, "reasoning_effort": effort},
            variables=("QODER_CONFIG_DIR", "QODER_PERSONAL_ACCESS_TOKEN"),
            settings=("QODER_CONFIG_DIR", "~/.qoder"),
        )
