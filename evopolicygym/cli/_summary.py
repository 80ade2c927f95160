"""An evaluation's result as text."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Sequence

from evopolicygym._records import Confinement, EvaluationResult
from evopolicygym.benchmark import BenchmarkSpec
from evopolicygym.errors import FinishedEpisode
from evopolicygym.statistics import mean_interval

_MOST_DETAILS = 3


def result_text(result: EvaluationResult, spec: BenchmarkSpec, split: str, seed: int) -> str:
    better = "higher" if spec.score_direction == "maximize" else "lower"
    rows = {
        "Benchmark": result.benchmark_id,
        "Program": result.program_digest[:19],
        "Confined": _confinement(result.confinement),
        "Episodes": f"{_counts(result.episodes)} ({split}){repeats_text(result)}",
        "Seed": seed_text(seed),
        "Score": f"{result.feedback.score:.6g} ({spec.primary_metric}, {better} is better)",
        "95% interval": _interval(result),
    }
    lines = [f"{label:<13} {value}" for label, value in rows.items()]
    return "\n".join(lines + _failures(result.episodes))


def seed_text(seed: int | None) -> str:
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
