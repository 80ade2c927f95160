"""Whether illegal actions are refused with InvalidAction, and not clipped or crashed on."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from codegen.runtime import show
from evopolicygym._records import BenchmarkFixture, EpisodeSpec, Step
from evopolicygym.authoring._conformance.findings import Fault
from evopolicygym.authoring._conformance.playthrough import Playthrough, started
from evopolicygym.authoring._conformance.replay import replay, require_refusal
from evopolicygym.authoring._conformance.subject import Subject
from evopolicygym.authoring.sampling import Sampler, SamplingError
from evopolicygym.policy import PolicyValue

_NONSENSE: tuple[PolicyValue, ...] = (b"\xffnonsense", [b"\xff"], {"nonsense": b"\xff"})
_FAR = 2**62
_MOST_LEGAL_ACTIONS = 6


def check_illegal_actions(subject: Subject, examples: Sequence[Playthrough]) -> None:
    if not examples:
        subject.findings.skip("Illegal actions", "no Episode could be played")
        return
    episode, legal = examples[0].episode, _distinct(examples)
    probes = _probes(subject, legal)
    while probes:
        if not subject.budget.affords("Illegal actions", environments=2):
            return
        # Refusals are cheap, so one Environment takes them all. What it does after one proves
        # nothing, so a suspect is tried again as the first action of a new one.
        with suppress(Fault), started(subject, episode, probing=True) as play:
            while probes:
                require_refusal(play, probes[0])
                probes.pop(0)
        if probes:
            _try_alone(subject, episode, probes.pop(0), legal)
        if subject.findings.has("action.accepted") and subject.findings.has("action.crash"):
            return


def _distinct(examples: Sequence[Playthrough]) -> list[PolicyValue]:
    actions: list[PolicyValue] = []
    for play in examples:
        for action in play.actions:
            if len(actions) < _MOST_LEGAL_ACTIONS and action not in actions:
                actions.append(action)
    return actions


def _probes(subject: Subject, legal: list[PolicyValue]) -> list[PolicyValue]:
    space = subject.action_space
    if space is not None:
        probes = [probe for probe in _NONSENSE if not space.is_valid(probe)]
        with suppress(SamplingError):  # exploration has reported that
            probes = Sampler(space, subject.seed).near_misses() + probes
        return probes
    far: list[PolicyValue] = []
    if legal and type(legal[0]) in (int, float):
        far = [_FAR, -_FAR] if type(legal[0]) is int else [float(_FAR), -float(_FAR)]
    return [*far, *_NONSENSE]


def _try_alone(
    subject: Subject, episode: EpisodeSpec, probe: PolicyValue, legal: list[PolicyValue]
) -> None:
    try:
        replay(subject, BenchmarkFixture(episode, [probe], ending="invalid_action"))
    except Fault as fault:
        if fault.code == "action.accepted" and subject.action_space is None:
            if subject.findings.has(fault.code):
                return
            # Prose does not say that the probe is illegal, so only its effect can convict.
            twins = _replacements(subject, episode, probe, legal)
            if not twins:
                return
            fault.message += f", and took it for {show(twins[0])}"
        subject.findings.add(fault)


def _replacements(
    subject: Subject, episode: EpisodeSpec, probe: PolicyValue, legal: list[PolicyValue]
) -> list[PolicyValue]:
    """The legal actions whose very Step the probe gets, in a state where actions matter."""

    def answer(action: PolicyValue) -> Step | None:
        with suppress(Fault), started(subject, episode) as play:
            play.require_accepted(action)
            return play.transitions[0].step
        return None

    if not subject.budget.affords("Illegal actions", environments=1 + len(legal)):
        return []
    step = answer(probe)
    if step is None or step.done:  # ending the Episode may be the documented price of nonsense
        return []
    answers = [(action, other) for action in legal if (other := answer(action)) is not None]
    twins = [action for action, other in answers if other == step]
    return twins if len(twins) < len(answers) else []
