"""Any command as the agent."""

from __future__ import annotations

from collections.abc import Sequence

import attrs

from evopolicygym._records.runs import AgentInvocation, AgentTask, as_words
from evopolicygym.agents._invocation import (
    COMMON_VARIABLES,
    RECORDED_INSTRUCTIONS,
    command_invocation,
)

_PLACEHOLDER = "{instructions}"


@attrs.frozen
class Command:
    """Runs `words` in the workspace, where INSTRUCTIONS.md has the task.

    A word that is exactly `{instructions}` is replaced by that text. The command inherits
    the locale, proxy and certificate variables, and no others unless they are named.
    """

    words: Sequence[str] = attrs.field(converter=as_words)
    inherited_environment: Sequence[str] = attrs.field(default=(), kw_only=True)
    readable_paths: Sequence[str] = attrs.field(default=(), kw_only=True)
    settings_paths: Sequence[str] = attrs.field(default=(), kw_only=True)

    def build_invocation(self, task: AgentTask) -> AgentInvocation:
        """Say how to start it for `task`, without starting it."""

        def filled(text: str) -> list[str]:
            return [text if word == _PLACEHOLDER else word for word in self.words]

        return command_invocation(
            filled(task.instructions),
            recorded_command=filled(RECORDED_INSTRUCTIONS),
            instructions=task.instructions,
            inherited_environment=(
                *COMMON_VARIABLES,
                *as_words(self.inherited_environment),
            ),
            readable_paths=self.readable_paths,
            settings_paths=self.settings_paths,
        )
