"""Discard towards flushes, and shop for whatever raises their expected score the most."""

from balatro_types import (
    Action,
    CashOut,
    DisableCards,
    Observation,
    SelectBlind,
    SellJoker,
    typed,
)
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
                return lift_the_boss(observation) or Turn(observation).choose()
            case "shop":
                return shopper.shop()
            case "pack_opening":
                return shopper.pick()
            case "round_eval":
                return CashOut()
            case _:
                return SelectBlind()


def lift_the_boss(observation: Observation) -> SellJoker | None:
    blind = observation.blind
    wants_a_sale = isinstance(blind.debuff, DisableCards) and blind.debuff.until_sale
    if wants_a_sale and not blind.disabled and len(observation.jokers) > 5:
        return SellJoker(min(observation.jokers, key=lambda joker: joker.cost).index)
    return None


def make_policy(context: PolicyContext) -> Policy:
    return typed(Planner())
