"""One Episode as a conversation, with no I/O: what a reply does to the Episode, and what it is told.

1. A reply is one action. Of several calls the first is carried out, and the others are told so.
2. A reply that was cut off is refused unread, since the start of an action may be another action.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Final

from evopolicygym._dialogue._dialogue import ActionFormat, Dialogue, Legal
from evopolicygym._dialogue._observations import Shown
from evopolicygym._dialogue._tools import Unreadable
from evopolicygym._episode.values import encode
from evopolicygym._records import Refusal
from evopolicygym._records.trajectories import Message
from evopolicygym.policy import PolicyValue

if TYPE_CHECKING:
    from evopolicygym._episode.episode import Episode

CUT_OFF: Final = "length"

# Servers that know nothing of reasoning leave it in the text. A template may have opened the tag.
_THOUGHTS: Final = re.compile(r"\A.*?</think>", re.DOTALL)


class Chat:
    """Resets the Episode. Then, until that is done: `read` a reply to `messages`, and `play` it."""

    def __init__(
        self, dialogue: Dialogue, format: ActionFormat, prompt: str | None, episode: Episode
    ) -> None:
        self._dialogue, self._format, self.episode = dialogue, format, episode
        self.messages = [Message("system", prompt)] if prompt else []
        self.turn_starts: list[int] = []
        """Where each reply stands in `messages`."""
        self.legal: Legal = None
        self._tell(self._shown(episode.reset()), ())

    def read(self, reply: Message) -> tuple[PolicyValue, str | None]:
        """The reply's action or, with the reason why it has none, its text."""
        text = reply.content if isinstance(reply.content, str) else ""
        call = reply.tool_calls[0] if reply.tool_calls else None
        try:
            if reply.finish_reason == CUT_OFF:
                raise Unreadable("the reply was cut off at its limit of tokens")
            if call:
                action = self._dialogue.action_of(call.name, call.arguments)
            else:
                answer = _THOUGHTS.sub("", text) if "</think>" in text else text
                action = self._dialogue.read(answer, self._format)
            encode(action)  # one over a limit is a reply to refuse, and no crash of a Policy
        except ValueError as error:
            return (f"{call.name}({call.arguments})" if call else text), str(error)
        return action, None

    def play(self, reply: Message, action: PolicyValue, problem: str | None) -> None:
        """Give the Episode what `read` made of the reply, and tell the model what came of it."""
        self.turn_starts.append(len(self.messages))
        self.messages.append(reply)
        step = self.episode.refuse(action, problem) if problem else self.episode.step(action)
        if isinstance(step, Refusal):
            shown = Shown.refusal(step.reason)
        else:
            shown = self._shown(step.observation)
        self._tell(shown, [call.id for call in reply.tool_calls])

    def _shown(self, observation: PolicyValue) -> Shown:
        self.legal = None if self.episode.done else self.episode.legal_actions()
        return self._dialogue.show(observation, self.legal)

    def _tell(self, shown: Shown, call_ids: Sequence[str]) -> None:
        self.messages += (Message(**message) for message in shown.messages(call_ids))
