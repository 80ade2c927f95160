"""Convert between the records that callers hold and the forms in which a Run stores them."""

from __future__ import annotations

from collections.abc import Iterable
from hashlib import sha256

import attrs

from evopolicygym._base.json_values import Json, from_json, to_json
from evopolicygym._records import BenchmarkSpec, EpisodeSummary, EvaluationResult
from evopolicygym._records._generated import run_files as files
from evopolicygym._records.runs import (
    AssessmentConfig,
    AssessmentResult,
    RunConfig,
    ValidationCandidateResult,
    ValidationConfig,
    ValidationResult,
)
from evopolicygym.policy import PolicyValue
from evopolicygym.statistics import finite_ends, mean_interval


def store_config(config: RunConfig) -> files.RunConfig:
    return files.RunConfig.from_plain(attrs.asdict(config))


def load_config(stored: files.RunConfig) -> RunConfig:
    fields = {name: getattr(stored, name) for name in attrs.fields_dict(RunConfig)}
    for name, kind in (("validation", ValidationConfig), ("assessment", AssessmentConfig)):
        fields[name] = kind(**fields[name].to_plain()) if fields[name] else None
    return RunConfig(**fields)


def store_spec(spec: BenchmarkSpec) -> files.PublicSpec:
    fields = {name: to_json(getattr(spec, name)) for name in attrs.fields_dict(BenchmarkSpec)}
    schema = attrs.fields(files.PublicSpec).schema.default
    return files.PublicSpec.from_plain(
        {"schema": schema, **fields, "environment_digest": spec.environment_digest}
    )


def load_spec(stored: files.PublicSpec) -> BenchmarkSpec:
    return BenchmarkSpec(
        stored.id,
        stored.description,
        from_json(stored.observation_space),
        from_json(stored.action_space),
        load_mapping(stored.metadata),
        stored.max_episode_steps,
        stored.primary_metric,
        stored.score_direction,
        load_mapping(stored.environment_parameters),
    )


def load_mapping(stored: Json) -> dict[str, PolicyValue]:
    mapping = from_json(stored)
    if not isinstance(mapping, dict):
        raise ValueError(f"expected an object, not {type(mapping).__name__}")
    return mapping


def store_episodes(indices: Iterable[int], result: EvaluationResult) -> list[files.EpisodeEntry]:
    return [
        files.EpisodeEntry(index, each.status, each.reward, each.steps, each.failure, each.detail)
        for index, each in zip(indices, result.episodes, strict=True)
    ]


def load_episodes(entries: Iterable[files.EpisodeEntry]) -> tuple[EpisodeSummary, ...]:
    return tuple(
        EpisodeSummary(each.status, each.reward, each.steps, each.failure, each.detail)
        for each in entries
    )


def store_feedback(
    charge: files.Charged, result: EvaluationResult, episodes_remaining: int
) -> files.FeedbackFile:
    return files.FeedbackFile(
        submission_id=charge.submission_id,
        program_digest=charge.program_digest,
        episode_indices=charge.episode_indices,
        episodes_used=len(charge.episode_indices),
        episodes_remaining=episodes_remaining,
        score=result.feedback.score,
        content=to_json(result.feedback.content),
        episodes=store_episodes(charge.episode_indices, result),
        artifacts=[
            files.ArtifactEntry(
                name=artifact.name,
                media_type=artifact.media_type,
                path=f"artifacts/{artifact.name}",
                size=artifact.size,
                sha256=sha256(artifact.content).hexdigest(),
                retention=artifact.retention,
            )
            for artifact in result.feedback.artifacts
        ],
    )


def store_trial(submission_id: str, result: EvaluationResult) -> files.Trial:
    return files.Trial(
        submission_id=submission_id,
        program_digest=result.program_digest,
        score=result.feedback.score,
        episodes=len(result.episodes),
        policy_failures=sum(each.failure is not None for each in result.episodes),
        feedback_content=to_json(result.feedback.content),
        episode_results=store_episodes(range(len(result.episodes)), result),
        episode_scores=[*result.episode_scores],
        interval=finite_ends(mean_interval(result.episode_scores)),
    )


def load_validation(report: files.ValidationReport) -> ValidationResult:
    return ValidationResult(
        report.split,
        report.candidates[0].episodes,
        report.primary_metric,
        report.score_direction,
        map(_load_candidate, report.candidates),
        report.selected_submission_id,
    )


def load_assessment(report: files.AssessmentReport) -> AssessmentResult:
    return AssessmentResult(
        split=report.split,
        primary_metric=report.primary_metric,
        score_direction=report.score_direction,
        **attrs.asdict(_load_candidate(report.result), recurse=False),
    )


def _load_candidate(trial: files.Trial) -> ValidationCandidateResult:
    return ValidationCandidateResult(
        trial.submission_id,
        trial.program_digest,
        trial.score,
        trial.episodes,
        trial.policy_failures,
        from_json(trial.feedback_content),
        load_episodes(trial.episode_results),
        trial.episode_scores,
    )
