"""Wander, take the key, open doors, and swap the key for the ball."""

from random import choice

from keycorridor_types import Action, Observation, typed

from evopolicygym.policy import Policy, PolicyContext

EMPTY, DOOR, KEY, BALL, LOCKED = 1, 4, 5, 6, 2


class Wander:
    has_unlocked = False

    def act(self, observation: Observation) -> Action:
        image = observation.image.to_numpy()
        (ahead, _, state), has_key = image[3, 5], image[3, 6, 0] == KEY
        if (ahead == BALL and not has_key) or (ahead == KEY and not self.has_unlocked):
            return 3
        if ahead == DOOR and state and (state != LOCKED or has_key):
            self.has_unlocked |= state == LOCKED
            return 5
        if has_key and self.has_unlocked and ahead == EMPTY:
            return 4
        return choice((0, 1, 2, 2, 2)) if ahead in (EMPTY, DOOR) else choice((0, 1))


def make_policy(context: PolicyContext) -> Policy:
    return typed(Wander())
