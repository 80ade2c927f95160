"""A Run as a source. An Episode's steps are in its store, in a trace, or nowhere."""

from __future__ import annotations

import math
import tempfile
from collections.abc import Hashable, Sequence
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import attrs

from evopolicygym.errors import (
    BenchmarkError,
    ConfinementError,
    EvaluationError,
    InputError,
    RunSetupError,
)
from evopolicygym.report import _limits
from evopolicygym.report._outcomes import Chosen, Outcome, Pile, Setting
from evopolicygym.report._privacy import Redactor
from evopolicygym.report._recorded import (
    Moment,
    RecordedEpisode,
    Stage,
    from_trajectory,
    read_trace,
)
from evopolicygym.results import AssessmentResult, EpisodeSummary, ValidationCandidateResult
from evopolicygym.run import StoredRun, StoredSubmission
from evopolicygym.statistics import is_mean
from evopolicygym.trajectory import (
    BenchmarkIdentity,
    Recorder,
    Store,
    ToolContract,
    Trajectory,
    evaluate_into,
    installed_benchmark,
)

if TYPE_CHECKING:
    from evopolicygym.benchmark import Benchmark
    from evopolicygym.evaluation import PlannedEpisode
    from evopolicygym.run import Phase

_NOT_KEPT = "The Run kept no steps of this Episode."
_IN_PART = "The Run's trace kept only the start and the end of this Episode."
_AGAIN = (
    "The Run did not keep all its steps, so its Program played it again, "
    "with the recorded length, return and ending."
)


class Place(NamedTuple):
    submission: StoredSubmission
    phase: Phase
    position: int
    """Among the Episodes of that evaluation."""
    planned: int
    """Its index in the phase's plan."""


class RunSource:
    def __init__(self, run: StoredRun, store: Store | None, benchmark: Benchmark | None) -> None:
        self.run = run
        self.hidden = Redactor([run.config.seed], long_numbers=True)
        self.places: list[Place] = []
        """By an Outcome's number."""
        self._store, self._given = store, benchmark
        self._plans: dict[Phase, Sequence[PlannedEpisode]] = {}
        self._ids: dict[str, list[str]] = {}
        self._trace = lru_cache(_limits.DETAILED_GROUPS)(self._read_trace)
        piles = [self._training(each) for each in run.submissions]
        if held := run.validation:
            piles += (self._trial(each, "validation", held.split) for each in held.candidates)
        if run.assessment:
            piles.append(self._trial(run.assessment, "assessment", run.assessment.split))
        spec, package = run.benchmark, run.benchmark_class.partition(":")[0].partition(".")[0]
        self._identity = BenchmarkIdentity(
            spec.id,
            package,
            dict(spec.environment_parameters),
            spec.primary_metric,
            spec.score_direction,
        )
        self.settings = [Setting(environment_version=None, benchmark=self._identity, piles=piles)]

    def task_of(self, outcome: Outcome) -> Hashable:
        place = self.places[outcome.number]
        return place.phase, place.planned

    def redactor(self, chosen: Chosen) -> Redactor:
        return self.hidden

    def has_steps(self, outcome: Outcome) -> bool:
        place = self.places[outcome.number]
        return bool(self._stored_id(place) or self._traced(place))

    def episode(self, chosen: Chosen, *, insist: bool = False) -> RecordedEpisode:
        """With `insist`, steps that were not kept are made again by the Program, confined."""
        outcome, label = chosen.outcome, chosen.pile.label
        place = self.places[outcome.number]
        if self._store is not None and (name := self._stored_id(place)):
            return from_trajectory(self._store[name], outcome, label, lambda: self._benchmark)
        moments, spec = self._traced(place), self.run.benchmark
        traced = RecordedEpisode(
            outcome=outcome,
            label=label,
            moments=moments,
            contract=ToolContract(spec.action_space, spec.observation_space),
            hidden=self.hidden,
            stage=partial(self._stage, place),
        )
        if traced.is_whole:
            return traced
        note = _IN_PART if moments else _NOT_KEPT
        if insist:
            try:
                trajectory = self._play_again(place, outcome)
            except (InputError, ConfinementError) as error:
                note += f" It could not be played again: {self.hidden.text(str(error))}."
            except (BenchmarkError, EvaluationError):  # whose message may be private
                note += " It could not be played again: the Benchmark failed."
            else:
                played = from_trajectory(trajectory, outcome, label, lambda: self._benchmark)
                return attrs.evolve(played, note=_AGAIN)
        return attrs.evolve(traced, note=note)

    def _training(self, submission: StoredSubmission) -> Pile:
        pile = Pile(
            label=submission.submission_id,
            program_name=submission.submission_id,
            program_digest=submission.program_digest,
            policy_version=submission.number,
            split=self.run.config.split,
            score=submission.score,
        )
        indices = submission.episode_indices
        tasks = submission.episode_tasks or indices
        played = zip(indices, tasks, submission.episodes, strict=True)
        self._fill(pile, submission, "training", list(played), self._scores(submission))
        return pile

    def _trial(
        self, trial: ValidationCandidateResult | AssessmentResult, phase: Phase, split: str
    ) -> Pile:
        submission = self.run.submission(trial.submission_id)
        pile = Pile(
            label=f"{trial.submission_id}, {phase}",
            program_name=trial.submission_id,
            program_digest=trial.program_digest,
            policy_version=submission.number,
            split=split,
            score=trial.score,
        )
        indices = range(len(trial.episode_results))
        played = zip(indices, trial.episode_tasks or indices, trial.episode_results, strict=True)
        self._fill(pile, submission, phase, list(played), trial.episode_scores)
        return pile

    def _fill(
        self,
        pile: Pile,
        submission: StoredSubmission,
        phase: Phase,
        played: Sequence[tuple[int, int, EpisodeSummary]],
        scores: Sequence[float],
    ) -> None:
        folder = submission.submission_id + f"/{phase}" * (phase != "training")
        for position, (index, task, each) in enumerate(played):
            outcome = Outcome(
                len(self.places),
                f"{folder}/{index}",
                task,
                scores[position] if scores else None,
                each.reward,
                each.steps,
                f"failed: {each.failure}" if each.failure else "completed",
                each.failure,
                each.detail,
            )
            pile.outcomes.append(outcome)
            self.places.append(Place(submission, phase, position, index))

    def _scores(self, submission: StoredSubmission) -> Sequence[float]:
        """A record from before `scores.json` may still tell: by its store, or by its returns."""
        if submission.episode_scores:
            return submission.episode_scores
        stored = () if self._store is None else self._store.summaries(self._evaluation(submission))
        for scores in ([each.score for each in stored], [e.reward for e in submission.episodes]):
            known = [each for each in scores if each is not None]
            if len(known) == len(submission.episodes) and is_mean(submission.score, known):
                return known
        return ()

    def _evaluation(self, submission: StoredSubmission) -> str:
        return f"{self.run.run_id}/{submission.submission_id}"

    def _stored_id(self, place: Place) -> str | None:
        if self._store is None or place.phase != "training":
            return None
        evaluation = self._evaluation(place.submission)
        if evaluation not in self._ids:
            self._ids[evaluation] = self._store.ids_of(evaluation)
        names = self._ids[evaluation]
        return names[place.position] if len(names) == len(place.submission.episodes) else None

    def _traced(self, place: Place) -> list[Moment]:
        is_traced = place.phase == "training"
        return (
            self._trace(place.submission.submission_id).get(place.position, []) if is_traced else []
        )

    def _read_trace(self, submission_id: str) -> dict[int, list[Moment]]:
        submission = self.run.submission(submission_id)
        traces = (
            read_trace(submission.artifact(entry.name).read_bytes())
            for entry in submission.artifacts
            if entry.name.endswith(".jsonl") and entry.name not in submission.evicted
        )
        return next(filter(None, traces), {})

    @cached_property
    def _benchmark(self) -> Benchmark:
        return self._given or installed_benchmark(self._identity, self._identity.id)

    def _planned(self, place: Place) -> PlannedEpisode:
        if place.phase not in self._plans:
            self._plans[place.phase] = self.run.planned(self._benchmark, place.phase)
        return self._plans[place.phase][place.planned]

    def _stage(self, place: Place) -> Stage:
        return Stage(self._benchmark, self._planned(place).episode)

    def _play_again(self, place: Place, outcome: Outcome) -> Trajectory:
        from evopolicygym.evaluation import EvaluationConfig, Evaluator

        benchmark, plan = self._benchmark, [self._planned(place)]
        limits = EvaluationConfig(episode_timeout_seconds=self.run.config.episode_timeout_seconds)
        with (
            tempfile.TemporaryDirectory(prefix="evopolicygym-report-") as folder,
            Store(Path(folder, "again.sqlite"), create=True) as store,
        ):
            with Evaluator(benchmark, config=limits) as judge, Recorder(store, benchmark) as keeper:
                [again] = evaluate_into(keeper, judge, place.submission.program(), plan).episodes
            [trajectory] = store
        is_same = (again.steps, again.failure) == (outcome.steps, outcome.failure)
        if not (is_same and math.isclose(again.reward or 0.0, outcome.reward or 0.0)):
            raise RunSetupError("its Program played it in another way")
        return trajectory
