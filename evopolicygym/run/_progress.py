"""Show a Run's events to a person."""

from __future__ import annotations

import sys
from typing import Literal, TextIO

from evopolicygym._base.text import printable
from evopolicygym._records.runs import RunEvent

_LINES = {
    "run_started": "Run started: {benchmark_id}, with a budget of {episode_budget} Episodes",
    "run_resumed": "Run resumed: {submissions} submissions, {episodes_remaining} Episodes left",
    "agent_started": "Agent started: {provider}, {confinement}",
    "request_refused": "Refused ({code}): {message}",
    "submission_published": (
        "{submission_id}: score {score:.6g} on {episodes_used} Episodes, "
        "{policy_failures} failed; {episodes_remaining} left"
    ),
    "finish_accepted": "Agent finished with {submission_ids}",
    "agent_stopped": "Agent {outcome}",
    "candidate_validated": "Validation: {submission_id} scored {score:.6g}",
    "validation_completed": "Validation chose {submission_id}",
    "assessment_completed": "Assessment: {submission_id} scored {score:.6g}",
    "fault": "Fault in {phase}: {message}",
    "run_finished": "Run ended: {terminal_reason}",
}
_COUNTER = "{phase} of {submission_id}: Episode {completed} of {total}"
_CLEAR_LINE = "\r\x1b[K"


class ConsoleProgress:
    """A line for each step of a Run, by default on standard error.

    In the mode `auto`, a terminal also gets a counter of Episodes that is redrawn in place.
    """

    def __init__(
        self, stream: TextIO | None = None, *, mode: Literal["auto", "plain"] = "auto"
    ) -> None:
        if mode not in ("auto", "plain"):
            raise ValueError(f"mode must be 'auto' or 'plain', not {mode!r}")
        self._stream = sys.stderr if stream is None else stream
        self._is_live = mode == "auto" and self._stream.isatty()
        self._began: int | None = None

    def on_event(self, event: RunEvent, /) -> None:
        """Print the line for this event, if it has one."""
        if self._began is None:
            self._began = event.monotonic_ns
        if event.name in _LINES:
            template, end = _LINES[event.name], "\n"
        elif event.name == "episode_completed" and self._is_live:
            template, end = _COUNTER, ""
        else:
            return
        minutes, seconds = divmod((event.monotonic_ns - self._began) // 10**9, 60)
        text = printable(template.format_map(event.fields))
        start = _CLEAR_LINE if self._is_live else ""
        self._stream.write(f"{start}[{minutes:02}:{seconds:02}] {text}{end}")
        self._stream.flush()
