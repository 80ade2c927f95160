"""Steer for the middle of the grey road ahead, at a low speed."""

from car_racing_types import Action, Controls, Observation, typed

from evopolicygym.policy import Policy, PolicyContext


class FollowRoad:
    def __init__(self, is_continuous: bool) -> None:
        self.is_continuous = is_continuous

    def act(self, observation: Observation) -> Action:
        picture = observation.to_numpy().astype(int)
        _, road = (picture[54:62, :, 1] - picture[54:62, :, 0] < 20).nonzero()
        offset = float(road.mean()) - 47.5 if road.size else 0.0
        is_slow = picture[84:94, 13, 0].sum() < 600  # the white gauge
        if self.is_continuous:
            return Controls(max(-1.0, min(1.0, offset / 16)), 0.3 if is_slow else 0.0, 0.0)
        return 1 if offset > 3 else 2 if offset < -3 else 3 if is_slow else 0


def make_policy(context: PolicyContext) -> Policy:
    return typed(FollowRoad(context.environment_parameters["continuous"] is True))
