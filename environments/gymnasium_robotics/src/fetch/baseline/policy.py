"""Go above the block and come down. Then grip it and carry it, or else shove it."""

from fetch_types import Action, Observation, typed
from numpy.linalg import norm

from evopolicygym.policy import Policy, PolicyContext


class Fetch:
    def __init__(self, can_grip: bool) -> None:
        self.can_grip = can_grip

    def act(self, observation: Observation) -> Action:
        state, block = observation.observation.to_numpy(), observation.achieved_goal.to_numpy()
        hand, way = state[:3], observation.desired_goal.to_numpy() - block
        start = block if self.can_grip else block - 0.06 * way / max(norm(way), 1e-6)
        is_there = norm(hand - start) < (0.02 if self.can_grip else 0.03) or (hand == block).all()
        lift = [0, 0, 0.07 if norm((hand - start)[:2]) > 0.025 else 0]
        has_it = is_there and not (self.can_grip and state[9] > 0.03)
        move = 5 * way if has_it else 15 * (start + lift - hand)
        return [*(move / max(1, abs(move).max())).tolist(), -1.0 if is_there else 1.0]


def make_policy(context: PolicyContext) -> Policy:
    return typed(Fetch(context.environment_parameters["profile"] == "fetch-pick-and-place"))
