"""Swing the shoulder until the fingertip is by the object. It does not push yet."""

from pusher_types import Action, Observation, typed

from evopolicygym.policy import Policy, PolicyContext


class Approach:
    def act(self, observation: Observation) -> Action:
        seen = observation
        sideways, down = seen.object_y - seen.fingertip_y, seen.fingertip_z - seen.object_z
        pan = sideways - 0.3 * seen.shoulder_pan_angular_velocity
        lift = 2 * down - 0.3 * seen.shoulder_lift_angular_velocity
        return [max(-2.0, min(2.0, torque)) for torque in (pan, lift, 0.0, 0.0, 0.0, 0.0, 0.0)]


def make_policy(context: PolicyContext) -> Policy:
    return typed(Approach())
