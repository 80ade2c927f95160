"""The expected score of a hand, worked out from the `ability` data of cards and jokers."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple, get_args

from balatro_types import (
    CardAbility,
    CardBonus,
    Condition,
    Count,
    Event,
    Gain,
    Growth,
    HandBonus,
    HandName,
    JokerCard,
    Observation,
    Place,
    PlayingCard,
    Rank,
    Retrigger,
    Stat,
    Suit,
    Trait,
)

SUITS: tuple[Suit, ...] = get_args(Suit)
HEIGHTS: dict[Rank, int] = {rank: height for height, rank in enumerate(get_args(Rank), 2)}

CONTAINED: dict[HandName, tuple[HandName, ...]] = {
    "Two Pair": ("Pair",),
    "Three of a Kind": ("Pair",),
    "Full House": ("Pair", "Two Pair", "Three of a Kind"),
    "Four of a Kind": ("Pair", "Three of a Kind"),
    "Five of a Kind": ("Pair", "Three of a Kind", "Four of a Kind"),
    "Straight Flush": ("Straight", "Flush"),
}
EVENTS_A_ROUND: dict[Event, float] = {
    "hand_played": 2,
    "hand_scored": 2,
    "discard": 2.5,
    "round_won": 1,
    "planet_used": 0.6,
    "tarot_used": 0.4,
    "reroll": 0.5,
    "pack_opened": 0.7,
    "sale": 0.4,
}


class Tile(NamedTuple):
    """A card, real or imagined, as the estimate needs it."""

    place: int
    height: int
    chips: int
    traits: frozenset[Trait]
    ability: CardAbility | None = None
    disabled: bool = False


class Play(NamedTuple):
    name: HandName
    scoring: Sequence[Tile]


@cache
def imagined(height: int, suit: Suit | None) -> Tile:
    traits: set[Trait] = {"any", suit} if suit else {"any"}
    if height > 10:
        traits.add("ace" if height == 14 else "face")
    elif height:
        traits.add("odd" if height % 2 else "even")
    if 0 < height <= 5:
        traits.add("low")
    return Tile(-1, height, 11 if height == 14 else min(height, 10), frozenset(traits))


def tile(card: PlayingCard) -> Tile:
    plain = imagined(HEIGHTS[card.rank] if card.rank else 0, card.suit)
    traits = plain.traits
    if card.enhancement:
        traits = traits.union(["enhanced"], SUITS if card.enhancement == "wild" else [])
    return Tile(card.index, plain.height, card.chips, traits, card.ability, card.debuffed)


class Estimator:
    """Scores hands for a row of jokers. `odds` says how likely each situation is."""

    def __init__(
        self,
        observation: Observation,
        jokers: Sequence[JokerCard],
        odds: Mapping[Condition, float],
        rounds_ahead: float = 0,
    ) -> None:
        self.bases = {hand.name: (hand.chips, hand.mult) for hand in observation.poker_hands}
        self.counts = _counts(observation, jokers)
        self.odds = odds
        self._rounds_ahead = rounds_ahead
        self._jokers = [joker.ability for joker in jokers if not joker.debuffed]
        effects = [effect for joker in self._jokers for effect in joker.effects]
        self._reactions = [effect for effect in effects if isinstance(effect, CardBonus)]
        self._retriggers = [effect for effect in effects if isinstance(effect, Retrigger)]
        self._chips = self._mult = 0.0

    def score(self, play: Play, held: Sequence[Tile]) -> float:
        odds = dict(self.odds)
        for name in (play.name, *CONTAINED.get(play.name, ())):
            odds[name] = 1
        if "no_faces" not in odds:
            odds["no_faces"] = not any("face" in card.traits for card in play.scoring)
        self._chips, self._mult = self.bases[play.name]
        self._cards("scored", play.scoring)
        self._cards("held", held)
        for joker in self._jokers:
            for effect in joker.effects:
                if isinstance(effect, Growth):
                    self._add(effect.stat, self._grown(effect))
                elif isinstance(effect, HandBonus):
                    amount = effect.amount
                    if effect.per:
                        amount = (effect.stat == "xmult") + amount * self.counts[effect.per]
                    self._add(effect.stat, amount, odds.get(effect.when, 0) if effect.when else 1)
            if joker.edition_gain:
                self._add(joker.edition_gain.stat, joker.edition_gain.amount)
        return self._chips * self._mult

    def _cards(self, place: Place, cards: Sequence[Tile]) -> None:
        reactions = [each for each in self._reactions if each.place == place]
        retriggers = [each for each in self._retriggers if each.place == place]
        for card in cards:
            if card.disabled or (place == "held" and not reactions and not card.ability):
                continue
            traits = card.traits | {"first"} if card is cards[0] else card.traits
            gains: list[Gain | CardBonus] = [each for each in reactions if each.cards in traits]
            if card.ability:
                gains[:0] = card.ability.scored if place == "scored" else card.ability.held
            for _ in range(1 + sum(each.times for each in retriggers if each.cards in traits)):
                self._chips += card.chips if place == "scored" else 0
                for gain in gains:
                    self._add(gain.stat, gain.amount, 1 / (gain.one_in or 1))

    def _grown(self, effect: Growth) -> float:
        events = 0 if effect.when else EVENTS_A_ROUND[effect.event] * self._rounds_ahead
        return max(effect.amount + effect.step * events, effect.stat == "xmult")

    def _add(self, stat: Stat, amount: float, chance: float = 1) -> None:
        if stat == "chips":
            self._chips += amount * chance
        elif stat == "mult":
            self._mult += amount * chance
        elif stat == "xmult":
            self._mult *= 1 + (amount - 1) * chance


def _counts(observation: Observation, jokers: Sequence[JokerCard]) -> dict[Count, float]:
    resources, progress = observation.resources, observation.progress
    blinds_passed = 3 * (progress.ante - 1) + ("Small", "Big", "Boss").index(progress.blind_on_deck)
    return {
        "jokers": len(jokers),
        "empty_joker_slots": max(resources.joker_slots - len(jokers), 0),
        "joker_sell_value": sum(joker.sell_value for joker in jokers),
        "discards_left": resources.discards_left,
        "dollars": max(resources.money, 0),
        "five_dollars": max(resources.money, 0) // 5,
        "draw_pile": observation.deck.draw_pile,
        "enhanced_cards": progress.ante,  # about as many as this plan makes
        "favourite_hand_plays": max(hand.played for hand in observation.poker_hands),
        "blinds_skipped": max(blinds_passed - progress.rounds_cleared, 0),
    }
