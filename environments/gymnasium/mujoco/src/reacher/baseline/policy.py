"""Turn each joint the way that brings the fingertip nearer, and damp it."""

from reacher_types import Action, Observation, typed

from evopolicygym.policy import Policy, PolicyContext


class Reach:
    def act(self, observation: Observation) -> Action:
        seen = observation
        gap_x, gap_y = seen.fingertip_target_x, seen.fingertip_target_y
        x, y = seen.target_x + gap_x, seen.target_y + gap_y
        forearm_x, forearm_y = x - 0.1 * seen.joint0_cos, y - 0.1 * seen.joint0_sin
        torques = (
            15 * (y * gap_x - x * gap_y) - 0.02 * seen.joint0_angular_velocity,
            15 * (forearm_y * gap_x - forearm_x * gap_y) - 0.02 * seen.joint1_angular_velocity,
        )
        return [max(-1.0, min(1.0, torque)) for torque in torques]


def make_policy(context: PolicyContext) -> Policy:
    return typed(Reach())
