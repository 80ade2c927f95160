"""What a page says. Nothing here has a field for a seed, a scenario or a private metric."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import attrs

from evopolicygym._records import ScoreDirection
from evopolicygym.comparison import Difference
from evopolicygym.policy import PolicyValue
from evopolicygym.statistics import Interval


class Moment(NamedTuple):
    """An observation, and what was done about it. The last one has no action."""

    step: int
    observation: PolicyValue
    has_action: bool = False
    action: PolicyValue = None
    reward: float | None = None
    parts: Mapping[str, float] = {}
    """The reward's parts, with the sign by which each enters it."""


@attrs.frozen(kw_only=True)
class Episode:
    """One Episode, step by step. A trace may leave out steps in the middle."""

    name: str
    why: str
    """How it came to be the one that is shown."""
    is_requested: bool = False
    ending: str
    moments: Sequence[Moment] = attrs.field(repr=False)
    observation_space: PolicyValue = attrs.field(repr=False)
    action_space: PolicyValue = attrs.field(repr=False)


@attrs.frozen(kw_only=True)
class Group:
    """The Episodes that may be averaged: one Program's, in one version, on one split."""

    label: str
    program_digest: str | None
    policy_version: int | None
    split: str | None
    episodes: int
    tasks: int
    """How many distinct tasks the Episodes are samples of."""
    failed: int
    score: float | None
    """None where the source does not say what each Episode counted for."""
    interval: Interval | None
    mean_return: float | None
    """Of the Episodes in `returns`."""
    return_interval: Interval | None
    mean_steps: float
    returns: Sequence[float] = attrs.field(repr=False)
    """Of the Episodes that have one: those that failed, or are not yet rewarded, have none."""
    endings: Mapping[str, int]
    is_detailed: bool = False
    """Whether the page has charts for it, besides its row."""
    episode: Episode | None = None


@attrs.frozen(kw_only=True)
class Cause:
    """Failures of one kind, at one place, with one message but for the values in it."""

    failure: str
    message: str
    count: int
    groups: Mapping[str, int]
    """The count for each Group, by its label."""
    detail: str
    """The first one in full."""
    example: str
    """The Episode that `detail` is from."""


@attrs.frozen(kw_only=True)
class Section:
    """One environment version of one Benchmark."""

    benchmark_id: str | None
    environment_version: str | None
    primary_metric: str | None
    score_direction: ScoreDirection | None
    parameters: Mapping[str, PolicyValue] = attrs.field(factory=dict)
    """Those that set it apart from the other sections of the same Benchmark."""
    compared_with: str | None = None
    difference: str | None = None
    """The version of this Benchmark that was stored before it, and what the two do not share."""
    groups: Sequence[Group]
    causes: Sequence[Cause]
    """The most frequent ones, in that order."""


@attrs.frozen(kw_only=True)
class FileChange:
    name: str
    lines: Sequence[str]
    """A unified diff, without its two headings."""
    note: str | None = None
    """What stands in for the lines, or for those that were left out."""
    added: int = 0
    removed: int = 0


@attrs.frozen(kw_only=True)
class Submission:
    group: Group
    spent: int
    """The budget that had been used once it was scored."""
    changes: Sequence[FileChange] | None
    """From the Program before it. None where the page has no room for them."""


@attrs.frozen(kw_only=True)
class RunStory:
    agent: str | None
    is_confined: bool
    terminal_reason: str | None
    budget: int
    spent: int
    submissions: Sequence[Submission]
    selected: str | None
    candidates: Sequence[Group]
    differences: Sequence[Difference]
    """Of each other candidate from the selected one, on the validation Episodes."""
    assessment: Group | None
    overall_changes: Sequence[FileChange] | None
    """From the initial Program to the selected one."""


@attrs.frozen(kw_only=True)
class Report:
    name: str
    sections: Sequence[Section]
    run: RunStory | None = None

    @property
    def episodes(self) -> int:
        return sum(group.episodes for section in self.sections for group in section.groups)
