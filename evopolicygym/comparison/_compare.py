"""Evaluate Programs on one plan, and judge every pair."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias

import attrs

from evopolicygym._episode.faults import FailureRewarded
from evopolicygym._episode.results import is_worse
from evopolicygym._records import (
    BenchmarkSpec,
    EpisodeRecord,
    EpisodeSummary,
    EvaluationConfig,
    EvaluationResult,
)
from evopolicygym.authoring import SchemaBenchmark
from evopolicygym.benchmark import Benchmark
from evopolicygym.comparison import _rescoring
from evopolicygym.comparison._paired import (
    Difference,
    Judge,
    Ranking,
    check_terms,
    paired_differences,
)
from evopolicygym.episode import Rules
from evopolicygym.errors import BenchmarkError
from evopolicygym.evaluation import Evaluator, resolve_count, resolve_seed
from evopolicygym.execution import Execution
from evopolicygym.program import Program
from evopolicygym.statistics import (
    Interval,
    is_mean,
    mean_interval,
    resampled_interval,
    why_no_interval,
)

Method: TypeAlias = Literal["paired_t", "paired_bootstrap"]
"""How differences are judged: Episode by Episode for a mean, and by resampling for other scores."""

_DEFAULT_EPISODES = 100


@attrs.frozen
class Entry:
    """One Program's result."""

    name: str
    result: EvaluationResult
    interval: Interval | None
    """For its score by itself. Two of these may overlap while their difference is clear."""
    why_no_interval: str | None = None
    """Why there is no interval, if there is none."""

    @property
    def program_digest(self) -> str:
        """The digest of the Program's files."""
        return self.result.program_digest

    @property
    def score(self) -> float:
        """The score in the Benchmark's Feedback."""
        return self.result.feedback.score

    @property
    def failures(self) -> int:
        """How many Episodes the Policy failed."""
        return sum(episode.failure is not None for episode in self.result.episodes)


@attrs.frozen
class Comparison(Ranking):
    """The scores of several Programs on the same Episodes, and a verdict on each pair."""

    benchmark: BenchmarkSpec
    config: EvaluationConfig
    """It has the seed that was played, also if none was given."""
    confidence: float
    """The chance that the intervals of all the differences hold at once."""
    method: Method
    """`paired_t` where the score is a mean over Episodes."""
    entries: tuple[Entry, ...]
    differences: tuple[Difference, ...]
    """Each Program against each one before it."""


def compare(
    programs: Mapping[str, Program],
    benchmark: Benchmark,
    *,
    execution: Execution | None = None,
    config: EvaluationConfig | None = None,
    confidence: float = 0.95,
    on_summary: Callable[[EpisodeSummary], object] | None = None,
) -> Comparison:
    """Run two or more named Programs on the same Episodes with the same seeds.

    By default those are the split's tasks, or 100 if the Benchmark has no `tasks`.
    A failed Episode counts as the Benchmark's score counts it. Raises what `evaluate` raises.
    """
    if not (isinstance(programs, Mapping) and all(type(p) is Program for p in programs.values())):
        raise TypeError("programs must map a name to each Program")
    config = comparison_config(benchmark, config, len(programs), confidence)
    records: dict[str, list[EpisodeRecord]] = {name: [] for name in programs}
    with Evaluator(benchmark, execution=execution, config=config) as evaluator:
        plan = evaluator.plan(*programs.values())
        has_own_feedback = Rules(benchmark).needs_records
        results = {
            name: evaluator.evaluate(
                program,
                plan,
                on_record=records[name].append if has_own_feedback else None,
                on_summary=on_summary,
            )
            for name, program in programs.items()
        }
    return compare_results(results, benchmark, config, confidence, records=records)


def comparison_config(
    benchmark: Benchmark, config: EvaluationConfig | None, players: int, confidence: float
) -> EvaluationConfig:
    """The config with its number of Episodes settled. Raises InputError before anything is played."""
    check_terms(players, confidence)
    config = config or EvaluationConfig()
    count = resolve_count(benchmark, config.split, config.episodes, default=_DEFAULT_EPISODES)
    return attrs.evolve(config, episodes=count)


def compare_results(
    results: Mapping[str, EvaluationResult],
    benchmark: Benchmark,
    config: EvaluationConfig,
    confidence: float = 0.95,
    *,
    records: Mapping[str, Sequence[EpisodeRecord]] | None = None,
) -> Comparison:
    """Judge two or more results of the Episodes that `config` names, whoever played them.

    `records` has each one's Episodes, which only a Benchmark with its own `feedback` needs.
    """
    spec, first = benchmark.spec, next(iter(results.values()))
    records = records or dict.fromkeys(results, ())
    scores = {name: result.feedback.score for name, result in results.items()}
    terms = {
        name: result.episode_scores or _rescoring.scores_alone(benchmark, records[name])
        for name, result in results.items()
    }
    tasks, metric = first.episode_tasks, spec.primary_metric
    method: Method
    if all(results[n].episode_scores or is_mean(scores[n], terms[n]) for n in results):
        method = "paired_t"
        intervals = {
            name: mean_interval(terms[name], confidence, tasks=tasks, metric=metric)
            for name in results
        }
        reasons = {name: why_no_interval(terms[name], tasks=tasks) for name in results}
        differences = paired_differences(
            terms, spec.score_direction, confidence, tasks=tasks, metric=metric
        )
    else:
        method = "paired_bootstrap"
        judge = Judge(spec.score_direction, confidence, len(results))
        resampled = {n: _rescoring.resampled_scores(benchmark, records[n], tasks) for n in results}
        intervals = {
            name: resampled_interval(
                scores[name], draws, len(set(tasks)) or len(first.episodes), confidence
            )
            for name, draws in resampled.items()
        }
        reasons = dict.fromkeys(results, _rescoring.NO_INTERVAL)
        if not all(terms.values()):
            terms = {name: _returns(result, spec) for name, result in results.items()}
        differences = _rescoring.bootstrap_differences(scores, resampled, terms, tasks, judge)
    if isinstance(benchmark, SchemaBenchmark):
        _refuse_won_by_crashing(results, differences, benchmark)
    entries = tuple(
        Entry(name, results[name], intervals[name], None if intervals[name] else reasons[name])
        for name in results
    )
    played = attrs.evolve(config, seed=resolve_seed(benchmark, config.split, config.seed))
    return Comparison(spec, played, confidence, method, entries, differences)


def _refuse_won_by_crashing(
    results: Mapping[str, EvaluationResult],
    differences: Iterable[Difference],
    benchmark: SchemaBenchmark[Any, Any, Any, Any, Any, Any],
) -> None:
    failure, direction = benchmark.failure_return(), benchmark.spec.score_direction
    for winner, loser in ((each.winner, each.loser) for each in differences):
        if winner and loser and any(each.failure for each in results[winner].episodes):
            for score in results[loser].episode_scores:
                if is_worse(score, failure, direction):
                    message = f"{winner!r} may have beaten {loser!r} by crashing"
                    raise BenchmarkError(f"{message}: {FailureRewarded(score, failure)}")


def _returns(result: EvaluationResult, spec: BenchmarkSpec) -> list[float]:
    """Stands in for the Episodes' scores in counting wins. A failure loses to any return."""
    worst = -math.inf if spec.score_direction == "maximize" else math.inf
    return [worst if each.reward is None else each.reward for each in result.episodes]
