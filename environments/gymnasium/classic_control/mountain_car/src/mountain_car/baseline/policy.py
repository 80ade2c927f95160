"""Accelerate the way that the car is already going."""

from mountain_car_types import Action, Observation, typed

from evopolicygym.policy import Policy, PolicyContext


class Rock:
    def act(self, observation: Observation) -> Action:
        return 2 if observation.velocity > 0 else 0


def make_policy(context: PolicyContext) -> Policy:
    return typed(Rock())
