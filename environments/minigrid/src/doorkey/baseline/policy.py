"""Wander, and take the key or open the door on bumping into it."""

from random import choice

from doorkey_types import Action, Observation, typed

from evopolicygym.policy import Policy, PolicyContext

WALL, DOOR, KEY = 2, 4, 5


class Wander:
    def act(self, observation: Observation) -> Action:
        image = observation.image.to_numpy()
        ahead, _, is_shut = image[3, 5]
        if ahead == KEY:
            return 3
        if ahead == DOOR and is_shut and image[3, 6, 0] == KEY:
            return 5
        return choice((0, 1)) if ahead == WALL else choice((0, 1, 2, 2, 2, 2))


def make_policy(context: PolicyContext) -> Policy:
    return typed(Wander())
