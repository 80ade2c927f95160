"""Write the record of a Run, so that a Host may be killed between any two system calls.

A submission takes two steps, each of which happens entirely or not at all:

    charged     its Program is in pending/ID, and then the ledger gets a line
    published   its Feedback is there too, and then the folder moves to submissions/ID

A folder in pending/ without a line cost nothing and is dropped. One with a line is evaluated again,
free of charge. One Host at a time holds the lock on the record.
"""

from __future__ import annotations

import fcntl
import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from time import monotonic, sleep

from codegen.files import replacing, sync, sync_tree
from evopolicygym._base.file_tree import File, write_files
from evopolicygym._records import Artifact
from evopolicygym._records import run_files as files
from evopolicygym._sandbox.removal import remove_tree
from evopolicygym.errors import RunSetupError
from evopolicygym.program import Program
from evopolicygym.run._events import Events, RunObserver
from evopolicygym.run._files import Log, as_text, load, save
from evopolicygym.run._layout import Layout
from evopolicygym.run._programs import ProgramShelf
from evopolicygym.run._stored import StoredSubmission, read_ledger, read_program, read_submission
from evopolicygym.skills import AgentSkill

# A killed Host's supervisor keeps the lock for as long as it takes to end the agent.
_LOCK_PATIENCE_SECONDS = 3.0


def create_record(
    root: Path, start: files.RunStart, program: Program, skills: Iterable[AgentSkill]
) -> None:
    """Make the folder, whole or not at all. Only its owner may enter it: it holds the seed."""
    with replacing(root) as draft:
        draft.mkdir(mode=0o700)
        staged = Layout(draft)
        for folder in (staged.skills, staged.submissions, staged.invocation.parent):
            folder.mkdir(parents=True)
        for log in (staged.ledger, staged.events, staged.stdout, staged.stderr):
            log.touch()
        staged.start.write_bytes(as_text(start))
        program.write_to(staged.initial_program)
        for skill in skills:
            skill.write_to(staged.skills / skill.name)
        create_workspace(staged, program)


def create_workspace(layout: Layout, program: Program) -> None:
    (layout.workspace / "analysis").mkdir(parents=True)
    program.write_to(layout.workspace / "program")


@contextmanager
def open_record(layout: Layout, observer: RunObserver | None) -> Iterator[Record]:
    """Take the lock, and clear away what an earlier Host left half done."""
    with ExitStack() as stack:
        # Nothing is written to it, but NFS locks only a file that is open for writing.
        lock = stack.enter_context(layout.start.open("r+b")).fileno()
        _take(lock, layout)
        stack.callback(fcntl.flock, lock, fcntl.LOCK_UN)  # closing is not enough after a fork
        remove_tree(str(layout.control))
        layout.staging.mkdir(parents=True)
        stack.callback(remove_tree, str(layout.control))
        ledger = stack.enter_context(closing(Log(layout.ledger)))
        events = Events(stack.enter_context(closing(Log(layout.events))), observer)
        yield Record(layout, lock, ledger, events)


def _take(lock: int, layout: Layout) -> None:
    deadline = monotonic() + _LOCK_PATIENCE_SECONDS
    while True:
        try:
            return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if monotonic() > deadline:
                raise RunSetupError(f"another Host is running {layout.root}") from None
            sleep(0.02)


class Record:
    def __init__(self, layout: Layout, lock: int, ledger: Log, events: Events) -> None:
        self.layout = layout
        self.lock = lock
        self.events = events
        self.start = load(layout.start, files.RunStart)
        self.charges, self.ending = read_ledger(layout)
        self._ledger = ledger
        self._programs = ProgramShelf(layout)

    @property
    def needs_agent(self) -> bool:
        """Whether the session is open, or only a fault or a false start has closed it."""
        ending = self.ending
        if isinstance(ending, files.SessionEnded):
            return ending.false_start or ending.reason == "evaluation_failed"
        return ending is None

    def reopen(self) -> None:
        """Take back the end that a fault gave the Run. Later lines of the ledger overrule its own."""
        if self.needs_agent:
            self.ending = None
        self.layout.summary.unlink(missing_ok=True)
        sync(self.layout.root)

    def charge(self, charge: files.Charged, program: Program) -> None:
        folder = self.layout.pending / charge.submission_id
        remove_tree(str(self.layout.pending))
        self._programs.write(program, folder / "program")
        sync_tree(self.layout.pending)
        sync(self.layout.root)
        self._ledger.append(charge, durably=True)
        self.charges.append(charge)

    def unpublished(self) -> tuple[files.Charged, Program] | None:
        """The submission that was paid for and has no Feedback, if there is one."""
        if not self.charges or (self.layout.submissions / self.charges[-1].submission_id).exists():
            return None
        charge = self.charges[-1]
        folder = self.layout.pending / charge.submission_id / "program"
        return charge, read_program(folder, charge.program_digest)

    def publish(
        self,
        feedback: files.FeedbackFile,
        artifacts: Sequence[Artifact],
        scores: Sequence[float],
    ) -> None:
        name = feedback.submission_id
        folder = self.layout.pending / name
        availability = files.AvailabilityFile(name, [each.name for each in artifacts], [])
        remove_tree(str(folder / "artifacts"))
        (folder / "artifacts").mkdir()
        write_files({each.name: File(each.content) for each in artifacts}, folder / "artifacts")
        (folder / "feedback.json").write_bytes(as_text(feedback))
        (folder / "availability.json").write_bytes(as_text(availability))
        if scores:
            (folder / "scores.json").write_bytes(as_text(files.ScoresFile(scores)))
        sync_tree(folder)
        folder.rename(self.layout.submissions / name)
        sync(self.layout.submissions)
        self._programs.add(self.layout.submissions / name / "program")
        self.layout.pending.rmdir()

    def submission(self, submission_id: str) -> StoredSubmission:
        return read_submission(self.layout.submissions / submission_id)

    def evict(self, submission_id: str) -> None:
        """Remove a submission's bulk Artifacts. Doing it twice does no harm."""
        stored = self.submission(submission_id)
        bulk = [each.name for each in stored.artifacts if each.retention == "bulk"]
        kept = [each.name for each in stored.artifacts if each.retention != "bulk"]
        if not stored.evicted:  # first, so that nothing is ever promised and missing
            availability = files.AvailabilityFile(submission_id, kept, bulk)
            save(stored.path / "availability.json", availability)
        for name in bulk:
            (stored.path / "artifacts" / name).unlink(missing_ok=True)

    def end_session(self, ending: files.FinishAccepted | files.SessionEnded) -> None:
        self._ledger.append(ending, durably=True)
        self.ending = ending

    def note_fault(self, phase: str, error: BaseException) -> str:
        """Keep a fault's whole traceback, which may be private, and describe it for the Host."""
        with self.layout.faults.open("a", encoding="utf-8", errors="backslashreplace") as log:
            log.write(f"In {phase}:\n{''.join(traceback.format_exception(error))}\n")
        self.events.emit("fault", phase=phase, message=str(error))
        cause = error.__cause__
        return f"{error} ({type(cause).__name__}: {cause})" if cause else f"{error}"
