"""Head for boxes, keys, their doors and the blue ball. It never moves a ball out of the way."""

from random import choice, random

from obstructed_maze_types import Action, Observation, typed

from evopolicygym.policy import Policy, PolicyContext

EMPTY, WALL, DOOR, KEY, BALL, BOX, BLUE, LOCKED = 1, 2, 4, 5, 6, 7, 2, 2


class Seek:
    has_unlocked = False

    def act(self, observation: Observation) -> Action:
        kind, colour, state = observation.image.to_numpy().transpose(2, 0, 1)
        if kind[3, 6] == KEY and self.has_unlocked and (kind[2:5, 5:] != WALL).all():
            return 4 if kind[3, 5] == EMPTY else 1  # clear of walls, so as not to block the door
        wanted = (kind == BOX) | (kind == BALL) & (colour == BLUE) | (kind == DOOR) & (state == 1)
        if not self.has_unlocked:
            wanted |= (state == LOCKED) if kind[3, 6] == KEY else (kind == KEY)
        if wanted[3, 5] and random() < 0.9:
            self.has_unlocked |= state[3, 5] == LOCKED and colour[3, 5] == colour[3, 6]
            return 3 if kind[3, 5] in (KEY, BALL) else 5
        is_free = kind[3, 5] in (EMPTY, DOOR) and not state[3, 5]
        for x, y in zip(*wanted.nonzero(), strict=True):
            if random() < 0.8:
                return 2 if y < 6 and is_free else 0 if x < 3 else 1
        return choice((0, 1, 2, 2, 2)) if is_free else choice((0, 1))


def make_policy(context: PolicyContext) -> Policy:
    return typed(Seek())
