"""Wander, and head for the goal once it is in sight."""

from random import choice

from four_rooms_types import Action, Observation, typed

from evopolicygym.policy import Policy, PolicyContext

WALL, GOAL = 2, 8


class Wander:
    def act(self, observation: Observation) -> Action:
        objects = observation.image.to_numpy()[:, :, 0]
        if objects[3, 5] == WALL:
            return choice((0, 1))
        for x, y in zip(*(objects == GOAL).nonzero(), strict=True):
            return 2 if y < 6 else 0 if x < 3 else 1
        return choice((0, 1, 2, 2, 2, 2, 2, 2))


def make_policy(context: PolicyContext) -> Policy:
    return typed(Wander())
