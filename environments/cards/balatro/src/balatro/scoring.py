"""Scoring one played hand, in the order that the benchmark file's `scoring_order` states."""

from collections.abc import Sequence
from math import floor

from balatro_types import (
    CardBonus,
    Condition,
    Gain,
    Growth,
    HandBonus,
    LastHand,
    Place,
    Retrigger,
    Stat,
)

from balatro.cards import Card, Joker
from balatro.content import CONTENT
from balatro.poker import Hand, classify
from balatro.state import MOST_CHIPS, Game, Round, hand_base


def score_hand(game: Game, round: Round, played: Sequence[Card]) -> LastHand:
    """Score cards that have left the hand, for a hand that has been counted as used."""
    hand = classify(played)
    voided = _is_void(round, hand, played)
    round.triggered = voided or any(map(game.is_disabled, hand.scoring))
    _charge(game, round, hand, played)
    if voided:
        return LastHand(hand_type=hand.name, chips=0.0, mult=0.0, score=0, voided=True)
    if (drop := round.penalty("lower_level")) and game.levels[hand.name] > 1:
        game.levels[hand.name] = max(game.levels[hand.name] - drop, 1)
        round.triggered = True

    conditions = _conditions(round, hand, played)
    game.played[hand.name] += 1
    round.played[hand.name] += 1
    chips, mult = hand_base(hand.name, game.levels[hand.name])
    game.announce("hand_played", conditions)
    if round.penalty("halve_base"):
        chips, mult, round.triggered = (chips + 1) // 2, (mult + 1) // 2, True

    tally = _Tally(game, conditions, chips, mult)
    tally.cards("scored", hand.scoring)
    tally.cards("held", game.hand)
    for joker in game.active_jokers():
        tally.joker(joker)
    score = floor(min(tally.chips * tally.mult, MOST_CHIPS))

    for card in hand.scoring:
        odds = card.ability and card.ability.breaks_one_in
        if odds and not game.is_disabled(card) and game.chance.breakage.one_in(odds):
            game.deck.remove(card)
    game.announce("hand_scored", conditions)
    return LastHand(
        hand_type=hand.name, chips=tally.chips, mult=tally.mult, score=score, voided=False
    )


def _is_void(round: Round, hand: Hand, played: Sequence[Card]) -> bool:
    if round.penalty("void_repeated_types"):
        return hand.name in round.played
    if round.penalty("void_other_types"):
        return bool(round.played) and hand.name not in round.played
    return len(played) < round.penalty("void_short_hands")


def _charge(game: Game, round: Round, hand: Hand, played: Sequence[Card]) -> None:
    dollars = round.penalty("charge_per_card") * len(played)
    if round.penalty("favourite_takes_all") and hand.name == game.favourite_hand:
        dollars = max(game.money, 0)
    if dollars:
        game.spend(dollars)
        round.triggered = True


def _conditions(round: Round, hand: Hand, played: Sequence[Card]) -> set[Condition]:
    situations: dict[Condition, bool] = {
        "first_hand": round.hands_used == 1,
        "last_hand": round.hands_left == 0,
        "no_discards_left": round.discards_left == 0,
        "three_cards_or_fewer": len(played) <= 3,
        "repeated_hand": hand.name in round.played,
        "no_faces": not any("face" in card.traits for card in played),
    }
    return {*hand.contains, *(name for name, holds in situations.items() if holds)}


class _Tally:
    """Chips and mult while cards and jokers act on them."""

    def __init__(self, game: Game, conditions: set[Condition], chips: int, mult: int) -> None:
        self.chips, self.mult = float(chips), float(mult)
        self._game = game
        self._conditions = conditions
        self._effects = [effect for joker in game.active_jokers() for effect in joker.effects]

    def cards(self, place: Place, cards: Sequence[Card]) -> None:
        effects = self._effects
        reactions = [e for e in effects if isinstance(e, CardBonus) and e.place == place]
        retriggers = [
            e for e in effects if isinstance(e, Retrigger) and e.place == place and self._holds(e)
        ]
        for card in cards:
            if self._game.is_disabled(card):
                continue
            if not (reactions or retriggers or card.enhancement or card.edition):
                self.chips += card.chips if place == "scored" else 0
                continue
            traits = card.traits | {"first"} if card is cards[0] else card.traits
            gains: list[Gain | CardBonus] = []
            if ability := card.ability:
                gains += ability.scored if place == "scored" else ability.held
            gains += [reaction for reaction in reactions if reaction.cards in traits]
            for _ in range(1 + sum(each.times for each in retriggers if each.cards in traits)):
                if place == "scored":
                    self.chips += card.chips
                for gain in gains:
                    if not gain.one_in or self._game.chance.luck.one_in(gain.one_in):
                        self._add(gain.stat, gain.amount)

    def joker(self, joker: Joker) -> None:
        edition = CONTENT.editions[joker.edition].gain if joker.edition else None
        if edition and edition.stat != "xmult":
            self._add(edition.stat, edition.amount)
        for effect in joker.effects:
            if isinstance(effect, Growth):
                self._add(effect.stat, effect.amount)
            elif isinstance(effect, HandBonus) and self._holds(effect):
                amount = effect.amount
                if effect.per:
                    amount = (effect.stat == "xmult") + amount * self._game.count(effect.per)
                self._add(effect.stat, amount)
        if edition and edition.stat == "xmult":
            self._add(edition.stat, edition.amount)

    def _holds(self, effect: HandBonus | Retrigger) -> bool:
        return effect.when is None or effect.when in self._conditions

    def _add(self, stat: Stat, amount: float) -> None:
        match stat:
            case "chips":
                self.chips += amount
            case "mult":
                self.mult += amount
            case "xmult":
                self.mult *= amount
            case "money":
                self._game.earn(int(amount))
