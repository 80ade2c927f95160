"""Pump in energy until the pendulum can reach the top, then catch it there."""

from pendulum_types import Action, Observation, typed

from evopolicygym.policy import Policy, PolicyContext


class SwingAndCatch:
    def act(self, observation: Observation) -> Action:
        velocity = observation.theta_angular_velocity
        if observation.cos_theta > 0.9:
            torque = -10 * observation.sin_theta - 2 * velocity
        else:
            missing_energy = 15 * (1 - observation.cos_theta) - velocity**2 / 2
            torque = missing_energy * velocity
        return max(-2.0, min(2.0, torque))


def make_policy(context: PolicyContext) -> Policy:
    return typed(SwingAndCatch())
