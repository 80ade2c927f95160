"""Planned Episodes played with drawn actions, to reach what no fixture does."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, cycle
from random import Random

from codegen.runtime import show
from evopolicygym._records import BenchmarkFixture, EpisodeSpec
from evopolicygym.authoring._conformance.findings import Budget, Fault
from evopolicygym.authoring._conformance.planning import Plans
from evopolicygym.authoring._conformance.playthrough import Playthrough, started
from evopolicygym.authoring._conformance.replay import confirm, shrink
from evopolicygym.authoring._conformance.subject import Subject
from evopolicygym.authoring.sampling import Sampler, SamplingError
from evopolicygym.policy import PolicyValue

_ENOUGH_STEPS = 2_000
_LONGEST_EPISODE = 10_000
_STEPS_IN_OTHER_SPLITS = 32
_LONGEST_GUESS = 1024
_TRIES_FOR_A_LEGAL_ACTION = 300
_TRIES_FOR_PROSE = 32
_TRIES_FOR_A_NEW_OPENING = 8
# Holding an action reaches the walls and extremes that a random walk seldom does.
_CHANCES_TO_REPEAT = (0.0, 1.0, 1.0, 0.9, 1.0, 0.5)
# With actions borrowed from fixtures, the replay that is compared stays about as long as they are.
_COMPARED_STEPS_FOR_PROSE = 32


class _Actions:
    """Draws from the action space and from the fixtures. With neither, it guesses."""

    def __init__(self, subject: Subject, examples: Sequence[Playthrough]) -> None:
        self.random = Random(subject.seed)
        self._findings = subject.findings
        self._openings: list[PolicyValue] = []
        self._known = [action for play in examples for action in play.actions]
        self._sampler = subject.action_space and Sampler(subject.action_space, subject.seed)
        self._guesses = _guesses(subject.spec.action_space)
        self.tries = _TRIES_FOR_A_LEGAL_ACTION if self._sampler else _TRIES_FOR_PROSE

    def opening(self) -> PolicyValue:
        """A first action, where possible one that no earlier Episode began with."""
        candidates = [self.draw() for _ in range(_TRIES_FOR_A_NEW_OPENING)]
        action = min(candidates, key=self._openings.count)
        self._openings.append(action)
        return action

    def draw(self) -> PolicyValue:
        if self._sampler and not (self._known and self.random.random() < 0.2):
            try:
                return self._sampler.sample()
            except SamplingError as error:  # failing is slow, so it is not tried again
                self._findings.skip("Sampled actions", str(error))
                self._sampler = None
        return self.random.choice(self._known or self._guesses)


def _guesses(prose: PolicyValue) -> list[PolicyValue]:
    """What a description hints at. A Policy may try anything, and a wrong guess is refused."""
    hints = prose if isinstance(prose, dict) else {}
    for key in ("values", "enum"):
        if isinstance(listed := hints.get(key), list) and listed:
            return listed
    guesses: list[PolicyValue] = [hints[key] for key in ("minimum", "maximum") if key in hints]
    guesses = guesses or [0, 1, 0.0]
    match hints.get("shape"):
        case [int(length)] if length <= _LONGEST_GUESS:
            return [each if isinstance(each, list) else [each] * length for each in guesses]
    return guesses


def explore(subject: Subject, plans: Plans, examples: Sequence[Playthrough]) -> list[Playthrough]:
    """Play the first split's plan, and one Episode of each other split.

    Gives the sound playthroughs of the first split, from the start of its plan.
    """
    actions = _Actions(subject, examples)
    whole = 2 if subject.action_space else 1  # which is what scoring is judged on
    by_split = [
        _explore_split(subject, split, plan[:1], [_STEPS_IN_OTHER_SPLITS], actions)
        if index
        else _explore_split(subject, split, plan, [_LONGEST_EPISODE] * whole, actions)
        for index, (split, plan) in enumerate(plans.items())
    ]
    horizon = subject.spec.max_episode_steps
    longest = max((len(play.transitions) for play in chain(examples, *by_split)), default=0)
    if subject.contract is None and longest < horizon:
        subject.findings.skip(
            "The horizon", f"the longest Episode took {longest} of {horizon} steps"
        )
    return by_split[0] if by_split else []


def _explore_split(
    subject: Subject,
    split: str,
    plan: Sequence[EpisodeSpec],
    needed: Sequence[int],
    actions: _Actions,
) -> list[Playthrough]:
    """`needed` has the steps that a verdict needs of each first Episode. The rest is a bonus."""
    findings = subject.findings
    played: list[Playthrough] = []
    for episode, repeat, steps in zip(plan, cycle(_CHANCES_TO_REPEAT), chain(needed, cycle([0]))):
        if len(played) >= 2 and sum(len(play.transitions) for play in played) >= _ENOUGH_STEPS:
            break
        goes_on = partial(_goes_on, subject.budget, split, steps)
        if not goes_on(0):
            break
        try:
            play = _play(subject, episode, actions, repeat, goes_on)
        except Fault as fault:
            findings.add(
                fault
                if findings.has(fault.code) or fault.code == "action.mask"
                else shrink(subject, fault)
            )
            break
        played.append(play)
        in_full = subject.action_space is not None and subject.budget.has_spare()
        compared = play.actions if in_full else play.actions[:_COMPARED_STEPS_FOR_PROSE]
        try:
            confirm(play, BenchmarkFixture(episode, compared))
        except Fault as fault:
            findings.add(fault)
            break
    return played


def _goes_on(budget: Budget, split: str, needed: int, step: int) -> bool:
    """Whether to take this step of an Episode, of which a verdict needs so many. 0 opens it."""
    environments = 0 if step else 2  # the second is for the replay
    if needed and step <= needed:
        return budget.affords(f"Episodes of the split {split!r}", environments=environments)
    return budget.has_spare(environments=environments, seconds=budget.spare_seconds * 0.1)


def _play(
    subject: Subject,
    episode: EpisodeSpec,
    actions: _Actions,
    repeat: float,
    goes_on: Callable[[int], bool],
) -> Playthrough:
    """Play until the end, the budget's end, or a state where no drawn action is legal."""
    refusals, accepted = 0, list[PolicyValue]()
    try:
        with started(subject, episode) as play:
            tries = actions.tries
            while tries and not play.done and len(accepted) < _LONGEST_EPISODE:
                if not goes_on(len(accepted) + 1):
                    break
                if tries == actions.tries and actions.random.random() < repeat:
                    accepted.append(accepted[-1] if accepted else actions.opening())
                else:
                    accepted.append(actions.draw())
                legal = play.legal_actions()
                if legal and accepted[-1] not in legal:
                    accepted[-1] = actions.random.choice(legal)
                if refusal := play.step(accepted[-1]):
                    if legal:
                        message = (
                            f"the action_mask allows {show(refusal.action)}, but it was refused"
                        )
                        fault = Fault("action.mask", f"{message}: {refusal.reason}".rstrip(": "))
                        raise play.place(fault, refusal.action)
                    accepted.pop()
                    refusals, tries = refusals + 1, tries - 1
                else:
                    tries = actions.tries
    except Fault:
        if not refusals:
            raise
    else:
        if not refusals:
            return play
    # An evaluation ends at the first refusal, so what an Environment does after one proves
    # nothing. Only a run without any counts.
    with started(subject, episode) as play:
        for action in accepted:
            if play.done or play.step(action):
                break
    return play
