"""Read the record of a Run, whether it has ended, is going on or was killed.

Nothing in the workspace is read: the agent could have written it.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import attrs

from evopolicygym._base.json_values import from_json
from evopolicygym._records import Artifact, BenchmarkSpec, EpisodeSummary, Feedback
from evopolicygym._records._generated import run_files as files
from evopolicygym._records.runs import (
    AssessmentResult,
    RunConfig,
    RunEvent,
    RunResult,
    SubmissionResult,
    TerminalReason,
    ValidationResult,
)
from evopolicygym.errors import ProgramError, RunSetupError
from evopolicygym.policy import PolicyValue
from evopolicygym.program import Program, ProgramLimits
from evopolicygym.run import _forms
from evopolicygym.run._files import load, load_if_present, load_lines
from evopolicygym.run._layout import Layout
from evopolicygym.run._rules import submission_number

# The caller may have captured the initial Program under limits of its own.
_NO_LIMITS = ProgramLimits(2**40, 2**60, 2**60)


@attrs.frozen(kw_only=True)
class StoredSubmission:
    """A published submission. Its Program and Artifacts are read on request."""

    path: Path
    submission_id: str
    program_digest: str
    episode_indices: tuple[int, ...]
    episodes_remaining: int
    """The budget that was left after it."""
    score: float
    content: PolicyValue
    episodes: tuple[EpisodeSummary, ...]
    """In the order of `episode_indices`."""
    artifacts: tuple[files.ArtifactEntry, ...]
    evicted: frozenset[str]
    """The names of the Artifacts that retention has removed."""

    @property
    def number(self) -> int:
        """From 1. It is the policy version of the submission's trajectories."""
        return submission_number(self.submission_id)

    @property
    def episodes_used(self) -> int:
        return len(self.episode_indices)

    def program(self) -> Program:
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
        kept = [self.artifact(a.name) for a in self.artifacts if a.name not in self.evicted]
        return SubmissionResult(
            self.submission_id,
            self.program(),
            self.episode_indices,
            self.episodes_used,
            self.episodes_remaining,
            Feedback(self.score, self.content, kept),
            self.episodes,
        )


@attrs.frozen(kw_only=True)
class StoredRun:
    """What a record says. It is for the Host: it has the seed and the held-out results."""

    path: Path
    run_id: str
    benchmark: BenchmarkSpec
    benchmark_class: str
    config: RunConfig
    notes: Mapping[str, PolicyValue]
    skill_digests: Mapping[str, str]
    initial_program_digest: str
    trajectories: Path | None
    agent: files.InvocationFile | None
    """How the agent was last started: `identity`, the recorded `command`, `confined`."""
    episodes_used: int
    """What has been charged, a submission that was never published included."""
    submissions: tuple[StoredSubmission, ...]
    candidate_submission_ids: tuple[str, ...]
    """What the agent named in `finish`."""
    validation: ValidationResult | None
    assessment: AssessmentResult | None
    terminal_reason: TerminalReason | None
    """None until the Run has ended."""
    detail: str | None
    """What went wrong, if anything did."""
    final_submission_id: str | None

    @property
    def episodes_remaining(self) -> int:
        return self.config.episode_budget - self.episodes_used

    @property
    def selected_submission_id(self) -> str | None:
        """The final submission or, in a Run that has none, the one that `assess` chose."""
        if self.validation:
            return self.validation.selected_submission_id
        return self.assessment.submission_id if self.assessment else self.final_submission_id

    def submission(self, submission_id: str) -> StoredSubmission:
        """Raises KeyError if none with that id was published."""
        return {each.submission_id: each for each in self.submissions}[submission_id]

    def initial_program(self) -> Program:
        return read_program(Layout(self.path).initial_program, self.initial_program_digest)

    def events(self) -> Iterator[RunEvent]:
        return load_lines(Layout(self.path).events, _event)

    def result(self) -> RunResult:
        """The same in memory, with every Program and Artifact. The Run must have ended."""
        if self.terminal_reason is None:
            raise RunSetupError(f"the Run in {self.path} has not ended; resume it")
        final = self.final_submission_id
        return RunResult(
            self.submission(final).program() if final else None,
            final,
            [each.result() for each in self.submissions],
            self.terminal_reason,
            self.candidate_submission_ids,
            self.validation,
            self.assessment,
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
    summary = load_if_present(layout.summary, files.RunSummary.from_plain)
    assessment = load_if_present(
        layout.assessment, lambda v: _forms.load_assessment(files.AssessmentReport.from_plain(v))
    )
    validation = load_if_present(
        layout.validation, lambda v: _forms.load_validation(files.ValidationReport.from_plain(v))
    )
    charges, ending = read_ledger(layout)
    # Only the last charge can be unpublished; any other that is missing is damage.
    ids = [charge.submission_id for charge in charges]
    if ids and not (layout.submissions / ids[-1]).exists():
        ids.pop()
    if summary and summary.submission_ids != ids:
        raise RunSetupError(f"{layout.root} lacks submissions that {layout.summary.name} lists")
    submissions = tuple(read_submission(layout.submissions / name) for name in ids)
    agent = load_if_present(layout.invocation, files.InvocationFile.from_plain)

    def assemble(document: object) -> StoredRun:
        start = files.RunStart.from_plain(document)
        return StoredRun(
            path=layout.root,
            run_id=start.run_id,
            benchmark=_forms.load_spec(start.benchmark),
            benchmark_class=start.benchmark_class,
            config=_forms.load_config(start.config),
            notes=_forms.load_mapping(start.notes),
            skill_digests={skill.name: skill.digest for skill in start.skills},
            initial_program_digest=start.initial_program_digest,
            trajectories=Path(start.trajectories) if start.trajectories else None,
            agent=agent,
            episodes_used=sum(len(charge.episode_indices) for charge in charges),
            submissions=submissions,
            candidate_submission_ids=(
                tuple(ending.submission_ids) if isinstance(ending, files.FinishAccepted) else ()
            ),
            validation=validation,
            assessment=assessment,
            terminal_reason=summary.terminal_reason if summary else None,
            detail=summary.detail if summary else None,
            final_submission_id=summary.final_submission_id if summary else None,
        )

    return load(layout.start, assemble)


def locate(path: str | os.PathLike[str]) -> Layout:
    if not is_run_record(path):
        lack = "has no start.json" if os.path.isdir(path) else "is not a folder"
        raise RunSetupError(f"{os.fspath(path)} is not the record of a Run: it {lack}")
    return Layout(Path(path).resolve())


def read_ledger(layout: Layout) -> Ledger:
    entries = list(load_lines(layout.ledger, files.structure))
    return Ledger(
        [entry for entry in entries if isinstance(entry, files.Charged)],
        next((entry for entry in entries if not isinstance(entry, files.Charged)), None),
    )


def read_submission(folder: Path) -> StoredSubmission:
    availability = load(folder / "availability.json", files.AvailabilityFile.from_plain)

    def assemble(document: object) -> StoredSubmission:
        feedback = files.FeedbackFile.from_plain(document)
        return StoredSubmission(
            path=folder,
            submission_id=feedback.submission_id,
            program_digest=feedback.program_digest,
            episode_indices=tuple(feedback.episode_indices),
            episodes_remaining=feedback.episodes_remaining,
            score=feedback.score,
            content=from_json(feedback.content),
            episodes=_forms.load_episodes(feedback.episodes),
            artifacts=tuple(feedback.artifacts),
            evicted=frozenset(availability.evicted),
        )

    return load(folder / "feedback.json", assemble)


def read_program(folder: Path, digest: str) -> Program:
    try:
        program = Program.from_directory(folder, limits=_NO_LIMITS)
    except ProgramError as error:
        raise RunSetupError(f"{folder} is damaged: {error}") from None
    if program.digest != digest:
        raise RunSetupError(f"{folder} has changed since the Run recorded it")
    return program


def _event(document: object) -> RunEvent:
    line = files.EventLine.from_plain(document)
    return RunEvent(line.event, line.time_unix_ns, line.monotonic_ns, line.fields)
