"""Show the agent its Feedback, and keep bulk Artifacts within their room."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable

from evopolicygym._records.recasting import recast
from evopolicygym._records.run_files import (
    FeedbackFile,
    LatestFile,
    RetentionFile,
)
from evopolicygym._records.session import SubmissionEntry
from evopolicygym.run._record import Record
from evopolicygym.run._workspace import Workspace

_COPIES = 2  # the record's and the workspace's


class Publisher:
    """The workspace's Feedback is only ever a copy of the record's, so it can be made anew."""

    def __init__(self, record: Record, workspace: Workspace, limit_bytes: int) -> None:
        self.published: dict[str, SubmissionEntry] = {}
        self._record = record
        self._workspace = workspace
        self._limit_bytes = limit_bytes
        self._retained: deque[tuple[str, int]] = deque()
        self._retained_bytes = 0
        self._evicted_through: str | None = None

    def restore(self, submissions: Iterable[FeedbackFile]) -> None:
        """Show what earlier Hosts published."""
        self._workspace.make_folder("feedback/submissions")
        for submission in submissions:
            self._add(submission)
        self._put_indexes()

    def show(self, feedback: FeedbackFile) -> SubmissionEntry:
        """Show a submission that the record has just got."""
        self._add(feedback)
        self._put_indexes()
        return self.published[feedback.submission_id]

    def _add(self, submission: FeedbackFile) -> None:
        name = submission.submission_id
        path = f"feedback/submissions/{name}/feedback.json"
        self.published[name] = recast(SubmissionEntry, submission, feedback=path)
        size = _COPIES * sum(each.size for each in submission.artifacts if each.retention == "bulk")
        self._retained_bytes += size
        while self._retained and self._retained_bytes > self._limit_bytes:
            self._evict_oldest()
        if size:  # only now, for the newest is never evicted
            self._retained.append((name, size))
        self._workspace.put_feedback(name)

    def _evict_oldest(self) -> None:
        name, size = self._retained.popleft()
        self._record.evict(name)
        self._workspace.put_feedback(name)
        self._retained_bytes -= size
        self._evicted_through = name

    def _put_indexes(self) -> None:
        retention = RetentionFile(self._limit_bytes, self._retained_bytes, self._evicted_through)
        self._workspace.put_file("feedback/retention.json", retention)
        if last := next(reversed(self.published.values()), None):
            path = last.feedback.removeprefix("feedback/")
            latest = recast(LatestFile, last, feedback=path)
            self._workspace.put_file("feedback/latest.json", latest)
