"""An evaluation's result as text."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence

from evopolicygym._episode.results import is_worse
from evopolicygym._records import Confinement, EvaluationResult
from evopolicygym.benchmark import BenchmarkSpec
from evopolicygym.errors import FinishedEpisode
from evopolicygym.statistics import Interval, mean_interval, unseen_share, why_no_interval

_MOST_DETAILS = 3
_SMALLEST_UNGUESSABLE_SEED = 2**40


def result_text(
    result: EvaluationResult,
    spec: BenchmarkSpec,
    split: str,
    seed: int,
    failure_return: float | None = None,
    player: Mapping[str, str] | None = None,
) -> str:
    """`player` has the rows that say who played, if that was no Program."""
    player = player or {
        "Program": result.program_digest[:19],
        "Confined": _confinement(result.confinement),
    }
    interval, reason = interval_of(result, spec)
    better = "higher" if spec.score_direction == "maximize" else "lower"
    rows = {
        "Benchmark": result.benchmark_id,
        **player,
        "Episodes": f"{_counts(result.episodes)} ({split}){repeats_text(result)}",
        "Seed": seed_text(seed),
        "Score": f"{result.feedback.score:.6g} ({spec.primary_metric}, {better} is better)",
        "95% interval": f"{interval.low:.6g} to {interval.high:.6g}"
        if interval
        else f"none: {reason}",
    }
    if interval and failure_return is not None:
        rows |= _unseen_failure(result, interval, failure_return)
    if failure_return is not None:
        rows |= _rewarded_failure(result, spec, failure_return)
    lines = [f"{label:<13} {value}" for label, value in rows.items()]
    return "\n".join(lines + _failures(result.episodes))


def seed_text(seed: int | None) -> str:
    if seed is not None and seed < _SMALLEST_UNGUESSABLE_SEED:
        return f"{seed} (a Policy can guess it; leave --seed out for a score that matters)"
    return f"{seed} (give it as --seed to play these Episodes elsewhere)"


def repeats_text(result: EvaluationResult) -> str:
    if not result.episode_tasks:
        return ""
    tasks = max(result.episode_tasks) + 1
    return ", on 1 task" if tasks == 1 else f", on {tasks:,} tasks"


def unfinished_text(episodes: Sequence[FinishedEpisode], planned: int) -> str:
    lines = [f"Stopped after {len(episodes)} of {planned} Episodes: {_counts(episodes)}."]
    if rewards := [episode.reward for episode in episodes if episode.reward is not None]:
        mean = sum(rewards) / len(rewards)
        lines.append(f"There is no score. The completed ones have a mean return of {mean:.6g}.")
    return "\n".join(lines + _failures(episodes))


def _counts(episodes: Sequence[FinishedEpisode]) -> str:
    failed = sum(episode.failure is not None for episode in episodes)
    steps = sum(episode.steps for episode in episodes)
    return f"{len(episodes) - failed} completed, {failed} failed, {steps:,} steps"


def interval_of(
    result: EvaluationResult, spec: BenchmarkSpec
) -> tuple[Interval | None, str | None]:
    """The score's interval, or else why there is none."""
    scores, tasks = result.episode_scores, result.episode_tasks
    interval = mean_interval(scores, tasks=tasks, metric=spec.primary_metric)
    return interval, None if interval else why_no_interval(scores, tasks=tasks)


def _unseen_failure(result: EvaluationResult, interval: Interval, score: float) -> dict[str, str]:
    """Where a failure too rare to have shown would put the mean well outside the interval."""
    share = unseen_share(len(set(result.episode_tasks)) or len(result.episodes))
    shift = share * abs(score - interval.mean)
    if any(each.failure for each in result.episodes) or shift <= interval.high - interval.low:
        return {}
    return {
        "": f"if the Policy never fails; it may on up to {100 * share:.2g}% of Episodes, each of which scores {score:g}"
    }


def _rewarded_failure(
    result: EvaluationResult, spec: BenchmarkSpec, failure: float
) -> dict[str, str]:
    """A Policy may meet costs that neither the Benchmark's author nor `check` has met."""
    sign = 1 if spec.score_direction == "maximize" else -1
    worst = min(result.episode_scores, key=lambda score: sign * score, default=failure)
    if not is_worse(worst, failure, spec.score_direction):
        return {}
    return {
        "Warning": f"an Episode scored {worst:g}, and a failure scores {failure:g}, so a Policy "
        "gains by crashing; the Benchmark needs a worse failure_return"
    }


def _confinement(confinement: Confinement | None) -> str:
    if confinement is None or not confinement.confined:
        return "NO: the Policy had all your rights"
    memory = (confinement.memory_limit_bytes or 0) / 2**30
    return f"yes (Landlock ABI {confinement.landlock_abi}, seccomp, {memory:.3g} GiB of memory)"


def _failures(episodes: Sequence[FinishedEpisode]) -> list[str]:
    """The count of each kind of failure, then the first of each in full."""
    counts = Counter(episode.failure for episode in episodes if episode.failure)
    if not counts:
        return []
    lines = [f"{'Failures':<13} " + ", ".join(f"{n} {code}" for code, n in counts.most_common())]
    for code, _ in counts.most_common(_MOST_DETAILS):
        index = next(i for i, episode in enumerate(episodes) if episode.failure == code)
        lines.append(f"\nEpisode {index}, {code} after {episodes[index].steps} steps:")
        lines.append(textwrap.indent(episodes[index].detail or "", "  "))
    return lines
