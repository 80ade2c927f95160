"""Stand still and damp the hips, which keeps the reward for staying healthy."""

from ant_types import Action, Observation, typed

from evopolicygym.policy import Policy, PolicyContext


class Stand:
    def act(self, observation: Observation) -> Action:
        speeds = (
            observation.back_right_hip_angular_velocity,
            observation.front_left_hip_angular_velocity,
            observation.front_right_hip_angular_velocity,
            observation.back_left_hip_angular_velocity,
        )
        return [torque for speed in speeds for torque in (max(-1.0, min(1.0, -0.01 * speed)), 0.0)]


def make_policy(context: PolicyContext) -> Policy:
    return typed(Stand())
