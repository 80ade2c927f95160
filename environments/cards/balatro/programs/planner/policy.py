"""Discard towards flushes, and shop for whatever raises their expected score the most."""

from balatro_types import Action, CashOut, Observation, SelectBlind, typed
from playing import Turn
from shopping import Shopper

from evopolicygym.policy import Policy, PolicyContext


class Planner:
    def act(self, observation: Observation) -> Action:
        shopper = Shopper(observation)
        if action := shopper.tidy():
            return action
        match observation.phase:
            case "selecting_hand":
                return Turn(observation).choose()
            case "shop":
                return shopper.shop()
            case "pack_opening":
                return shopper.pick()
            case "round_eval":
                return CashOut()
            case _:
                return SelectBlind()


def make_policy(context: PolicyContext) -> Policy:
    return typed(Planner())
