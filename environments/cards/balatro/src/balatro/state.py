"""The state of one game, and what follows from it directly. The rules that move it are elsewhere."""

from collections import Counter
from collections.abc import Collection, Iterator
from functools import cache
from typing import Final, Literal, assert_never

import attrs
from balatro_types import (
    BossEffect,
    Condition,
    Count,
    DisableCards,
    Earnings,
    Event,
    Growth,
    HandName,
    LastHand,
    Modifier,
    PackType,
    Penalty,
    PenaltyRule,
    Phase,
    Rank,
    Setting,
    Stage,
    Suit,
    Trait,
)

from balatro._generated import BlindType, BoosterType, TagType, VoucherType
from balatro.cards import RANKS, SUITS, Card, Consumable, Joker, Ware
from balatro.chance import Chance
from balatro.content import CONTENT
from balatro.poker import HAND_NAMES

LAST_ANTE: Final = len(CONTENT.ante_targets)
DOLLARS_PER_INTEREST: Final = 5
# The observation's bounds. Only a long run of negative jokers, or of retriggers, comes near them.
MOST_JOKERS: Final = 16
MOST_CHIPS: Final = 10**15


@attrs.define
class Round:
    """What lasts from selecting a blind until cashing out."""

    effect: BossEffect | None
    """The boss's effect, for as long as it is in force."""
    hands_left: int
    discards_left: int
    chips: int = 0
    hands_used: int = 0
    played: Counter[HandName] = attrs.Factory(Counter)
    """The hands that were not voided."""
    discard_pile: list[Card] = attrs.Factory(list)
    triggered: bool = False
    forced_card: Card | None = None
    disabled_joker: Joker | None = None
    earnings: Earnings | None = None

    def penalty(self, rule: PenaltyRule) -> int:
        """The amount of this penalty, or 0 if it is not in force."""
        effect = self.effect
        return effect.amount if isinstance(effect, Penalty) and effect.rule == rule else 0


@attrs.define
class Shelves:
    """What lasts for one visit to the shop."""

    cards: list[Ware] = attrs.Factory(list)
    boosters: list[BoosterType] = attrs.Factory(list)
    paid_rerolls: int = 0
    free_rerolls_used: int = 0


@attrs.define
class OpenPack:
    type: PackType
    cards: list[Card | Ware]
    picks_left: int
    return_to: Phase


@attrs.define
class Game:
    """Outside a round or a tarot pack, the hand is empty and the draw pile is the whole deck."""

    chance: Chance
    phase: Phase = "blind_select"
    ante: int = 1
    stage: Stage = "Small"
    boss: BlindType = CONTENT.bosses[0]
    bosses_met: Counter[str] = attrs.Factory(Counter)
    skip_tags: dict[Stage, TagType] = attrs.Factory(dict)
    voucher_on_sale: list[VoucherType] = attrs.Factory(list)

    round: Round | None = None
    shelves: Shelves = attrs.Factory(Shelves)
    pack: OpenPack | None = None
    last_hand: LastHand | None = None

    money: int = CONTENT.starting_money
    deck: list[Card] = attrs.Factory(lambda: [Card(r, s) for s in SUITS for r in RANKS])
    draw_pile: list[Card] = attrs.Factory(list)
    hand: list[Card] = attrs.Factory(list)
    sort_by: Literal["rank", "suit"] = "rank"
    jokers: list[Joker] = attrs.Factory(list)
    consumables: list[Consumable] = attrs.Factory(list)
    vouchers: list[VoucherType] = attrs.Factory(list)
    tags: list[TagType] = attrs.Factory(list)
    levels: dict[HandName, int] = attrs.Factory(lambda: dict.fromkeys(HAND_NAMES, 1))
    played: Counter[HandName] = attrs.Factory(Counter)
    favourite_hand: HandName = "High Card"

    won: bool = False
    blinds_cleared: int = 0
    blinds_skipped: int = 0
    best_hand_score: int = 0
    money_earned: int = 0
    money_spent: int = 0

    @property
    def blind(self) -> BlindType:
        if self.stage == "Boss":
            return self.boss
        return CONTENT.small_blind if self.stage == "Small" else CONTENT.big_blind

    def target(self, blind: BlindType) -> int:
        return int(CONTENT.ante_targets[self.ante - 1] * blind.target_factor)

    def settings(self) -> dict[Setting, int]:
        settings = dict(CONTENT.settings)
        for modifier in self._modifiers():
            settings[modifier.setting] += modifier.amount
        return settings

    def _modifiers(self) -> Iterator[Modifier]:
        for voucher in self.vouchers:
            yield voucher.effect
        for joker in self.jokers:
            if joker.edition and (modifier := CONTENT.editions[joker.edition].modifier):
                yield modifier
            for effect in joker.effects:
                if type(effect) is Modifier:
                    yield effect
        if self.round and type(self.round.effect) is Modifier:
            yield self.round.effect

    def free_slots(self, of: Literal["joker", "consumable"], extra: int = 0) -> int:
        if of == "consumable":
            return self.settings()["consumable_slots"] - len(self.consumables)
        return min(self.settings()["joker_slots"] + extra, MOST_JOKERS) - len(self.jokers)

    def acquire(self, item: Card | Ware) -> None:
        if isinstance(item, Card):
            self.deck.append(item)
        elif isinstance(item, Joker):
            self.jokers.append(item)
        else:
            self.consumables.append(item)

    def price(self, list_price: int) -> int:
        return discounted(list_price, self.settings()["discount_percent"])

    def sell_value(self, ware: Ware) -> int:
        return resale(self.price(ware.list_price))

    def earn(self, dollars: int) -> None:
        self.money += dollars
        self.money_earned += dollars

    def spend(self, dollars: int) -> None:
        self.money -= dollars
        self.money_spent += dollars

    def disabled_trait(self) -> Trait | None:
        effect = self.round and self.round.effect
        return effect.cards if type(effect) is DisableCards else None

    def is_disabled(self, card: Card) -> bool:
        effect = self.round and self.round.effect
        return type(effect) is DisableCards and effect.cards in card.traits

    def active_jokers(self) -> list[Joker]:
        disabled = self.round and self.round.disabled_joker
        return [joker for joker in self.jokers if joker is not disabled]

    def count(self, what: Count) -> int:
        match what:
            case "jokers":
                return len(self.jokers)
            case "empty_joker_slots":
                return self.free_slots("joker")
            case "joker_sell_value":
                return sum(map(self.sell_value, self.jokers))
            case "discards_left":
                return self.round.discards_left if self.round else self.settings()["discards"]
            case "dollars":
                return max(self.money, 0)
            case "five_dollars":
                return max(self.money, 0) // 5
            case "draw_pile":
                return len(self.draw_pile)
            case "enhanced_cards":
                return sum(card.enhancement is not None for card in self.deck)
            case "favourite_hand_plays":
                return self.played[self.favourite_hand]
            case "blinds_skipped":
                return self.blinds_skipped
            case _:
                assert_never(what)

    def announce(self, event: Event, conditions: Collection[Condition] = ()) -> None:
        """Grow the jokers that wait for `event`, and drop those that have shrunk to nothing."""
        for joker in self.active_jokers():
            for place, effect in enumerate(joker.effects):
                if type(effect) is not Growth or effect.event != event:
                    continue
                if effect.when and effect.when not in conditions:
                    continue
                amount = effect.amount + effect.step
                if amount <= (1 if effect.stat == "xmult" else 0):
                    self.jokers.remove(joker)
                    break
                grown = attrs.evolve(effect, amount=amount)
                joker.effects = (*joker.effects[:place], grown, *joker.effects[place + 1 :])

    def draw(self, count: int | None = None) -> None:
        """Draw `count` cards, or else up to the hand size, and sort the hand."""
        if count is None:
            count = max(self.settings()["hand_size"] - len(self.hand), 0)
        self.hand += self.draw_pile[:count]
        del self.draw_pile[:count]
        self.sort_hand(self.sort_by)

    def sort_hand(self, by: Literal["rank", "suit"]) -> None:
        order = _hand_order(by)
        self.sort_by = by
        self.hand.sort(key=lambda card: order[None if card.is_stone else (card.rank, card.suit)])

    def gather_cards(self) -> None:
        self.hand, self.draw_pile = [], list(self.deck)


@cache
def _hand_order(by: Literal["rank", "suit"]) -> dict[tuple[Rank, Suit] | None, int]:
    """The place of each card in a sorted hand. Stone cards, under None, come last."""
    ranks = RANKS[::-1]
    if by == "rank":
        cards = [(rank, suit) for rank in ranks for suit in SUITS]
    else:
        cards = [(rank, suit) for suit in SUITS for rank in ranks]
    return {card: place for place, card in enumerate([*cards, None])}


def discounted(list_price: int, percent: int) -> int:
    return max(list_price * (100 - percent) // 100, 1)


def resale(price: int) -> int:
    return max(price // 2, 1)


def hand_base(name: HandName, level: int) -> tuple[int, int]:
    """The chips and mult of a hand type at a level."""
    hand = CONTENT.hands[name]
    return hand.chips + hand.level_chips * (level - 1), hand.mult + hand.level_mult * (level - 1)
