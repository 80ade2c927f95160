"""From finished Episodes to an evaluation's result, whoever played them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Self

from evopolicygym._episode.episode import Episode
from evopolicygym._episode.results import Scored
from evopolicygym._episode.rules import Rules
from evopolicygym._episode.trace import Trace
from evopolicygym._records import Confinement, EpisodeRecord, EpisodeSummary, EvaluationResult
from evopolicygym.errors import EvaluationError, EvaluationInterrupted
from evopolicygym.evaluation._plan import PlannedEpisode, task_numbers
from evopolicygym.evaluation._witness import Testimony
from evopolicygym.policy import PolicyValue
from evopolicygym.statistics import is_mean


class Finished(NamedTuple):
    """All that an evaluation keeps of an Episode."""

    summary: EpisodeSummary
    evidence: Scored[object] | EpisodeRecord | None
    """What the Benchmark's Feedback needs of the Episode."""
    record: EpisodeRecord | None
    actions: list[PolicyValue] | None = None
    """Those of an Episode that is to be drawn."""
    testimony: Testimony | None = None
    """What a new interpreter saw of the Episode, for the Host to confirm."""

    @staticmethod
    def of(episode: Episode, trace: Trace | None) -> Finished:
        """Finish the Episode. `trace` is what `Rules.trace` gave, and was among its sinks."""
        result = episode.finish()
        if result.score is None or episode.rules.needs_records:
            return Finished(result.summary, episode.feedback_record, result.record)
        outcome = result.outcome
        lines = trace.lines(outcome.reward, outcome.failure) if trace else b""
        scored = episode.rules.scored(outcome, result.score, lines)
        return Finished(result.summary, scored, result.record)


class Scorecard:
    """Takes the Episodes of a plan as they finish, in any order, and scores them in the plan's.

    A fault or Ctrl-C that leaves its `with` block is given the Episodes that were finished.
    """

    def __init__(self, rules: Rules, plan: Sequence[PlannedEpisode]) -> None:
        self._rules, self._plan = rules, plan
        self._summaries: list[EpisodeSummary | None] = [None] * len(plan)
        self._distinct: dict[EpisodeSummary, EpisodeSummary] = {}  # one traceback often fails all
        self.evidence: list[object] = [None] * len(plan)
        """What Feedback is made from: whole records, if the Benchmark has its own `feedback`."""

    @property
    def summaries(self) -> tuple[EpisodeSummary, ...]:
        """Those of the Episodes that are finished."""
        return tuple(filter(None, self._summaries))

    def add(self, index: int, finished: Finished) -> EpisodeSummary:
        """Take the Episode at `index` in the plan, and give its summary."""
        summary = finished.summary
        if summary.detail:
            summary = self._distinct.setdefault(summary, summary)
        self._summaries[index], self.evidence[index] = summary, finished.evidence
        return summary

    def result(self, digest: str, confinement: Confinement | None = None) -> EvaluationResult:
        """Ask the Benchmark for its Feedback. `digest` names who played."""
        summaries, spec = self.summaries, self._rules.spec
        if len(summaries) < len(self._plan):
            raise EvaluationError(f"only {len(summaries)} of {len(self._plan)} Episodes finished")
        feedback = self._rules.feedback(self.evidence)
        return EvaluationResult(
            spec.id,
            spec.environment_digest,
            digest,
            feedback,
            summaries,
            confinement,
            _episode_scores(feedback.score, summaries, self.evidence),
            task_numbers(self._rules.benchmark, self._plan),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, frames: object) -> None:
        if isinstance(error, EvaluationError):
            error.episodes = self.summaries
        elif isinstance(error, KeyboardInterrupt):
            interrupted = EvaluationInterrupted(*error.args)
            interrupted.episodes = self.summaries
            raise interrupted.with_traceback(error.__traceback__) from None


def _episode_scores(
    score: float, summaries: Sequence[EpisodeSummary], evidence: Sequence[object]
) -> list[float]:
    """The terms that `score` is the mean of, where they are known."""
    terms = [each.score for each in evidence if isinstance(each, Scored)] or [
        summary.reward for summary in summaries if summary.reward is not None
    ]
    return terms if len(terms) == len(summaries) and is_mean(score, terms) else []
