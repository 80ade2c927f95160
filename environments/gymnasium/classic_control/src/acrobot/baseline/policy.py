"""Pump the swing: turn the joint against the upper link's motion."""

from acrobot_types import Action, Observation, typed

from evopolicygym.policy import Policy, PolicyContext


class Pump:
    def act(self, observation: Observation) -> Action:
        return 0 if observation.theta_1_angular_velocity > 0 else 2


def make_policy(context: PolicyContext) -> Policy:
    return typed(Pump())
