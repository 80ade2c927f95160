"""Move at random, but as seldom as possible in a way that could end in a hole."""

from random import Random

from frozen_lake_types import PARAMETERS, Action, Observation, typed

from evopolicygym.policy import Policy, PolicyContext

MOVES: dict[Action, tuple[int, int]] = {0: (0, -1), 1: (1, 0), 2: (0, 1), 3: (-1, 0)}


class Wary:
    def __init__(self, context: PolicyContext) -> None:
        self.lake = PARAMETERS.structure(dict(context.environment_parameters))
        self.random = Random(context.policy_seed)

    def act(self, observation: Observation) -> Action:
        def risk(action: Action) -> float:
            turns = (-1, 0, 1) if self.lake.is_slippery else (0,)
            moves = [list(MOVES.values())[(action + turn) % 4] for turn in turns]
            tiles = [[observation.row + down, observation.column + right] for down, right in moves]
            holes = sum(tile in (self.lake.hole_positions or ()) for tile in tiles)
            return holes + self.random.random()

        return min(MOVES, key=risk)


def make_policy(context: PolicyContext) -> Policy:
    return typed(Wary(context))
