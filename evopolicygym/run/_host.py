"""Take a Run from wherever its record stands to its end. A new Run is one resumed at the start."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from time import monotonic
from typing import TYPE_CHECKING

import attrs

from evopolicygym._records import EpisodeSummary, EvaluationResult
from evopolicygym._records import run_files as files
from evopolicygym._records.recasting import recast
from evopolicygym._records.runs import (
    AgentInvocation,
    RunConfig,
    TerminalReason,
    ValidationCandidateResult,
)
from evopolicygym._sandbox.detail import describe_exit
from evopolicygym.benchmark import Benchmark
from evopolicygym.errors import EvaluationError
from evopolicygym.evaluation import Evaluator, PlannedEpisode
from evopolicygym.program import Program
from evopolicygym.run import _access, _agent, _briefing
from evopolicygym.run._files import load_if_present, save
from evopolicygym.run._plan import Plan
from evopolicygym.run._publisher import Publisher
from evopolicygym.run._record import Record, create_workspace
from evopolicygym.run._rules import Budget, Refusal, select, submission_number
from evopolicygym.run._server import Server
from evopolicygym.run._session import Session
from evopolicygym.run._stored import StoredRun
from evopolicygym.run._workspace import Workspace
from evopolicygym.skills import AgentSkill

if TYPE_CHECKING:
    from evopolicygym.trajectory import Store

_PARTING_SECONDS = 0.5


@attrs.frozen
class Host:
    record: Record
    benchmark: Benchmark
    config: RunConfig
    plan: Plan
    evaluator: Evaluator
    trajectories: Store | None = None

    def hold_session(
        self,
        stored: StoredRun,
        invocation: AgentInvocation,
        skills: Sequence[AgentSkill],
        *,
        confined: bool,
    ) -> None:
        """Let the agent work, until the ledger has an ending."""
        record, layout = self.record, self.record.layout
        instructions = invocation.instructions or ""
        if not os.path.lexists(layout.workspace):  # deleted between two Hosts
            latest = (
                stored.submissions[-1].program if stored.submissions else stored.initial_program
            )
            create_workspace(layout, latest())
        workspace = Workspace(layout)
        types = _briefing.public_module(self.benchmark)
        _briefing.furnish(workspace, stored.benchmark, types, skills, instructions)
        publisher = Publisher(record, workspace, self.config.bulk_feedback_retention_bytes)
        publisher.restore(stored.submissions)
        budget = Budget(self.config, stored.episodes_used, len(record.charges))
        session = Session(record, budget, publisher, self._play, self.config.max_program_bytes)
        if interrupted := record.unpublished():
            with suppress(Refusal):  # which has ended the session
                session.evaluate(*interrupted, again=True)
        if not session.is_open:
            return

        layout.instructions.write_text(instructions, encoding="utf-8")
        always = confined and (stored.agent is None or stored.agent.confined)
        command = invocation.recorded_command
        save(
            layout.invocation,
            recast(files.InvocationFile, invocation, command=command, confined=always),
        )
        secrets = None
        if confined:
            secrets = _access.host_secrets(self.benchmark, layout.root, stored.trajectories)
        charged = len(record.charges)
        session.start_clock()
        launch = _agent.prepare(invocation, layout, session.seconds_remaining, secrets, types)
        with closing(Server(layout.socket, session.answer)) as server:
            agent = _agent.AgentProcess(launch, record.lock)
            try:
                record.events.emit(
                    "agent_started",
                    provider=invocation.identity["provider"],
                    confinement="confined" if confined else "NOT confined",
                )
                while session.is_open and server.serve(agent.channel):
                    pass
                deadline = monotonic() + _PARTING_SECONDS
                while (left := deadline - monotonic()) > 0 and server.serve(agent.channel, left):
                    pass
            finally:
                exit_code, problem = agent.stop()
        outcome = problem or describe_exit(exit_code or 0)
        if session.is_open:
            reason = session.budget.reason_without_finish(exit_code)
            detail = f"the agent {outcome}{'' if problem else ', without `finish`'}"
            is_early = len(record.charges) == charged and session.seconds_remaining > 0
            false_start = reason == "agent_failed" and is_early
            record.end_session(files.SessionEnded(reason, detail, false_start))
        record.events.emit("agent_stopped", exit_code=exit_code, outcome=outcome)

    def conclude(self) -> None:
        """Validate and assess what the agent named, if it did, and write run.json."""
        record, ending = self.record, self.record.ending
        assert ending is not None
        reason: TerminalReason
        candidates: Sequence[str]
        final = detail = None
        if isinstance(ending, files.SessionEnded):
            reason, detail, candidates = ending.reason, ending.detail, ()
        else:
            reason, candidates = "finished", ending.submission_ids
            try:
                final = self.validate(candidates)
                self.assess(final)
            except EvaluationError as error:
                reason = "assessment_failed" if final else "validation_failed"
                detail = record.note_fault("Assessment" if final else "Validation", error)
        used = sum(len(charge.episode_indices) for charge in record.charges)
        published = {
            charge.submission_id: charge.program_digest
            for charge in record.charges
            if (record.layout.submissions / charge.submission_id).exists()
        }
        record.events.emit("run_finished", terminal_reason=reason, final_submission_id=final)
        summary = files.RunSummary(
            benchmark_id=record.start.benchmark.id,
            environment_digest=record.start.benchmark.environment_digest,
            terminal_reason=reason,
            detail=detail,
            episodes_used=used,
            episodes_remaining=self.config.episode_budget - used,
            submission_ids=list(published),
            candidate_submission_ids=candidates,
            final_submission_id=final,
            final_program_digest=published[final] if final else None,
        )
        save(record.layout.summary, summary)

    def validate(self, candidates: Sequence[str]) -> str:
        """The chosen submission. A choice that is in the record stands."""
        path, spec = self.record.layout.validation, self.record.start.benchmark
        if report := load_if_present(path, files.ValidationReport):
            return report.selected_submission_id
        if self.config.validation is None:
            return candidates[0]
        events, trials = self.record.events, []
        events.emit("validation_started", candidates=len(candidates))
        for name in candidates:
            trials.append(self._try("Validation", name, self.plan.validation))
            events.emit("candidate_validated", submission_id=name, score=trials[-1].score)
        chosen, split = select(trials, spec.score_direction), self.config.validation.split
        metric = spec.primary_metric, spec.score_direction
        save(path, files.ValidationReport(split, *metric, trials, chosen))
        events.emit("validation_completed", submission_id=chosen)
        return chosen

    def assess(self, submission_id: str) -> None:
        """Measure a submission, unless the record has a measurement."""
        path, spec = self.record.layout.assessment, self.record.start.benchmark
        if self.config.assessment is None or path.exists():
            return
        events = self.record.events
        events.emit("assessment_started", submission_id=submission_id)
        trial = self._try("Assessment", submission_id, self.plan.assessment)
        metric = spec.primary_metric, spec.score_direction
        save(path, files.AssessmentReport(self.config.assessment.split, *metric, trial))
        events.emit("assessment_completed", submission_id=submission_id, score=trial.score)

    def _try(
        self, phase: str, name: str, episodes: Sequence[PlannedEpisode]
    ) -> ValidationCandidateResult:
        program = self.record.submission(name).program()
        count = self.record.events.episode_counter(phase, name, len(episodes))
        result = self.evaluator.evaluate(program, episodes, on_summary=count)
        return ValidationCandidateResult(
            submission_id=name,
            program_digest=result.program_digest,
            score=result.feedback.score,
            episodes=len(result.episodes),
            policy_failures=sum(each.failure is not None for each in result.episodes),
            feedback_content=result.feedback.content,
            episode_results=result.episodes,
            episode_scores=result.episode_scores,
            episode_tasks=result.episode_tasks,
            primary_metric=self.record.start.benchmark.primary_metric,
        )

    def _play(
        self, charge: files.Charged, program: Program, resume: bool, check_time: Callable[[], None]
    ) -> EvaluationResult:
        name = charge.submission_id
        episodes = [self.plan.pool[index] for index in charge.episode_indices]
        announce = self.record.events.episode_counter("Evaluation", name, len(episodes))

        def count(summary: EpisodeSummary) -> None:
            announce(summary)
            check_time()

        if self.trajectories is None:
            return self.evaluator.evaluate(program, episodes, on_summary=count, replay=True)
        from evopolicygym.trajectory import Recorder, evaluate_into

        with Recorder(
            self.trajectories,
            self.benchmark,
            policy_version=submission_number(name),
            program_digest=program.digest,
            split=self.config.split,
            evaluation_id=f"{self.record.start.run_id}/{name}",
            resume=resume,
        ) as recorder:
            return evaluate_into(
                recorder, self.evaluator, program, episodes, on_summary=count, replay=True
            )
