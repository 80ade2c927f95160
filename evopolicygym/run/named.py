"""Runs whose Benchmark and agent are named in words, as `evopolicygym run` takes them.

The record keeps the words, so `resume` and `assess` need only its folder. Unlike a bare RunConfig,
these Runs are validated and assessed by default.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence

import attrs

from evopolicygym._records.runs import AssessmentConfig, Recipe, RunConfig, ValidationConfig
from evopolicygym.benchmark import Benchmark
from evopolicygym.catalog import baseline_program
from evopolicygym.errors import InputError
from evopolicygym.evaluation import resolve_count
from evopolicygym.execution import Execution
from evopolicygym.program import Program
from evopolicygym.run import _api, _recipe
from evopolicygym.run._events import RunObserver
from evopolicygym.run._stored import StoredRun, read_run
from evopolicygym.skills import AgentSkill

__all__ = ["HeldOut", "Recipe", "assess", "check_agent", "resume", "start"]

_VALIDATION = ValidationConfig(episodes_per_candidate=20)
_ASSESSMENT = AssessmentConfig(episodes=100)


@attrs.frozen(kw_only=True)
class HeldOut:
    """Changes to Validation and Assessment. With 0 Episodes a phase is left out.

    What is None is as the Run's config has it, or else: 20 Episodes of `validation` for each of up
    to 3 candidates, and 100 Episodes of `test` for the chosen one. For a Benchmark with `tasks`,
    both phases play each task of their split once instead.
    """

    validation_episodes: int | None = None
    validation_split: str | None = None
    max_candidates: int | None = None
    assessment_episodes: int | None = None
    assessment_split: str | None = None


def start(
    recipe: Recipe,
    record_to: str | os.PathLike[str],
    *,
    program: Program | None = None,
    config: RunConfig | None = None,
    held_out: HeldOut | None = None,
    execution: Execution | None = None,
    skills: Iterable[AgentSkill] = (),
    observer: RunObserver | None = None,
    trajectories: str | os.PathLike[str] | None = None,
) -> StoredRun:
    """As `evopolicygym.run.start`. Without a `program`, the Benchmark's baseline is improved."""
    if not (recipe.benchmark and recipe.agent):
        raise InputError("a new Run needs BENCHMARK and --agent")
    recipe, config, held_out = _recipe.anchor(recipe), config or RunConfig(), held_out or HeldOut()
    most = min(_VALIDATION.max_candidates, config.max_submissions or config.episode_budget)
    benchmark = _recipe.build_benchmark(recipe)
    validation, assessment = _usual(benchmark, config, held_out)
    try:
        config = attrs.evolve(
            config,
            validation=_validation(
                held_out, config.validation or attrs.evolve(validation, max_candidates=most)
            ),
            assessment=_assessment(held_out, config.assessment or assessment),
        )
    except ValueError as error:
        raise InputError(str(error)) from None
    return _api.start(
        program or baseline_program(benchmark),
        benchmark,
        agent=_recipe.build_agent(recipe),
        record_to=record_to,
        execution=_recipe.build_execution(recipe, execution),
        config=config,
        skills=skills,
        observer=observer,
        trajectories=trajectories,
        notes=_recipe.as_notes(recipe),
    )


def resume(
    record: str | os.PathLike[str],
    recipe: Recipe | None = None,
    *,
    execution: Execution | None = None,
    observer: RunObserver | None = None,
) -> StoredRun:
    """As `evopolicygym.run.resume`. What `recipe` leaves out is as the Run was started."""
    stored = read_run(record)
    if not stored.can_resume:
        return stored
    recipe = _recipe.recall(_recipe.anchor(recipe or Recipe()), stored)
    return _api.resume(
        stored.path,
        _recipe.build_benchmark(recipe),
        agent=_recipe.build_agent(recipe) if recipe.agent else None,
        execution=_recipe.build_execution(recipe, execution),
        observer=observer,
    )


def assess(
    record: str | os.PathLike[str],
    recipe: Recipe | None = None,
    *,
    candidates: Sequence[str] = (),
    held_out: HeldOut | None = None,
    execution: Execution | None = None,
    observer: RunObserver | None = None,
) -> StoredRun:
    """As `evopolicygym.run.assess`. What `recipe` leaves out is as the Run was started."""
    stored, held_out = read_run(record), held_out or HeldOut()
    own = stored.config
    benchmark = _recipe.build_benchmark(recipe := _recipe.recall(recipe or Recipe(), stored))
    usual_validation, usual_assessment = _usual(benchmark, own, held_out)
    validation = _validation(held_out, own.validation or usual_validation)
    assessment = _assessment(held_out, own.assessment or usual_assessment)
    for phase, wanted in (("validation", validation), ("assessment", assessment)):
        if getattr(own, phase) and not wanted:
            raise InputError(f"--assess cannot leave out the {phase} that the Run was started with")
    # A phase that it is too late for is refused only if the caller asks for it.
    if stored.selected_submission_id and not (
        held_out.validation_episodes or held_out.validation_split or held_out.max_candidates
    ):
        validation = None
    if stored.assessment and not (held_out.assessment_episodes or held_out.assessment_split):
        assessment = None
    return _api.assess(
        stored.path,
        benchmark,
        candidates=candidates,
        validation=validation,
        assessment=assessment,
        execution=_recipe.build_execution(recipe, execution),
        observer=observer,
    )


def check_agent(recipe: Recipe) -> None:
    """Check ahead of `start` that the recipe names a usable agent, or raise InputError."""
    if not recipe.agent:
        raise InputError("a new Run needs --agent")
    _recipe.build_agent(_recipe.anchor(recipe))


def _usual(
    benchmark: Benchmark, config: RunConfig, changes: HeldOut
) -> tuple[ValidationConfig, AssessmentConfig]:
    """The default phases. Tasks are counted only for one whose size nobody has chosen."""
    validation, assessment = _VALIDATION, _ASSESSMENT
    if not config.validation and changes.validation_episodes is None:
        split, usual = (
            changes.validation_split or validation.split,
            validation.episodes_per_candidate,
        )
        count = resolve_count(benchmark, split, default=usual)
        validation = attrs.evolve(validation, episodes_per_candidate=count)
    if not config.assessment and changes.assessment_episodes is None:
        split, usual = changes.assessment_split or assessment.split, assessment.episodes
        assessment = attrs.evolve(
            assessment, episodes=resolve_count(benchmark, split, default=usual)
        )
    return validation, assessment


def _validation(changes: HeldOut, base: ValidationConfig) -> ValidationConfig | None:
    if changes.validation_episodes == 0:
        return None
    return ValidationConfig(
        episodes_per_candidate=changes.validation_episodes or base.episodes_per_candidate,
        split=changes.validation_split or base.split,
        max_candidates=changes.max_candidates or base.max_candidates,
    )


def _assessment(changes: HeldOut, base: AssessmentConfig) -> AssessmentConfig | None:
    if changes.assessment_episodes == 0:
        return None
    return AssessmentConfig(
        episodes=changes.assessment_episodes or base.episodes,
        split=changes.assessment_split or base.split,
    )
