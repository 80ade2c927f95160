"""Planned Episodes played with drawn actions, to reach what no fixture does."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from itertools import cycle
from random import Random

from evopolicygym._generated.conformance import BenchmarkFixture
from evopolicygym._generated.episode import EpisodeSpec
from evopolicygym.authoring.conformance.findings import Fault
from evopolicygym.authoring.conformance.playthrough import Playthrough, started
from evopolicygym.authoring.conformance.replay import confirm, shrink
from evopolicygym.authoring.conformance.subject import Subject
from evopolicygym.authoring.sampling import Sampler, SamplingError
from evopolicygym.benchmark import InvalidAction
from evopolicygym.policy import PolicyValue

_ENOUGH_STEPS = 2_000
_LONGEST_EPISODE = 10_000
_TRIES_FOR_A_LEGAL_ACTION = 300
# Holding an action reaches the walls and extremes that a random walk seldom does.
_CHANCES_TO_REPEAT = (0.0, 1.0, 0.9, 0.5)
# With actions borrowed from fixtures, the replay that is compared stays about as long as they are.
_COMPARED_STEPS_FOR_PROSE = 32


class _Actions:
    """Draws from the action space and from the fixtures, which are all that prose offers."""

    def __init__(self, subject: Subject, examples: Sequence[Playthrough]) -> None:
        self.random = Random(subject.seed)
        self._known = [action for play in examples for action in play.actions]
        self._sampler = subject.action_space and Sampler(subject.action_space, subject.seed)
        if self._sampler:
            try:
                self._sampler.sample()
            except SamplingError as error:
                subject.findings.skip("Sampled actions", str(error))
                self._sampler = None
        self.tries = _TRIES_FOR_A_LEGAL_ACTION if self._sampler else min(8 * len(self._known), 32)

    def draw(self) -> PolicyValue:
        if self._sampler and not (self._known and self.random.random() < 0.2):
            with suppress(SamplingError):
                return self._sampler.sample()
        return self.random.choice(self._known or [None])


def explore(
    subject: Subject, plan: Sequence[EpisodeSpec], examples: Sequence[Playthrough]
) -> list[Playthrough]:
    """Play the plan from its start while steps and time last, and give the sound playthroughs."""
    actions, findings = _Actions(subject, examples), subject.findings
    played: list[Playthrough] = []
    for episode, repeat in zip(plan, cycle(_CHANCES_TO_REPEAT)):
        if len(played) >= 2 and sum(len(play.transitions) for play in played) >= _ENOUGH_STEPS:
            break
        if not subject.budget.allows(environments=2):
            if not played:
                findings.skip("Episodes beyond the fixtures", subject.budget.excuse)
            break
        try:
            play = _play(subject, episode, actions, repeat)
        except Fault as fault:
            findings.add(fault if findings.has(fault.code) else shrink(subject, fault))
            break
        played.append(play)
        in_full = subject.action_space is not None and subject.budget.allows()
        compared = play.actions if in_full else play.actions[:_COMPARED_STEPS_FOR_PROSE]
        try:
            confirm(play, BenchmarkFixture(episode, compared))
        except Fault as fault:
            findings.add(fault)
            break
    horizon = subject.spec.max_episode_steps
    longest = max((len(play.transitions) for play in [*examples, *played]), default=0)
    if subject.contract is None and longest < horizon:
        findings.skip("The horizon", f"the longest Episode took {longest} of {horizon} steps")
    return played


def _play(subject: Subject, episode: EpisodeSpec, actions: _Actions, repeat: float) -> Playthrough:
    """Play until the end, the budget's end, or a state where no drawn action is legal."""
    refusals, accepted = 0, list[PolicyValue]()
    try:
        with started(subject, episode) as play:
            tries = actions.tries
            while tries and not play.done and len(accepted) < _LONGEST_EPISODE:
                # The rest of the stage's time is for the replay.
                if not subject.budget.allows(seconds=subject.budget.seconds * 0.1):
                    break
                holds = accepted and tries == actions.tries and actions.random.random() < repeat
                accepted.append(accepted[-1] if holds else actions.draw())
                try:
                    play.step(accepted[-1])
                    tries = actions.tries
                except InvalidAction:
                    accepted.pop()
                    refusals, tries = refusals + 1, tries - 1
    except Fault:
        if not refusals:
            raise
    else:
        if not refusals:
            return play
    # An evaluation ends at the first refusal, so what an Environment does after one proves
    # nothing. Only a run without any counts.
    with started(subject, episode) as play, suppress(InvalidAction):
        for action in accepted:
            if not play.done:
                play.step(action)
    return play
