"""One game as an Environment: refuse what is illegal, do the rest, and report."""

from collections import Counter
from collections.abc import Sequence
from typing import Final, TypeVar, assert_never

import balatro_types as types
from balatro_types import Action, ActionKind, Observation

from balatro import rounds, shop
from balatro._generated import StepMetrics
from balatro.cards import Card
from balatro.drawing import Move, draw
from balatro.instants import consume
from balatro.legality import refusal
from balatro.state import Game
from balatro.view import observe
from evopolicygym.authoring import InvalidAction, Step

WIN_REWARD: Final = 1000

_T = TypeVar("_T")


class BalatroEnvironment:
    def __init__(self, seed: int) -> None:
        self.game = rounds.new_game(seed)
        self._actions: Counter[ActionKind] = Counter()
        self._move: Move | None = None

    def reset(self) -> Observation:
        self._seen = observe(self.game, steps=0)
        return self._seen

    def step(self, action: Action) -> Step[Observation, StepMetrics]:
        game = self.game
        if reason := refusal(game, action):
            raise InvalidAction(reason)
        before = _run_score(game)
        _apply(game, action)
        if game.phase == "selecting_hand":
            rounds.keep_playable(game)
        self._actions[action.kind] += 1
        is_over = game.phase == "game_over"
        self._move, self._seen = Move(action, self._seen), observe(game, self._actions.total())
        return Step(
            self._seen,
            reward=_run_score(game) - before,
            terminated=is_over,
            metrics=self.metrics(),
            ending_reason=("success" if game.won else "defeat") if is_over else None,
        )

    def metrics(self) -> StepMetrics:
        game = self.game
        return StepMetrics(
            ante=game.ante,
            blinds_cleared=game.blinds_cleared,
            won=game.won,
            best_hand_score=game.best_hand_score,
            money=game.money,
            money_earned=game.money_earned,
            money_spent=game.money_spent,
            actions=dict(self._actions),
        )

    def render(self) -> str:
        return draw(self._seen, self._move)

    def close(self) -> None:
        """A game holds nothing to release."""


def _run_score(game: Game) -> int:
    return game.blinds_cleared + WIN_REWARD * game.won


def _apply(game: Game, action: Action) -> None:
    match action:
        case types.PlayHand():
            rounds.play(game, _chosen(game, action.card_indices))
        case types.Discard():
            rounds.discard(game, _chosen(game, action.card_indices))
        case types.SelectBlind():
            rounds.select_blind(game)
        case types.SkipBlind():
            rounds.skip_blind(game)
        case types.CashOut():
            rounds.cash_out(game)
        case types.NextRound():
            shop.leave_shop(game)
        case types.BuyCard():
            shop.buy_card(game, action.target_index)
        case types.RedeemVoucher():
            shop.redeem_voucher(game, action.target_index)
        case types.OpenBooster():
            shop.open_booster(game, action.target_index)
        case types.RerollShop():
            shop.reroll(game)
        case types.PickPackCard():
            shop.pick_from_pack(game, action.target_index, _chosen(game, action.card_indices))
        case types.SkipPack():
            shop.close_pack(game)
        case types.UseConsumable():
            consumable = game.consumables.pop(action.target_index)
            consume(game, consumable, _chosen(game, action.card_indices))
        case types.SellJoker():
            shop.sell_joker(game, action.target_index)
        case types.SellConsumable():
            shop.sell_consumable(game, action.target_index)
        case types.SwapJokerLeft():
            _move(game.jokers, action.target_index, -1)
        case types.SwapJokerRight():
            _move(game.jokers, action.target_index, +1)
        case types.SwapHandLeft():
            _move(game.hand, action.target_index, -1)
        case types.SwapHandRight():
            _move(game.hand, action.target_index, +1)
        case types.SortHandByRank():
            game.sort_hand("rank")
        case types.SortHandBySuit():
            game.sort_hand("suit")
        case _:
            assert_never(action)


def _chosen(game: Game, indices: Sequence[int]) -> list[Card]:
    return [game.hand[index] for index in indices]


def _move(row: list[_T], index: int, by: int) -> None:
    row.insert(index + by, row.pop(index))
