"""The rules that turn scores on identical Episodes into verdicts.

Every pair is judged. The chance of error is divided among the pairs (Bonferroni), so all the
intervals hold together, and so does whatever is concluded from the best-looking Program.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Literal, NamedTuple, TypeAlias

import attrs

from evopolicygym._records import ScoreDirection
from evopolicygym.statistics import Interval, paired_gaps, paired_interval

Verdict: TypeAlias = Literal["better", "worse", "cannot_tell"]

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
    verdict: Verdict
    wins: int
    """The Episodes on which `program` did better."""
    losses: int
    ties: int
    episodes_needed: int | None
    """Without a verdict, roughly how many Episodes would show a difference of this size."""

    @property
    def winner(self) -> str | None:
        return {"better": self.program, "worse": self.reference}.get(self.verdict)

    @property
    def loser(self) -> str | None:
        return {"better": self.reference, "worse": self.program}.get(self.verdict)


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
        interval: Interval | None,
        gaps: Sequence[float],
    ) -> Difference:
        """`gaps` has the difference on each Episode."""
        sign = 1 if self.direction == "maximize" else -1
        wins, losses = sum(sign * gap > 0 for gap in gaps), sum(sign * gap < 0 for gap in gaps)
        if interval and not math.isfinite(interval.high - interval.low):
            interval = None
        # Equal Programs split k Episodes all one way with a chance of 2^(1-k), however narrow an
        # interval those few give. Successes and failures often give one of no width at all.
        fewest = math.ceil(1 - math.log2(self.risk))
        verdict: Verdict = "cannot_tell"
        needed = None
        if interval and wins + losses >= fewest and not interval.low <= 0 <= interval.high:
            verdict = "better" if sign * difference > 0 else "worse"
        elif interval and difference and wins + losses:
            blur = (interval.high - interval.low) / 2 / difference
            factor = _POWER_FACTOR * max(blur * blur, fewest / (wins + losses))
            needed = _roughly(len(gaps) * factor)
        return Difference(
            program=program,
            reference=reference,
            difference=difference,
            interval=interval,
            verdict=verdict,
            wins=wins,
            losses=losses,
            ties=len(gaps) - wins - losses,
            episodes_needed=needed,
        )


def paired_differences(
    scores: Mapping[str, Sequence[float]], direction: ScoreDirection, confidence: float = 0.95
) -> tuple[Difference, ...]:
    """Each Program against each earlier one, by Student's t on their Episodes' differences.

    `scores` has, by name, what each of the same Episodes counted for, in the same order.
    """
    judge = Judge(direction, confidence, len(scores))
    differences = []
    for reference, program in combinations(scores, 2):
        gaps = paired_gaps(scores[program], scores[reference])
        interval = paired_interval(scores[program], scores[reference], 1 - judge.risk)
        mean = interval.mean if interval else sum(gaps) / len(gaps)
        differences.append(judge.decide(program, reference, mean, interval, gaps))
    return tuple(differences)


def _roughly(count: float) -> int | None:
    """Rounded up to one significant digit, which is all that it deserves."""
    if count > _MOST_EPISODES:
        return None
    unit: int = 10 ** int(math.log10(count))
    return math.ceil(count / unit) * unit
