"""Push the cart towards the side that the pole leans to."""

from cartpole_types import Action, Observation, typed

from evopolicygym.policy import Policy, PolicyContext

LOOK_AHEAD_SECONDS = 0.02


class FollowThePole:
    def act(self, observation: Observation) -> Action:
        angle = observation.pole_angle + LOOK_AHEAD_SECONDS * observation.pole_angular_velocity
        return 1 if angle > 0 else 0


def make_policy(context: PolicyContext) -> Policy:
    return typed(FollowThePole())
