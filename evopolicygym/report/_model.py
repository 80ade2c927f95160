"""The figures of a page. Nothing here has a field for a seed, a scenario or a private metric."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import attrs

from evopolicygym._records import ScoreDirection
from evopolicygym.comparison import Difference
from evopolicygym.policy import PolicyValue
from evopolicygym.statistics import Interval


@attrs.frozen(kw_only=True)
class Group:
    """The Episodes that may be averaged: one Program's, in one version, on one split."""

    label: str
    title: str
    """As much of the label as sets it apart within its section."""
    program_name: str | None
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
    why_no_interval: str | None
    mean_return: float | None
    """Of the Episodes in `returns`."""
    return_interval: Interval | None
    why_no_return_interval: str | None
    mean_steps: float
    scores: Sequence[float] = attrs.field(repr=False)
    """What each Episode counted for. Empty where the source does not say."""
    failure_scores: Sequence[float] = attrs.field(repr=False)
    """Those of `scores` whose Episodes failed."""
    returns: Sequence[float] = attrs.field(repr=False)
    """Of the Episodes that have one: those that crashed, or are not yet rewarded, have none."""
    counts_returns: bool
    """Whether each Episode that did not fail counted for its return."""
    endings: Mapping[str, int]


@attrs.frozen(kw_only=True)
class Cause:
    """Failures of one kind, at one place, with one message but for the values in it."""

    failure: str
    message: str
    place: str | None
    """The Program's own line that was running, as `policy.py:12`."""
    groups: Mapping[str, int]
    """The count for each Group, by its label."""
    detail: str
    """The first one in full."""
    example: str
    """The id of the Episode that `detail` is from."""
    numbers: Sequence[int] = attrs.field(repr=False)
    """The index of each Episode that failed so, the example's first."""

    @property
    def count(self) -> int:
        """How many Episodes failed so."""
        return len(self.numbers)


@attrs.frozen(kw_only=True)
class Pair:
    """Two Groups on the tasks that both have played."""

    difference: Difference
    """It names them by their labels."""
    tasks: int
    widest: tuple[int, int]
    """The indices of an Episode of each, on the task where they differ most."""


@attrs.frozen(kw_only=True)
class Section:
    """One environment version of one Benchmark."""

    benchmark_id: str | None
    environment_version: str | None
    primary_metric: str | None
    score_direction: ScoreDirection | None
    parameters: Mapping[str, PolicyValue] = attrs.field(factory=dict)
    distinctive: frozenset[str] = frozenset()
    """The parameters that set it apart from another section of the same Benchmark."""
    compared_with: str | None = None
    difference: str | None = None
    """The version of this Benchmark that was stored before it, and what the two do not share."""
    groups: Sequence[Group]
    pairs: Sequence[Pair]
    causes: Sequence[Cause]
    """The most frequent ones, in that order."""

    @property
    def differences(self) -> list[Difference]:
        """The difference and the verdict of each of the `pairs`."""
        return [pair.difference for pair in self.pairs]


@attrs.frozen(kw_only=True)
class Submission:
    group: Group
    spent: int
    """The budget that had been used once it was scored."""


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
    assessment: Group | None

    @property
    def featured(self) -> Group | None:
        """The assessment, or else the training of the selected submission, or of the last."""
        groups = [each.group for each in self.submissions]
        chosen = [each for each in groups if each.label == self.selected]
        return self.assessment or next(iter(chosen or groups[-1:] or self.candidates), None)


@attrs.frozen(kw_only=True)
class Report:
    """The figures of a page: a Section for each environment version, and a Run's story."""

    name: str
    sections: Sequence[Section]
    run: RunStory | None = None
    requested: Sequence[int] = ()
    """The indices of the Episodes that were asked for."""
    left_out: int = 0
    """How many Episodes of the source the keywords left out."""

    @property
    def episodes(self) -> int:
        """How many the figures cover."""
        return sum(group.episodes for section in self.sections for group in section.groups)
