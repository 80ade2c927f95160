"""Read the record of a Run, whether it has ended, is going on or was killed.

Nothing in the workspace is read: the agent could have written it.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

import attrs

from evopolicygym._records import Artifact, EpisodeSummary, Feedback
from evopolicygym._records import run_files as files
from evopolicygym._records.programs import recapture
from evopolicygym._records.recasting import recast
from evopolicygym._records.runs import (
    AssessmentConfig,
    AssessmentResult,
    RunEvent,
    RunResult,
    SubmissionResult,
    TerminalReason,
    ValidationConfig,
    ValidationResult,
)
from evopolicygym.errors import ProgramError, RunSetupError
from evopolicygym.program import Program
from evopolicygym.run._files import load, load_if_present, load_lines
from evopolicygym.run._layout import Layout
from evopolicygym.run._rules import submission_number

if TYPE_CHECKING:
    from evopolicygym.benchmark import Benchmark
    from evopolicygym.evaluation import PlannedEpisode

Phase: TypeAlias = Literal["training", "validation", "assessment"]
"""The parts of a Run: the agent's work, the choice of a Program, and its held-out score."""


@attrs.frozen(kw_only=True)
class StoredSubmission(files.FeedbackFile):
    """A published submission. Its Program and Artifacts are read on request."""

    path: Path
    episodes: tuple[EpisodeSummary, ...]
    """In the order of `episode_indices`."""
    evicted: frozenset[str]
    """The names of the Artifacts that retention has removed."""
    episode_scores: tuple[float, ...] = ()
    """What each Episode counted for. Empty if the score is no mean, or the record does not say."""

    @property
    def number(self) -> int:
        """From 1. It is the policy version of the submission's trajectories."""
        return submission_number(self.submission_id)

    def program(self) -> Program:
        """Read the Program that was submitted."""
        return read_program(self.path / "program", self.program_digest)

    def artifact(self, name: str) -> Artifact:
        """Raises KeyError if there is none of that name, or no longer."""
        for entry in self.artifacts:
            if entry.name == name and name not in self.evicted:
                path = self.path / "artifacts" / name
                content = path.read_bytes() if path.is_file() else None
                if content is None or sha256(content).hexdigest() != entry.sha256:
                    raise RunSetupError(f"{path} is not the Artifact that was published")
                return Artifact(name, entry.media_type, content, entry.retention)
        raise KeyError(name)

    def result(self) -> SubmissionResult:
        """Read the Program and its Feedback, with those Artifacts that are still kept."""
        kept = [self.artifact(a.name) for a in self.artifacts if a.name not in self.evicted]
        feedback = Feedback(self.score, self.content, kept)
        return recast(SubmissionResult, self, program=self.program(), feedback=feedback)


@attrs.frozen(kw_only=True)
class StoredRun(files.RunStart):
    """What a record says. It is for the Host: it has the seed and the held-out results."""

    path: Path
    agent: files.InvocationFile | None
    """How the agent was last started: `identity`, the recorded `command`, `confined`."""
    episodes_used: int
    """What has been charged, a submission that was never published included."""
    submissions: tuple[StoredSubmission, ...]
    candidate_submission_ids: tuple[str, ...]
    """What the agent named in `finish`."""
    validation: ValidationResult | None
    assessment: AssessmentResult | None
    terminal_reason: TerminalReason | None = None
    """None until the Run has ended."""
    detail: str | None = None
    """What went wrong, if anything did."""
    final_submission_id: str | None = None
    false_start: bool = False
    """Whether the agent failed with time left, and had submitted nothing since it was last started."""

    @property
    def skill_digests(self) -> Mapping[str, str]:
        """The digest of each Skill that the agent was given, by its name."""
        return {skill.name: skill.digest for skill in self.skills}

    @property
    def episodes_remaining(self) -> int:
        """How much of the budget has not been spent."""
        return self.config.episode_budget - self.episodes_used

    @property
    def selected_submission_id(self) -> str | None:
        """The final submission or, in a Run that has none, the one that `assess` chose."""
        if self.validation:
            return self.validation.selected_submission_id
        return self.assessment.submission_id if self.assessment else self.final_submission_id

    @property
    def can_resume(self) -> bool:
        """Whether the Run has not ended, or a fault or a false start did, and `assess` has not."""
        if self.false_start or self.terminal_reason in ("evaluation_failed", "validation_failed"):
            return self.selected_submission_id is None
        if self.terminal_reason == "assessment_failed":
            return self.assessment is None
        return self.terminal_reason is None

    @property
    def selected_folder(self) -> Path | None:
        """Where that submission's Program is."""
        selected = self.selected_submission_id
        return self.submission(selected).path / "program" if selected else None

    @property
    def fault_log(self) -> Path:
        """It exists only if there was a fault, and has the traceback."""
        return Layout(self.path).faults

    @property
    def agent_logs(self) -> tuple[Path, Path]:
        """The agent's standard output and standard error."""
        return Layout(self.path).stdout, Layout(self.path).stderr

    def submission(self, submission_id: str) -> StoredSubmission:
        """Raises KeyError if none with that id was published."""
        return {each.submission_id: each for each in self.submissions}[submission_id]

    def initial_program(self) -> Program:
        """Read the Program that the agent started from."""
        return read_program(Layout(self.path).initial_program, self.initial_program_digest)

    def planned(self, benchmark: Benchmark, phase: Phase) -> Sequence[PlannedEpisode]:
        """The Episodes of a phase, with their seeds. Those of `training` are the whole pool."""
        from evopolicygym.run._plan import plan_run

        config = self.config  # `assess` may have been given other settings since
        if held := self.validation:
            count = held.episodes_per_candidate
            settings = ValidationConfig(split=held.split, episodes_per_candidate=count)
            config = attrs.evolve(config, validation=settings)
        if final := self.assessment:
            config = attrs.evolve(
                config, assessment=AssessmentConfig(split=final.split, episodes=final.episodes)
            )
        plan = plan_run(benchmark, config)
        if plan.pool_digest() != self.plan_digest:
            raise RunSetupError("the Benchmark now plans other Episodes than it did for this Run")
        return {"training": plan.pool, "validation": plan.validation}.get(phase, plan.assessment)

    def events(self) -> Iterator[RunEvent]:
        """Read the Run's events, in order."""
        return load_lines(Layout(self.path).events, RunEvent)

    def result(self) -> RunResult:
        """The same in memory, with every Program and Artifact. The Run must have ended."""
        if self.terminal_reason is None:
            raise RunSetupError(f"the Run in {self.path} has not ended; resume it")
        final = self.final_submission_id
        return recast(
            RunResult,
            self,
            final_program=self.submission(final).program() if final else None,
            submissions=[each.result() for each in self.submissions],
        )


class Ledger(NamedTuple):
    charges: list[files.Charged]
    ending: files.FinishAccepted | files.SessionEnded | None


def is_run_record(path: str | os.PathLike[str]) -> bool:
    """Whether `path` is the folder of a Run."""
    return os.path.isfile(Layout(Path(path)).start)


def read_run(path: str | os.PathLike[str]) -> StoredRun:
    """Read the record in a folder. Raises RunSetupError, naming the file, if it is damaged."""
    layout = locate(path)
    # In the reverse of the order of writing, so that what is read holds together in a live Run.
    summary = load_if_present(layout.summary, files.RunSummary)
    assessment = load_if_present(layout.assessment, files.AssessmentReport)
    validation = load_if_present(layout.validation, files.ValidationReport)
    charges, ending = read_ledger(layout)
    # Only the last charge can be unpublished; any other that is missing is damage.
    ids = [charge.submission_id for charge in charges]
    if ids and not (layout.submissions / ids[-1]).exists():
        ids.pop()
    if summary and list(summary.submission_ids) != ids:
        raise RunSetupError(f"{layout.root} lacks submissions that {layout.summary.name} lists")
    return recast(
        StoredRun,
        load(layout.start, files.RunStart),
        summary,
        path=layout.root,
        agent=load_if_present(layout.invocation, files.InvocationFile),
        episodes_used=sum(len(charge.episode_indices) for charge in charges),
        submissions=[read_submission(layout.submissions / name) for name in ids],
        candidate_submission_ids=(
            ending.submission_ids if isinstance(ending, files.FinishAccepted) else ()
        ),
        false_start=isinstance(ending, files.SessionEnded) and ending.false_start,
        validation=validation and _validation(validation),
        assessment=assessment and recast(AssessmentResult, assessment, assessment.result),
    )


def _validation(report: files.ValidationReport) -> ValidationResult:
    named = [attrs.evolve(each, primary_metric=report.primary_metric) for each in report.candidates]
    return recast(
        ValidationResult, report, candidates=named, episodes_per_candidate=named[0].episodes
    )


def locate(path: str | os.PathLike[str]) -> Layout:
    if not is_run_record(path):
        lack = "has no start.json" if os.path.isdir(path) else "is not a folder"
        raise RunSetupError(f"{os.fspath(path)} is not the record of a Run: it {lack}")
    return Layout(Path(path).resolve())


def read_ledger(layout: Layout) -> Ledger:
    entries: list[files.LedgerEntry] = list(load_lines(layout.ledger, files.LedgerEntry))
    return Ledger(
        [entry for entry in entries if isinstance(entry, files.Charged)],
        next((entry for entry in entries[-1:] if not isinstance(entry, files.Charged)), None),
    )


def read_submission(folder: Path) -> StoredSubmission:
    evicted = frozenset(load(folder / "availability.json", files.AvailabilityFile).evicted)
    feedback = load(folder / "feedback.json", files.FeedbackFile)
    episodes = [  # written out, since there may be very many and `recast` is slow
        EpisodeSummary(each.status, each.reward, each.steps, each.failure, each.detail)
        for each in feedback.indexed_episodes
    ]
    scores = load_if_present(folder / "scores.json", files.ScoresFile)
    if scores and len(scores.episode_scores) != len(episodes):
        raise RunSetupError(f"{folder / 'scores.json'} does not have one score for each Episode")
    return recast(
        StoredSubmission,
        feedback,
        path=folder,
        episodes=episodes,
        evicted=evicted,
        episode_scores=scores.episode_scores if scores else (),
    )


def read_program(folder: Path, digest: str) -> Program:
    try:
        program = recapture(folder)
    except ProgramError as error:
        raise RunSetupError(f"{folder} is damaged: {error}") from None
    if program.digest != digest:
        raise RunSetupError(f"{folder} has changed since the Run recorded it")
    return program
