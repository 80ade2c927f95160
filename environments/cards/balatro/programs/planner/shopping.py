"""Between rounds: build for flushes, keep money for interest, and spend it when in danger."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from math import log

from balatro_types import (
    Action,
    ActionKind,
    Alter,
    BuyCard,
    Condition,
    ConsumableCard,
    HandName,
    Income,
    JokerCard,
    LevelUp,
    Modifier,
    NextRound,
    Observation,
    OpenBooster,
    PackType,
    Pay,
    PickPackCard,
    PlayingCard,
    RedeemVoucher,
    RerollShop,
    SellJoker,
    Setting,
    SkipPack,
    SwapJokerRight,
    UseConsumable,
)
from estimate import SUITS, Estimator, Play, Tile, imagined

# A worth is the logarithm of the factor by which something raises our scores.
USUAL_ODDS: dict[Condition, float] = {
    "first_hand": 0.45,
    "last_hand": 0.25,
    "no_discards_left": 0.4,
    "repeated_hand": 0.45,
    "no_faces": 0.25,
}
SETTING_WORTH: dict[Setting, float] = {
    "hands": 0.2,
    "discards": 0.12,
    "hand_size": 0.16,
    "shop_slots": 0.12,
    "discount_percent": 0.006,
}
PACK_WORTH: dict[PackType, float] = {"planet": 0.08, "joker": 0.07, "tarot": 0.04}
LEAST_WORTH_A_DOLLAR = 0.012
SAVINGS = 25


class Shopper:
    def __init__(self, observation: Observation) -> None:
        self._observation = observation
        self._money = observation.resources.money
        self._jokers = observation.jokers
        self._suit = max(SUITS, key=observation.deck.suit_counts.__getitem__)
        self._rounds_left = 24 - observation.progress.rounds_cleared

    def shop(self) -> Action:
        offers = [offer for offer in self._offers() if offer[0] > 0]
        if offers:
            return max(offers, key=lambda offer: offer[0])[1]
        cost = self._observation.resources.reroll_cost
        if not cost or self._money - cost >= max(self._reserve, 6):
            return RerollShop()
        return NextRound()

    def pick(self) -> Action:
        options: list[tuple[float, Action]] = [(0, SkipPack())]
        for card in self._observation.pack.cards:
            take = PickPackCard(card.index, [])
            if isinstance(card, JokerCard):
                worth, sale = self._joker_worth(card)
                options.append((worth, SellJoker(sale.index) if sale else take))
            elif isinstance(card, ConsumableCard) and self._may("pick_pack_card", card.index):
                targets = self._targets(card)
                if targets is not None:
                    options.append((self._worth(card), PickPackCard(card.index, targets)))
        return max(options, key=lambda option: option[0])[1]

    def tidy(self) -> Action | None:
        """Use what can be used, and move the jokers that multiply to the right."""
        for card in self._observation.consumables:
            targets = self._targets(card)
            if targets is not None and self._may("use_consumable", card.index):
                return UseConsumable(card.index, targets)
        for left, right in zip(self._jokers, self._jokers[1:], strict=False):
            if _multiplies(left) > _multiplies(right):
                return SwapJokerRight(left.index)
        return None

    def _offers(self) -> Iterator[tuple[float, Action]]:
        shop = self._observation.shop
        for card in shop.cards:
            if isinstance(card, JokerCard):
                worth, sale = self._joker_worth(card)
                appeal = self._appeal(worth, card.cost - (sale.sell_value if sale else 0))
                yield appeal, SellJoker(sale.index) if sale else BuyCard(card.index)
            elif self._may("buy_card", card.index):
                yield self._appeal(self._worth(card), card.cost), BuyCard(card.index)
        for voucher in shop.vouchers:
            worth = _setting_worth(voucher.ability)
            yield self._appeal(worth, voucher.cost), RedeemVoucher(voucher.index)
        for pack in shop.boosters:
            worth = PACK_WORTH.get(pack.ability.type, 0) * pack.ability.shown / 3
            if pack.ability.type == "joker" and self._free_slots:
                worth *= 6
            yield self._appeal(worth * pack.ability.picks**0.5, pack.cost), OpenBooster(pack.index)

    def _appeal(self, worth: float, cost: int) -> float:
        """Above 0 if it is worth buying. Dipping into the reserve takes a much better bargain."""
        if cost > self._money:
            return 0
        dip = min(max(self._reserve - (self._money - cost), 0), max(cost, 0))
        return worth - LEAST_WORTH_A_DOLLAR * (0.5 * max(cost, 1) + 2.5 * dip)

    @cached_property
    def _reserve(self) -> int:
        boss = self._observation.rules.ante_boss.target_chips
        if self._rounds_left <= 1 or self._strength(self._jokers, ahead=0) * 3 < boss:
            return 0
        return SAVINGS

    @property
    def _free_slots(self) -> int:
        return self._observation.resources.joker_slots - len(self._jokers)

    @cached_property
    def _present(self) -> float:
        return self._strength(self._jokers)

    def _joker_worth(self, joker: JokerCard) -> tuple[float, JokerCard | None]:
        """Its worth, and the joker to sell first if there is no room."""
        if self._free_slots > 0 or (joker.edition == "negative" and len(self._jokers) < 16):
            return log(self._strength([*self._jokers, joker]) / self._present), None
        swaps = [
            (self._strength([*(j for j in self._jokers if j is not sold), joker]), sold)
            for sold in self._jokers
            if sold.edition != "negative"
        ]
        strength, sold = max(swaps, key=lambda swap: swap[0])
        return log(strength / self._present) - 0.03, sold

    def _worth(self, card: ConsumableCard) -> float:
        match card.ability:
            case LevelUp(hand=hand):
                return 0.001 + log(self._strength(self._jokers, raised=hand) / self._present)
            case Pay():
                return 0.01 * min(self._money, card.ability.dollars)
            case Alter(change=change) if change == self._suit:
                return 0.08
            case Alter(change="glass" | "mult" | "lucky" | "bonus" | "steel" | "remove" | "wild"):
                return 0.03
            case Alter():
                return 0
            case _:
                return 0.04

    def _targets(self, card: ConsumableCard) -> list[int] | None:
        """The cards to use it on, or None if there are none worth changing."""
        effect = card.ability
        if not isinstance(effect, Alter):
            return []
        hand = sorted(self._observation.hand, key=lambda card: -card.chips)
        plain = [card for card in hand if not card.enhancement]
        others = [card for card in plain if card.suit != self._suit]
        chosen: Sequence[PlayingCard]
        if effect.change in (self._suit, "wild"):
            chosen = others
        elif effect.change in ("remove", "steel", "gold"):
            chosen = others[::-1]
        elif effect.change in ("glass", "mult", "lucky", "bonus"):
            chosen = [card for card in plain if card.suit == self._suit]
        else:
            return None
        return [card.index for card in chosen[: effect.max_cards]] or None

    def _strength(
        self, jokers: Sequence[JokerCard], raised: HandName | None = None, ahead: float = 4
    ) -> float:
        """What a usual hand would score with these jokers, some rounds from now."""
        ahead = min(ahead, self._rounds_left / 2)
        ordered = sorted(jokers, key=_multiplies)
        estimator = Estimator(self._observation, ordered, USUAL_ODDS, ahead)
        savings = max(self._money, SAVINGS * 0.6)
        estimator.counts.update(
            {"discards_left": 1.5, "draw_pile": 28, "dollars": savings, "five_dollars": savings / 5}
        )
        for hand in self._observation.poker_hands:
            if hand.name == raised:
                estimator.bases[raised] = hand.chips + hand.level_chips, hand.mult + hand.level_mult
        held = [imagined(12, None), imagined(6, None), imagined(3, None)]
        score = sum(share * estimator.score(play, held) for share, play in self._usual_hands)
        for effect in (effect for joker in jokers for effect in joker.ability.effects):
            if isinstance(effect, Modifier):
                score *= 1 + _setting_worth(effect)
            elif isinstance(effect, Income):
                score *= 1 + 0.003 * effect.dollars * self._rounds_left
        return score

    @cached_property
    def _usual_hands(self) -> list[tuple[float, Play]]:
        def mixed(*heights: int) -> list[Tile]:
            return [imagined(height, SUITS[n % 4]) for n, height in enumerate(heights)]

        flush = Play("Flush", [imagined(height, self._suit) for height in (14, 12, 10, 7, 4)])
        return [
            (0.3, flush),
            (0.45, Play("Flush", mixed(13, 11, 9, 6, 3))),
            (0.08, Play("Full House", mixed(10, 10, 10, 5, 5))),
            (0.05, Play("Straight", mixed(11, 10, 9, 8, 7))),
            (0.12, Play("Two Pair", mixed(12, 12, 8, 8))),
        ]

    def _may(self, kind: ActionKind, index: int) -> bool:
        entries = self._observation.legal_actions
        return any(entry.kind == kind and index in entry.target_indices for entry in entries)


def _setting_worth(effect: Modifier) -> float:
    return SETTING_WORTH.get(effect.setting, 0) * effect.amount


def _multiplies(joker: JokerCard) -> bool:
    gains = [*joker.ability.effects, joker.ability.edition_gain]
    return any(getattr(gain, "stat", None) == "xmult" for gain in gains)
