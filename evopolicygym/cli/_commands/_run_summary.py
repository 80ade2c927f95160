"""The outcome of a Run as text and as JSON."""

from __future__ import annotations

import os
import shlex

from evopolicygym._base.text import printable
from evopolicygym.cli._summary import interval_json
from evopolicygym.policy import PolicyValue
from evopolicygym.results import AssessmentResult, ValidationCandidateResult
from evopolicygym.run import StoredRun
from evopolicygym.run._layout import Layout
from evopolicygym.statistics import finite_ends

_LAST_WORDS_BYTES = 1000


def as_json(run: StoredRun) -> dict[str, PolicyValue]:
    validation, selected = run.validation, run.selected_submission_id
    return {
        "record": str(run.path),
        "benchmark_id": run.benchmark.id,
        "terminal_reason": run.terminal_reason,
        "detail": run.detail,
        "episodes_used": run.episodes_used,
        "episodes_remaining": run.episodes_remaining,
        "submissions": [
            {
                "submission_id": each.submission_id,
                "program_digest": each.program_digest,
                "score": each.score,
                "episodes_used": each.episodes_used,
            }
            for each in run.submissions
        ],
        "candidate_submission_ids": [*run.candidate_submission_ids],
        "final_submission_id": run.final_submission_id,
        "selected_submission_id": selected,
        "program": str(run.submission(selected).path / "program") if selected else None,
        "validation": [_trial(each) for each in validation.candidates] if validation else None,
        "assessment": _trial(run.assessment) if run.assessment else None,
    }


def as_text(run: StoredRun) -> str:
    spec, layout, selected = run.benchmark, Layout(run.path), run.selected_submission_id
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
    if selected:
        rows.append(("Program", os.path.relpath(run.submission(selected).path / "program")))
    elif run.submissions:
        folder = shlex.quote(os.path.relpath(run.path))
        rows.append(("To choose one", f"evopolicygym run --assess {folder}"))
    if layout.faults.exists():
        rows.append(("Traceback", os.path.relpath(layout.faults)))
    lines = [f"{label:<13} {value}" for label, value in rows]
    if run.terminal_reason == "agent_failed" and not selected:
        lines += _last_words(layout)
    return "\n".join(map(printable, lines))


def _trial(trial: ValidationCandidateResult | AssessmentResult) -> dict[str, PolicyValue]:
    return {
        "submission_id": trial.submission_id,
        "score": trial.score,
        "interval": interval_json(trial.interval),
        "episodes": trial.episodes,
        "policy_failures": trial.policy_failures,
    }


def _describe(trial: ValidationCandidateResult | AssessmentResult) -> str:
    ends = finite_ends(trial.interval)
    interval = f" (95% interval {ends[0]:.6g} to {ends[1]:.6g})" if ends else ""
    return (
        f"{trial.submission_id}: {trial.score:.6g}{interval} on {trial.episodes} Episodes, "
        f"{trial.policy_failures} failed"
    )


def _last_words(layout: Layout) -> list[str]:
    for path in (layout.stderr, layout.stdout):
        with path.open("rb") as log:
            log.seek(max(path.stat().st_size - _LAST_WORDS_BYTES, 0))
            if lines := log.read().decode(errors="replace").strip().splitlines():
                return ["", f"The end of {os.path.relpath(path)}:", *(f"  {x}" for x in lines)]
    return []
