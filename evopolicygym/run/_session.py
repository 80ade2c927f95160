"""Carry out an agent's requests."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Sequence
from hashlib import sha256
from pathlib import Path
from time import monotonic

from evopolicygym._base.session_client import PROTOCOL
from evopolicygym._base.text import clip
from evopolicygym._records import EvaluationResult
from evopolicygym._records import session as messages
from evopolicygym._records.converter import from_json
from evopolicygym._records.recasting import recast
from evopolicygym._records.run_files import (
    ArtifactEntry,
    Charged,
    FeedbackFile,
    FinishAccepted,
    SessionEnded,
)
from evopolicygym._records.runs import EpisodeEntry
from evopolicygym.errors import EvaluationError, ProgramError
from evopolicygym.program import Program, ProgramLimits
from evopolicygym.run._deadline import OutOfTime, within
from evopolicygym.run._files import as_line
from evopolicygym.run._publisher import Publisher
from evopolicygym.run._record import Record
from evopolicygym.run._rules import Budget, Refusal, submission_id

_MOST_MESSAGE_CHARACTERS = 1000


class Session:
    """Open until the ledger has an ending.

    `play` evaluates a submission that is paid for, and is told if an earlier Host had begun to.
    It also gets a function to call after each Episode.
    """

    def __init__(
        self,
        record: Record,
        budget: Budget,
        publisher: Publisher,
        play: Callable[[Charged, Program, bool, Callable[[], None]], EvaluationResult],
        max_program_bytes: int | None = None,
    ) -> None:
        self.budget = budget
        self._record = record
        self._publisher = publisher
        self._play = play
        self._limits = _limits_for(record.layout.initial_program, max_program_bytes)
        self.start_clock()

    @property
    def is_open(self) -> bool:
        return self._record.ending is None

    @property
    def seconds_remaining(self) -> float:
        return max(self.budget.config.agent_timeout_seconds - (monotonic() - self._began), 0)

    def start_clock(self) -> None:
        """Count the agent's time from here, on top of what it had used by its last submission."""
        charges = self._record.charges
        self._began = monotonic() - (charges[-1].agent_seconds if charges else 0)

    def answer(self, request: bytes) -> bytes:
        """The reply to one line from the agent."""
        try:
            return as_line(messages.Success(self._carry_out(request)))
        except Refusal as refusal:
            problem = messages.Problem(refusal.code, clip(str(refusal), _MOST_MESSAGE_CHARACTERS))
        self._record.events.emit("request_refused", code=problem.code, message=problem.message)
        return as_line(messages.Failure(problem))

    def evaluate(
        self, charge: Charged, program: Program, *, again: bool = False
    ) -> messages.SubmissionEntry:
        """Play and publish a submission that is paid for. A fault ends the session."""
        name, events = charge.submission_id, self._record.events
        events.emit("submission_started", submission_id=name, program_digest=program.digest)
        try:
            # The agent has not begun to wait for what an earlier Host left.
            with within(math.inf if again else self.seconds_remaining) as check_time:
                result = self._play(charge, program, again, check_time)
        except OutOfTime:
            detail = f"the agent ran out of time while {name} was evaluated"
            self._record.end_session(SessionEnded("agent_failed", detail))
            raise Refusal("session_closed", "your time is up") from None
        except Exception as error:
            raise self._fail("evaluation_failed", f"evaluating {name}", error) from None
        try:
            feedback = _feedback(charge, result, self.budget.episodes_remaining)
            self._record.publish(feedback, result.feedback.artifacts, result.episode_scores)
            entry = self._publisher.show(feedback)
        except (OSError, ValueError) as error:
            raise self._fail("publication_failed", f"publishing {name}", error) from None
        events.emit(
            "submission_published",
            submission_id=name,
            score=entry.score,
            episodes_used=entry.episodes_used,
            episodes_remaining=self.budget.episodes_remaining,
            policy_failures=sum(each.failure is not None for each in result.episodes),
        )
        return entry

    def _carry_out(self, line: bytes) -> messages.Submitted | messages.Finished | messages.Standing:
        if not self.is_open:
            raise Refusal("session_closed", "the session has ended")
        request = _parse(line)
        try:
            match request:
                case messages.Submit():
                    return self._submit(request.episode_indices)
                case messages.Finish():
                    return self._finish(request.submission_ids)
                case messages.Status():
                    return self._status()
        except (OSError, EvaluationError) as error:
            raise self._fail("session_failed", f"recording `{request.command}`", error) from None

    def _submit(self, indices: Sequence[int]) -> messages.Submitted:
        self.budget.check_submission(indices)
        folder = self._record.layout.workspace / "program"
        try:
            program = Program.from_directory(folder, limits=self._limits)
        except ProgramError as error:
            raise Refusal("program_invalid", str(error).replace(str(folder), "program")) from None
        name = submission_id(self.budget.submissions_used + 1)
        charge = Charged(name, program.digest, indices, monotonic() - self._began)
        self._record.charge(charge, program)
        self.budget = self.budget.after(len(indices))
        entry = self.evaluate(charge, program)
        return recast(messages.Submitted, entry, charge, self.budget)

    def _finish(self, ids: Sequence[str]) -> messages.Finished:
        self.budget.check_finish(ids, self._publisher.published)
        self._record.end_session(FinishAccepted(ids))
        self._record.events.emit("finish_accepted", submission_ids=", ".join(ids))
        return messages.Finished(ids)

    def _status(self) -> messages.Standing:
        return recast(
            messages.Standing,
            self.budget,
            self.budget.config,
            max_episodes_per_submission=self.budget.largest_submission,
            seconds_remaining=int(self.seconds_remaining),
            submissions=list(self._publisher.published.values()),
        )

    def _fail(self, code: messages.ErrorCode, phase: str, error: Exception) -> Refusal:
        """End the session. The agent learns no more than the phase: the cause may hold a seed."""
        detail = self._record.note_fault(phase, error)
        self._record.end_session(SessionEnded("evaluation_failed", f"{phase}: {detail}"))
        return Refusal(code, f"the Host failed in {phase}, which ends the Run")


def _limits_for(initial_program: Path, most_bytes: int | None) -> ProgramLimits:
    """The usual ones, or room for twice an initial Program that was captured under larger ones."""
    sizes = [path.stat().st_size for path in initial_program.rglob("*") if path.is_file()]
    usual = ProgramLimits()
    return ProgramLimits(
        max(usual.max_files, 2 * len(sizes)),
        most_bytes or max(usual.max_total_bytes, 2 * sum(sizes)),
        most_bytes or max(usual.max_file_bytes, 2 * max(sizes, default=0)),
    )


def _feedback(charge: Charged, result: EvaluationResult, episodes_remaining: int) -> FeedbackFile:
    return recast(
        FeedbackFile,
        charge,
        result.feedback,
        episode_tasks=result.episode_tasks,
        episodes_used=len(charge.episode_indices),
        episodes_remaining=episodes_remaining,
        indexed_episodes=[
            recast(EpisodeEntry, episode, episode_index=index)
            for index, episode in zip(charge.episode_indices, result.episodes, strict=True)
        ],
        artifacts=[
            recast(
                ArtifactEntry,
                each,
                path=f"artifacts/{each.name}",
                sha256=sha256(each.content).hexdigest(),
            )
            for each in result.feedback.artifacts
        ],
    )


def _parse(line: bytes) -> messages.Request:
    try:
        document = json.loads(line)
        if isinstance(document, dict) and document.get("protocol") != PROTOCOL:
            raise Refusal("protocol_mismatch", f"this Host speaks {PROTOCOL}")
        request: messages.Request = from_json(messages.Request, document)
        return request
    except (ValueError, RecursionError) as error:
        raise Refusal("invalid_request", f"the request is malformed: {error}") from None
