"""What the wiring of trajectories names: members, and rules beyond a schema."""

from __future__ import annotations

from collections.abc import Sized

from codegen.runtime import Record
from evopolicygym._records._rules import RewardPartsRules
from evopolicygym._records.logprobs import checked_logprobs


class TransitionRules(Record):
    __slots__ = ()
    reward_components: RewardPartsRules | None
    token_ids: tuple[int, ...] | None
    logprobs: tuple[float, ...] | None

    @property
    def reward(self) -> float | None:
        """task + process - safety - cost, or None if the action has not been rewarded."""
        return self.reward_components.total if self.reward_components else None

    def _check(self) -> None:
        tokens, logprobs = self.token_ids, self.logprobs
        if tokens is not None and logprobs is not None and len(tokens) != len(logprobs):
            raise ValueError(f"there are {len(tokens)} token_ids, but {len(logprobs)} logprobs")
        if tokens and logprobs and max(logprobs) > 0:
            checked_logprobs(logprobs)


class EventRules(Record):
    __slots__ = ()
    after_steps: int


class TrajectoryRules(Record):
    __slots__ = ()
    transitions: Sized
    events: tuple[EventRules, ...]

    def _check(self) -> None:
        for index, event in enumerate(self.events):
            if event.after_steps > len(self.transitions):
                raise ValueError(f"events/{index} comes after more steps than the trajectory has")
