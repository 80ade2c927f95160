"""Push the way that the car is already going, at half force to save fuel."""

from mountain_car_continuous_types import Action, Observation, typed

from evopolicygym.policy import Policy, PolicyContext


class RockGently:
    def act(self, observation: Observation) -> Action:
        return 0.5 if observation.velocity > 0 else -0.5


def make_policy(context: PolicyContext) -> Policy:
    return typed(RockGently())
