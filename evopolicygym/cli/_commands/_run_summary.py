"""The outcome of a Run as text."""

from __future__ import annotations

import os
import shlex

from evopolicygym._base.text import printable
from evopolicygym.results import AssessmentResult, ValidationCandidateResult
from evopolicygym.run import StoredRun
from evopolicygym.statistics import finite_ends, why_no_interval

_LAST_WORDS_BYTES = 1000


def as_text(run: StoredRun) -> str:
    spec, selected = run.benchmark, run.selected_folder
    better = "higher" if spec.score_direction == "maximize" else "lower"
    budget = f"{run.episodes_used} of {run.config.episode_budget} Episodes"
    rows = [
        ("Benchmark", f"{spec.id} ({spec.primary_metric}, {better} is better)"),
        ("Outcome", f"{run.terminal_reason}{f': {run.detail}' if run.detail else ''}"),
        ("Submissions", f"{len(run.submissions)}, for {budget}"),
    ]
    if run.agent and not run.agent.confined:
        rows.append(("Confined", "NO: the agent could read the seeds"))
    if run.validation:
        rows += [("Validation", _describe(each)) for each in run.validation.candidates]
    if run.assessment:
        rows.append(("Assessment", _describe(run.assessment)))
    folder = shlex.quote(os.path.relpath(run.path))
    if run.can_resume:
        rows.append(("To go on", f"evopolicygym run --resume {folder}"))
    if selected:
        rows.append(("Program", os.path.relpath(selected)))
    elif run.submissions:
        rows.append(("To choose one", f"evopolicygym run --assess {folder}"))
    if run.fault_log.exists():
        rows.append(("Traceback", os.path.relpath(run.fault_log)))
    lines = [f"{label:<13} {value}" for label, value in rows]
    if run.terminal_reason == "agent_failed" and not selected:
        lines += _last_words(run)
    return "\n".join(map(printable, lines))


def _describe(trial: ValidationCandidateResult | AssessmentResult) -> str:
    ends = finite_ends(trial.interval)
    interval = f" (95% interval {ends[0]:.6g} to {ends[1]:.6g})" if ends else ""
    reason = why_no_interval(trial.episode_scores, tasks=trial.episode_tasks)
    return (
        f"{trial.submission_id}: {trial.score:.6g}{interval} on {trial.episodes} Episodes, "
        f"{trial.policy_failures} failed{'' if ends else f'; no interval: {reason}'}"
    )


def _last_words(run: StoredRun) -> list[str]:
    for path in reversed(run.agent_logs):
        with path.open("rb") as log:
            log.seek(max(path.stat().st_size - _LAST_WORDS_BYTES, 0))
            if lines := log.read().decode(errors="replace").strip().splitlines():
                return ["", f"The end of {os.path.relpath(path)}:", *(f"  {x}" for x in lines)]
    return []
