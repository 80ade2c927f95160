"""A report on a Run. Its seed, its agent's command and the causes of faults stay out."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence

import attrs

from evopolicygym._base.json_values import from_json
from evopolicygym.comparison import Difference, paired_differences
from evopolicygym.report import _limits
from evopolicygym.report._changes import ChangeLog
from evopolicygym.report._failures import group_failures
from evopolicygym.report._from_trajectories import describe_ending, episode_of
from evopolicygym.report._groups import Outcome, summarize
from evopolicygym.report._model import Episode, Group, Moment, Report, RunStory, Section, Submission
from evopolicygym.report._privacy import Redactor
from evopolicygym.results import AssessmentResult, EpisodeSummary, ValidationCandidateResult
from evopolicygym.run import StoredRun, StoredSubmission
from evopolicygym.trajectory import Store


class _Groups:
    """Makes a Run's Groups, and keeps their Episodes for the failures."""

    def __init__(self, metric: str) -> None:
        self._metric = metric
        self.outcomes: dict[str, list[Outcome]] = {}

    def of_submission(self, submission: StoredSubmission, split: str) -> Group:
        episodes = submission.episodes
        rewards = [each.reward for each in episodes if each.reward is not None]
        mean = sum(reward / len(episodes) for reward in rewards)
        is_mean = len(rewards) == len(episodes) and math.isclose(mean, submission.score)
        label = submission.submission_id
        outcomes = self._keep(
            label, episodes, submission.episode_indices, submission.episode_tasks, rewards * is_mean
        )
        group = summarize(
            outcomes,
            label=label,
            program_digest=submission.program_digest,
            policy_version=submission.number,
            split=split,
            metric=self._metric,
        )
        return attrs.evolve(group, score=submission.score)

    def of_trial(
        self,
        trial: ValidationCandidateResult | AssessmentResult,
        phase: str,
        split: str,
        number: int,
    ) -> Group:
        label, episodes = f"{trial.submission_id}, {phase}", trial.episode_results
        group = summarize(
            self._keep(
                label, episodes, range(len(episodes)), trial.episode_tasks, trial.episode_scores
            ),
            label=label,
            program_digest=trial.program_digest,
            policy_version=number,
            split=split,
            metric=self._metric,
        )
        return attrs.evolve(group, score=trial.score)

    def _keep(
        self,
        label: str,
        episodes: Sequence[EpisodeSummary],
        indices: Sequence[int],
        tasks: Sequence[int],
        scores: Sequence[float],
    ) -> list[Outcome]:
        self.outcomes[label] = [
            Outcome(
                f"Episode {index} of {label}",
                tasks[position] if tasks else index,
                scores[position] if scores else None,
                each.reward,
                each.steps,
                f"failed: {each.failure}" if each.failure else "completed",
                each.failure,
                each.detail,
            )
            for position, (index, each) in enumerate(zip(indices, episodes, strict=True))
        ]
        return self.outcomes[label]


def read_run_report(run: StoredRun) -> Report:
    groups, selected = _Groups(run.benchmark.primary_metric), run.selected_submission_id
    numbers = {each.submission_id: each.number for each in run.submissions}
    log, hidden = ChangeLog(), Redactor([run.config.seed], long_numbers=True)
    overall = None
    if selected:
        overall = log.between(run.initial_program(), run.submission(selected).program())
    submissions = _submissions(run, groups, log)
    candidates = [
        groups.of_trial(each, "validation", run.validation.split, numbers[each.submission_id])
        for each in (run.validation.candidates if run.validation else ())
        if run.validation
    ]
    assessment = None
    if trial := run.assessment:
        assessment = groups.of_trial(trial, "assessment", trial.split, numbers[trial.submission_id])
    every = [*(each.group for each in submissions), *candidates, *filter(None, [assessment])]
    if run.submissions:
        shown = run.submission(selected) if selected else run.submissions[-1]
        place = len(every) - 1 if assessment else run.submissions.index(shown)
        every[place] = attrs.evolve(
            every[place], is_detailed=True, episode=_episode(run, shown, hidden)
        )
    section = Section(
        benchmark_id=run.benchmark.id,
        environment_version=None,
        primary_metric=run.benchmark.primary_metric,
        score_direction=run.benchmark.score_direction,
        groups=every,
        causes=[hidden.cause(cause) for cause in group_failures(groups.outcomes)],
    )
    identity = run.agent.identity if run.agent else {}
    story = RunStory(
        agent=" · ".join(identity[key] for key in ("provider", "model") if key in identity) or None,
        is_confined=run.agent is None or run.agent.confined,
        terminal_reason=run.terminal_reason,
        budget=run.config.episode_budget,
        spent=run.episodes_used,
        submissions=submissions,
        selected=selected,
        candidates=candidates,
        differences=_differences(run),
        assessment=assessment,
        overall_changes=overall,
    )
    return Report(name=run.path.name, sections=[section], run=story)


def _submissions(run: StoredRun, groups: _Groups, log: ChangeLog) -> list[Submission]:
    stored = run.submissions
    changes = {}
    for index in reversed(range(len(stored))[-_limits.ROWS :]):  # the latest get the room first
        before = stored[index - 1].program() if index else run.initial_program()
        changes[index] = log.between(before, stored[index].program())
    return [
        Submission(
            group=groups.of_submission(each, run.config.split),
            spent=run.config.episode_budget - each.episodes_remaining,
            changes=changes.get(index),
        )
        for index, each in enumerate(stored)
    ]


def _differences(run: StoredRun) -> list[Difference]:
    validation = run.validation
    if not validation or not all(each.episode_scores for each in validation.candidates):
        return []
    chosen = validation.selected_submission_id
    in_order = sorted(validation.candidates, key=lambda each: each.submission_id != chosen)
    scores = {each.submission_id: each.episode_scores for each in in_order}
    pairs = paired_differences(
        scores,
        validation.score_direction,
        tasks=in_order[0].episode_tasks,
        metric=validation.primary_metric,
    )
    return [pair for pair in pairs if pair.reference == chosen]


def _episode(run: StoredRun, submission: StoredSubmission, hidden: Redactor) -> Episode | None:
    """The first of a submission: from the Run's store, which has reward parts, or else its trace."""
    why = f"the first that {submission.submission_id} played in training"
    if run.trajectories and run.trajectories.is_file():
        with Store(run.trajectories) as store:
            for name in store.ids_of(f"{run.run_id}/{submission.submission_id}"):
                return episode_of(store[name], why)
    for entry in submission.artifacts:
        if entry.name.endswith(".jsonl") and entry.name not in submission.evicted:
            content = submission.artifact(entry.name).read_bytes()
            try:
                moments, ending = _read_trace(content, hidden)
            except (ValueError, KeyError, TypeError):  # a Benchmark may trace in a form of its own
                continue
            failure = submission.episodes[0].failure
            return Episode(
                name=f"Episode {submission.episode_indices[0]}",
                why=why,
                ending=f"failed: {failure}" if failure else ending,
                moments=moments,
                observation_space=run.benchmark.observation_space,
                action_space=run.benchmark.action_space,
            )
    return None


def _read_trace(content: bytes, hidden: Redactor) -> tuple[list[Moment], str]:
    moments: list[Moment] = []
    for line in map(json.loads, content.splitlines()):
        if line["episode_index"] != 0:
            break
        if line["type"] == "episode":
            continue
        step, seen = int(line["step_index"]), hidden.value(from_json(line["observation"]))
        if line["type"] == "end":
            flags = line.get("terminated", False), line.get("truncated", False)
            return [*moments, Moment(step, seen)], describe_ending(
                line.get("ending_reason"), *flags
            )
        action = hidden.value(from_json(line["action"]))
        moments.append(Moment(step, seen, True, action, float(line["reward"])))
    if not moments:
        raise ValueError("the trace has no steps")
    return moments, "completed"
