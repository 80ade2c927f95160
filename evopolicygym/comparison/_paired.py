"""The rules that turn scores on identical Episodes into verdicts.

Every pair is judged. The chance of error is divided among the pairs (Bonferroni), so all the
intervals hold together, and so does whatever is concluded from the best-looking Program.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping, Sequence
from itertools import combinations
from typing import Literal, NamedTuple, Protocol, TypeAlias

import attrs

from evopolicygym._records import ScoreDirection
from evopolicygym.errors import InputError
from evopolicygym.statistics import (
    Interval,
    is_constant,
    paired_gaps,
    paired_interval,
    task_means,
    why_no_interval,
)

Verdict: TypeAlias = Literal["better", "worse", "cannot_tell"]
"""How a Program did beside its reference. `cannot_tell` does not mean that they are equal."""

# Where the margin equals the difference, it is found half the time; with twice as many, 4 in 5.
_POWER_FACTOR = 2
_MOST_EPISODES = 10**7


@attrs.frozen(kw_only=True)
class Difference:
    """How `program` did beside `reference`."""

    program: str
    reference: str
    difference: float
    """The score of `program` minus that of `reference`, whichever direction is better."""
    interval: Interval | None
    why_no_interval: str | None = None
    """Why there is no interval, if there is none."""
    verdict: Verdict
    wins: int
    """The Episodes on which `program` did better or, where tasks repeat, the tasks."""
    losses: int
    ties: int
    episodes_needed: int | None
    """Without a verdict, roughly how many Episodes would show a difference of this size."""

    @property
    def winner(self) -> str | None:
        """The name of the better one, or None if the verdict is `cannot_tell`."""
        return {"better": self.program, "worse": self.reference}.get(self.verdict)

    @property
    def loser(self) -> str | None:
        """The name of the worse one, or None if the verdict is `cannot_tell`."""
        return {"better": self.reference, "worse": self.program}.get(self.verdict)


class _Named(Protocol):
    @property
    def name(self) -> str: ...


class Ranking:
    """What follows from the verdicts on all pairs."""

    __slots__ = ()
    entries: Sequence[_Named]
    differences: Sequence[Difference]

    @property
    def best(self) -> str | None:
        """The Program that is shown to be better than every other, if there is one."""
        winners = [each.winner for each in self.differences]
        others = len(self.entries) - 1
        return next((e.name for e in self.entries if winners.count(e.name) == others), None)

    @property
    def contenders(self) -> tuple[str, ...]:
        """The Programs that no other is shown to beat."""
        losers = {each.loser for each in self.differences}
        return tuple(entry.name for entry in self.entries if entry.name not in losers)


def check_terms(players: int, confidence: float) -> None:
    if players < 2:
        raise InputError(f"a comparison needs two Programs or more, not {players}")
    if not 0 < confidence < 1:
        raise InputError(f"the confidence must be between 0 and 1, not {confidence}")


class Judge(NamedTuple):
    """Gives the verdict on each pair among so many Programs."""

    direction: ScoreDirection
    confidence: float
    programs: int

    @property
    def risk(self) -> float:
        """The chance of error that one pair may take."""
        return (1 - self.confidence) / math.comb(self.programs, 2)

    def decide(
        self,
        program: str,
        reference: str,
        difference: float,
        interval: Interval | str,
        gaps: Sequence[float],
        *,
        never_varies: bool,
    ) -> Difference:
        """`gaps` has the difference on each task. In place of an `interval`, say why there is none.

        A difference that `never_varies` has no interval, and is judged by its wins alone.
        """
        sign = 1 if self.direction == "maximize" else -1
        wins, losses = sum(sign * gap > 0 for gap in gaps), sum(sign * gap < 0 for gap in gaps)
        # Equal Programs split k tasks all one way with a chance of 2^(1-k).
        fewest = math.ceil(1 - math.log2(self.risk))
        if isinstance(interval, Interval):
            is_clear, width = not interval.low <= 0 <= interval.high, interval.high - interval.low
        else:
            is_clear, width = never_varies and bool(difference) and math.isfinite(difference), 0.0
        verdict: Verdict = "cannot_tell"
        needed = None
        if is_clear and wins + losses >= fewest:
            verdict = "better" if sign * difference > 0 else "worse"
        elif (is_clear or width) and difference and wins + losses:
            blur = width / 2 / difference
            factor = _POWER_FACTOR * max(blur * blur, fewest / (wins + losses))
            needed = _roughly(len(gaps) * factor)
        return Difference(
            program=program,
            reference=reference,
            difference=difference,
            interval=interval if isinstance(interval, Interval) else None,
            why_no_interval=interval if isinstance(interval, str) else None,
            verdict=verdict,
            wins=wins,
            losses=losses,
            ties=len(gaps) - wins - losses,
            episodes_needed=needed,
        )


def paired_differences(
    scores: Mapping[str, Sequence[float]],
    direction: ScoreDirection,
    confidence: float = 0.95,
    *,
    tasks: Sequence[Hashable] = (),
    metric: str | None = None,
) -> tuple[Difference, ...]:
    """Each Program against each earlier one, by their differences on each Episode.

    `scores` has, by name, what each of the same Episodes counted for, in the same order. `tasks`
    and `metric` are as for `statistics.mean_interval`.
    """
    judge = Judge(direction, confidence, len(scores))
    differences = []
    for reference, program in combinations(scores, 2):
        gaps = paired_gaps(scores[program], scores[reference])
        interval = paired_interval(
            scores[program], scores[reference], 1 - judge.risk, tasks=tasks, metric=metric
        )
        mean = interval.mean if interval else sum(gaps) / len(gaps)
        by_task = paired_gaps(*(task_means(scores[name], tasks) for name in (program, reference)))
        known = interval or why_no_interval(gaps, tasks=tasks)
        differences.append(
            judge.decide(
                program, reference, mean, known, by_task, never_varies=is_constant(by_task)
            )
        )
    return tuple(differences)


def _roughly(count: float) -> int | None:
    """Rounded up to one significant digit, which is all that it deserves."""
    if count > _MOST_EPISODES:
        return None
    unit: int = 10 ** int(math.log10(count))
    return math.ceil(count / unit) * unit
