"""Whether an Environment's `render()` works, and leaves its Episode as it was."""

from __future__ import annotations

from collections.abc import Sequence

from evopolicygym.authoring._conformance.findings import Fault
from evopolicygym.authoring._conformance.playthrough import Playthrough, started
from evopolicygym.authoring._conformance.replay import require_same
from evopolicygym.authoring._conformance.subject import Subject

_STEPS = 8
_CODE = "environment.drawing"


def check_drawing(subject: Subject, examples: Sequence[Playthrough]) -> None:
    """A hand-written Benchmark's `render` may mean anything, and a wrapped simulator has a twin."""
    if not (examples and subject.contract) or subject.findings.issues:
        return
    reference = max(examples, key=lambda play: min(len(play.transitions), _STEPS))
    kind = type(reference.authors_environment)
    render = getattr(kind, "render", None)
    if render is None or getattr(render, "__module__", "").startswith("evopolicygym."):
        return
    if not subject.budget.affords("Drawing", environments=1):
        return
    try:
        with started(subject, reference.episode) as play:
            for action in reference.actions[:_STEPS]:
                if problem := play.draw():
                    subject.findings.skip("Drawing", f"render() failed with {problem}")
                    return
                play.require_accepted(action)
                require_same(
                    reference, play, _CODE, "when render() is called, which must change nothing"
                )
    except Fault as fault:
        if fault.code != _CODE:
            fault.code, fault.message = _CODE, f"{fault.message}, after a call of render()"
        subject.findings.add(fault)
