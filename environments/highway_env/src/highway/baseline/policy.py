"""Drive straight for the parking space. On any other road, keep going."""

from cmath import phase

from highway_types import Action, Observation, Parking, typed

from evopolicygym.policy import Policy, PolicyContext


class Drive:
    def __init__(self, idle: Action) -> None:
        self.idle = idle

    def act(self, observation: Observation) -> Action:
        if not isinstance(observation, Parking):
            return self.idle
        x, y, vx, vy, cos, sin = observation.achieved_goal.to_numpy().tolist()
        goal_x, goal_y = observation.desired_goal.to_numpy()[:2].tolist()
        way = complex(goal_x - x, goal_y - y) / complex(cos, sin)  # as the car sees it
        controls = (min(1.0, 15 * abs(way)) - (vx * cos + vy * sin), 2 * phase(way))
        return [max(-1.0, min(1.0, control)) for control in controls]


def make_policy(context: PolicyContext) -> Policy:
    only_steers = context.environment_parameters["profile"] in ("racetrack", "lane-keeping")
    return typed(Drive([0.0] if only_steers else 1))
