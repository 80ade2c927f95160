"""Swing every joint in one rhythm, without looking."""

from math import sin

from half_cheetah_types import Action, Observation, typed

from evopolicygym.policy import Policy, PolicyContext

PACE, PHASES = 1.2, (3, 5, 3, 5, 5, 4)


class Gallop:
    steps = 0

    def act(self, observation: Observation) -> Action:
        self.steps += 1
        return [0.5 * sin(PACE * self.steps + phase) for phase in PHASES]


def make_policy(context: PolicyContext) -> Policy:
    return typed(Gallop())
