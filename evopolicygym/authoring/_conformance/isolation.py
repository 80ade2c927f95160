"""Whether Environments are independent of each other, and close at any point."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack, suppress

from evopolicygym._records import BenchmarkFixture, EpisodeSpec
from evopolicygym.authoring._conformance.findings import ERRORS, Fault
from evopolicygym.authoring._conformance.playthrough import Playthrough, started
from evopolicygym.authoring._conformance.replay import require_same
from evopolicygym.authoring._conformance.subject import Subject

_STEPS = 32
_SHARED = "environment.shared_state"
_WHERE = "when another Environment is open, so the two share state"


def check_cleanup(subject: Subject, examples: Sequence[Playthrough]) -> None:
    """Close where no other stage is sure to: before reset, right after it, and after one step."""
    if not examples:
        subject.findings.skip("Closing early", "no Episode could be played")
        return
    if not subject.budget.affords("Closing early", environments=3):
        return
    example = examples[0]
    _close_unused(subject, example.episode)
    with suppress(Fault):  # another stage's to report
        for count in (0, 1):
            with started(subject, example.episode) as play:
                for action in example.actions[:count]:
                    play.step(action)


def check_isolation(subject: Subject, examples: Sequence[Playthrough]) -> None:
    """Play two known Episodes side by side; each must go as it did alone."""
    if not examples or subject.findings.has("environment.nondeterministic", "environment.reused"):
        subject.findings.skip("Shared state", "no Episode could be replayed")
        return
    if not subject.budget.affords("Shared state", environments=2):
        return
    longest = sorted(examples, key=lambda play: -min(len(play.transitions), _STEPS))
    references = (longest * 2)[:2]
    opened: list[Playthrough] = []
    try:
        with ExitStack() as stack:
            for reference in references:
                opened.append(stack.enter_context(started(subject, reference.episode)))
            for index in range(_STEPS):
                for reference, play in zip(references, opened, strict=True):
                    if index < len(reference.transitions):
                        play.require_accepted(reference.transitions[index].action)
                    require_same(reference, play, _SHARED, _WHERE)
                if not subject.budget.affords("Shared state"):
                    break
    except Fault as fault:
        if fault.code != _SHARED:
            fault.code, fault.message = _SHARED, f"{fault.message}, {_WHERE}"
        if len(opened) < len(references) and fault.cause is not None:
            # Some emulators allow one instance a process, and refuse rather than mix two up.
            subject.findings.doubt(fault, "an evaluation opens one at a time in each process")
        else:
            subject.findings.add(fault)


def _close_unused(subject: Subject, episode: EpisodeSpec) -> None:
    try:
        environment = subject.benchmark.make_environment(episode)
    except ERRORS:  # another stage's to report
        return
    try:
        environment.close()
    except ERRORS as error:
        fault = Fault.raised("environment.close", "close(), before reset(),", error)
        fault.step, fault.fixture = 0, BenchmarkFixture(episode, ())
        subject.findings.add(fault)
