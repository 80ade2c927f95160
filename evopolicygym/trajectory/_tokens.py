"""The token stream of a trajectory. Sampled ids are kept as they are, never made again from text.

Inference servers speak of each turn's whole prompt. A transition keeps only what that prompt added
to the stream, or else says that the stream restarts, as it does after a summary or when a chat
template rewrites earlier turns.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from evopolicygym._records.trajectories import Transition


class Context(NamedTuple):
    token_ids: list[int] | None
    restarts: bool


class TokenStream:
    """All that the model has read and written since its context last restarted."""

    def __init__(self) -> None:
        self._seen: list[int] = []

    def context_of(self, prompt: Iterable[int] | None, completion: Sequence[int] | None) -> Context:
        """Take in a turn, and give what its prompt added."""
        context = Context(None, restarts=False)
        if prompt is not None:
            whole = list(prompt)
            continues = whole[: len(self._seen)] == self._seen
            context = Context(whole[len(self._seen) if continues else 0 :], not continues)
            self._seen = whole
        self._seen += completion or ()
        return context

    def prompt_of(self, transition: Transition) -> list[int] | None:
        """Take in a turn, and give its whole prompt."""
        if transition.context_restarts:
            self._seen = []
        self._seen += transition.context_token_ids or ()
        prompt = None if transition.context_token_ids is None else list(self._seen)
        self._seen += transition.token_ids or ()
        return prompt
