"""Wander, open every box and door, and carry things about for a while."""

from random import choice, random

from obstructed_maze_types import Action, Observation, typed

from evopolicygym.policy import Policy, PolicyContext

EMPTY, DOOR, KEY, BALL, BOX, BLUE, LOCKED = 1, 4, 5, 6, 7, 2, 2


class Wander:
    def act(self, observation: Observation) -> Action:
        image = observation.image.to_numpy()
        (ahead, colour, is_shut), (held, held_colour, _) = image[3, 5], image[3, 6]
        wants_it = (ahead, colour) == (BALL, BLUE) or (ahead in (KEY, BALL) and random() < 0.5)
        if wants_it and held == EMPTY:
            return 3
        fits = held == KEY and held_colour == colour
        if ahead == BOX or (ahead == DOOR and is_shut and (is_shut != LOCKED or fits)):
            return 5
        if ahead == EMPTY and held != EMPTY and random() < (0.05 if held == KEY else 0.5):
            return 4
        return choice((0, 1, 2, 2, 2)) if ahead in (EMPTY, DOOR) else choice((0, 1))


def make_policy(context: PolicyContext) -> Policy:
    return typed(Wander())
