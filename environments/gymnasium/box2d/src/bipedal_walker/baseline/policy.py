"""Stand with one leg ahead of the other, which never falls and never gets far."""

from bipedal_walker_types import Action, Observation, typed

from evopolicygym.policy import Policy, PolicyContext


class Stand:
    def act(self, observation: Observation) -> Action:
        seen = observation
        wanted = (
            0.6 - seen.left_hip_angle - 0.1 * seen.left_hip_angular_velocity,
            0.7 - seen.left_knee_angle,
            -0.4 - seen.right_hip_angle - 0.1 * seen.right_hip_angular_velocity,
            0.7 - seen.right_knee_angle,
        )
        return [max(-1.0, min(1.0, 3 * gap)) for gap in wanted]


def make_policy(context: PolicyContext) -> Policy:
    return typed(Stand())
