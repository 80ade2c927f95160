"""The rules of a Run: what the budget allows, which candidate wins, why it ended. No I/O."""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from itertools import pairwise
from typing import Protocol

import attrs

from evopolicygym._base.session_client import MOST_INDICES
from evopolicygym._records import ScoreDirection
from evopolicygym._records.runs import RunConfig, TerminalReason
from evopolicygym._records.session import ErrorCode


class Refusal(Exception):
    """The answer to a request that is not carried out. The agent sees the message."""

    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(message)
        self.code = code


@attrs.frozen
class Budget:
    config: RunConfig
    episodes_used: int = 0
    submissions_used: int = 0

    @property
    def episodes_remaining(self) -> int:
        return self.config.episode_budget - self.episodes_used

    @property
    def submissions_remaining(self) -> int:
        return (self.config.max_submissions or 0) - self.submissions_used

    @property
    def pool_size(self) -> int:
        return self.config.episode_pool_size or 0

    @property
    def largest_submission(self) -> int:
        return min(self.config.max_episodes_per_submission or self.pool_size, MOST_INDICES)

    @property
    def max_candidates(self) -> int:
        return self.config.validation.max_candidates if self.config.validation else 1

    @property
    def must_be_spent(self) -> bool:
        return self.config.finish_budget_policy == "require_budget_exhaustion"

    @property
    def unspendable(self) -> int:
        """What must be spent, and is more than the remaining submissions can hold."""
        excess = self.episodes_remaining - self.submissions_remaining * self.largest_submission
        return max(excess, 0) if self.must_be_spent else 0

    def after(self, episodes: int) -> Budget:
        """The budget after one more submission."""
        return Budget(self.config, self.episodes_used + episodes, self.submissions_used + 1)

    def check_submission(self, indices: Sequence[int]) -> None:
        """Raise Refusal unless these Episodes may be played now."""
        count = len(indices)
        if any(earlier >= later for earlier, later in pairwise(indices)):
            raise Refusal("invalid_request", "Episode indices must increase")
        if indices[-1] >= self.pool_size:
            raise Refusal(
                "invalid_request",
                f"there is no Episode {indices[-1]}: the pool has 0 to {self.pool_size - 1}",
            )
        if not self.submissions_remaining:
            raise Refusal("submission_limit", f"all {self.submissions_used} submissions are used")
        if count > self.largest_submission:
            raise Refusal(
                "episode_limit",
                f"a submission has at most {self.largest_submission} Episodes, not {count}",
            )
        if count > self.episodes_remaining:
            raise Refusal(
                "budget_exhausted",
                f"the budget has {self.episodes_remaining} Episodes left, not {count}",
            )
        if shortfall := self.after(count).unspendable:
            raise Refusal(
                "budget_allocation",
                "the whole budget must be spent, so this submission needs at least "
                f"{count + shortfall} Episodes",
            )

    def check_finish(self, ids: Sequence[str], published: Container[str]) -> None:
        """Raise Refusal unless the agent may finish with these candidates."""
        check_candidates(ids, published, self.max_candidates)
        if self.must_be_spent and self.episodes_remaining:
            raise Refusal(
                "budget_remaining",
                f"the whole budget must be spent, and {self.episodes_remaining} Episodes are left",
            )

    def reason_without_finish(self, exit_code: int | None) -> TerminalReason:
        if exit_code != 0:
            return "agent_failed"
        can_go_on = self.episodes_remaining and self.submissions_remaining
        return "agent_exited" if can_go_on else "budget_exhausted"


def check_candidates(ids: Sequence[str], published: Container[str], most: int) -> None:
    if len(ids) > most:
        raise Refusal("candidate_limit", f"name at most {most} submissions, not {len(ids)}")
    if len(set(ids)) < len(ids):
        raise Refusal("duplicate_submission", "name each submission only once")
    for name in ids:
        if name not in published:
            raise Refusal("unknown_submission", f"no submission {name!r} has been published")


def submission_id(number: int) -> str:
    return f"submission-{number:06}"


def submission_number(name: str) -> int:
    return int(name.removeprefix("submission-"))


class Scored(Protocol):
    @property
    def submission_id(self) -> str: ...
    @property
    def program_digest(self) -> str: ...
    @property
    def score(self) -> float: ...


class Candidate(Scored, Protocol):
    @property
    def policy_failures(self) -> int: ...


def select(candidates: Iterable[Candidate], direction: ScoreDirection) -> str:
    """The best score; among equals the fewest failures; among those the first."""
    best = min(candidates, key=lambda each: (_loss(each, direction), each.policy_failures))
    return best.submission_id


def shortlist(submissions: Sequence[Scored], direction: ScoreDirection, count: int) -> list[str]:
    """Candidates for an agent that named none: distinct Programs, by score, the later first."""
    ids: dict[str, str] = {}
    newest_first = reversed(submissions)
    for each in sorted(newest_first, key=lambda each: _loss(each, direction)):
        ids.setdefault(each.program_digest, each.submission_id)
    return list(ids.values())[:count]


def _loss(scored: Scored, direction: ScoreDirection) -> float:
    return -scored.score if direction == "maximize" else scored.score
