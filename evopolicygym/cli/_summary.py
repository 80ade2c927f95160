"""An evaluation's result as text and as JSON."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Sequence

import attrs

from evopolicygym.benchmark import BenchmarkSpec
from evopolicygym.errors import EvaluationError, EvaluationInterrupted
from evopolicygym.policy import PolicyValue
from evopolicygym.results import Confinement, EpisodeSummary, EvaluationResult
from evopolicygym.statistics import Interval, finite_ends, mean_interval

_MOST_DETAILS = 3


def interval_json(interval: Interval | None) -> list[PolicyValue] | None:
    return [*ends] if (ends := finite_ends(interval)) else None


def result_json(result: EvaluationResult) -> dict[str, PolicyValue]:
    confinement = result.confinement
    return {
        "benchmark_id": result.benchmark_id,
        "environment_digest": result.environment_digest,
        "program_digest": result.program_digest,
        "score": result.feedback.score,
        "content": result.feedback.content,
        "episodes": [attrs.asdict(episode) for episode in result.episodes],
        "interval": interval_json(mean_interval(result.episode_scores)),
        "confinement": (
            None
            if confinement is None
            else attrs.asdict(confinement) | {"mechanisms": [*confinement.mechanisms]}
        ),
    }


def unfinished_json(error: EvaluationError | EvaluationInterrupted) -> dict[str, PolicyValue]:
    return {
        "error": str(error) if isinstance(error, EvaluationError) else "interrupted",
        "episodes": [attrs.asdict(episode) for episode in error.episodes],
    }


def result_text(result: EvaluationResult, spec: BenchmarkSpec, split: str, seed: int) -> str:
    better = "higher" if spec.score_direction == "maximize" else "lower"
    rows = {
        "Benchmark": result.benchmark_id,
        "Program": result.program_digest[:19],
        "Confined": _confinement(result.confinement),
        "Episodes": f"{_counts(result.episodes)} ({split}, seed {seed})",
        "Score": f"{result.feedback.score:.6g} ({spec.primary_metric}, {better} is better)",
        "95% interval": _interval(result),
    }
    lines = [f"{label:<13} {value}" for label, value in rows.items()]
    return "\n".join(lines + _failures(result.episodes))


def unfinished_text(episodes: Sequence[EpisodeSummary], planned: int) -> str:
    lines = [f"Stopped after {len(episodes)} of {planned} Episodes: {_counts(episodes)}."]
    if rewards := [episode.reward for episode in episodes if episode.reward is not None]:
        mean = sum(rewards) / len(rewards)
        lines.append(f"There is no score. The completed ones have a mean return of {mean:.6g}.")
    return "\n".join(lines + _failures(episodes))


def _counts(episodes: Sequence[EpisodeSummary]) -> str:
    failed = sum(episode.failure is not None for episode in episodes)
    steps = sum(episode.steps for episode in episodes)
    return f"{len(episodes) - failed} completed, {failed} failed, {steps:,} steps"


def _interval(result: EvaluationResult) -> str:
    if interval := mean_interval(result.episode_scores):
        return f"{interval.low:.6g} to {interval.high:.6g}"
    if len(result.episodes) == 1:
        return "none from one Episode; pass --episodes"
    return "none: this Benchmark's score is not the mean of its Episodes' returns"


def _confinement(confinement: Confinement | None) -> str:
    if confinement is None or not confinement.confined:
        return "NO: the Policy had all your rights"
    memory = (confinement.memory_limit_bytes or 0) / 2**30
    return f"yes (Landlock ABI {confinement.landlock_abi}, seccomp, {memory:.3g} GiB of memory)"


def _failures(episodes: Sequence[EpisodeSummary]) -> list[str]:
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
