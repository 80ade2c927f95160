"""In a round: play the best hand, unless drawing to a better one is worth more."""

from collections.abc import Iterator, Sequence
from math import comb
from typing import NamedTuple

from balatro_types import Condition, Discard, HandName, Observation, Penalty, PlayHand
from estimate import HEIGHTS, SUITS, Estimator, Play, Tile, imagined, tile

SETS: tuple[HandName, ...] = (
    "High Card",
    "Pair",
    "Three of a Kind",
    "Four of a Kind",
    "Five of a Kind",
)
STRAIGHTS = [[*range(top, top - 5, -1)] for top in range(14, 5, -1)] + [[14, 5, 4, 3, 2]]
WORTH_DRAWING = 1.1


class Draw(NamedTuple):
    """A hand that some of the cards in the pile would complete."""

    play: Play
    outs: int

    @property
    def kept(self) -> list[Tile]:
        return [card for card in self.play.scoring if card.place >= 0]


class Turn:
    def __init__(self, observation: Observation) -> None:
        self._observation = observation
        self._resources = resources = observation.resources
        self._hand = sorted(map(tile, observation.hand), key=_worth, reverse=True)
        debuff = observation.blind.debuff
        self._penalty = debuff.rule if isinstance(debuff, Penalty) else None
        self._scored = {hand.name for hand in observation.poker_hands if hand.played_this_round}
        self._odds: dict[Condition, float] = {
            "first_hand": not resources.chips,
            "last_hand": resources.hands_left == 1,
            "no_discards_left": not resources.discards_left,
        }
        self._estimator = Estimator(observation, observation.jokers, self._odds)
        entry = next(each for each in observation.legal_actions if each.kind == "play_hand")
        self._forced = [card for card in self._hand if card.place == entry.required_card]

    def choose(self) -> PlayHand | Discard:
        resources = self._resources
        needed = self._observation.blind.target_chips - resources.chips
        score, best = max(((self._score(p), p) for p in _plays(self._hand)), key=lambda x: x[0])
        if score < needed:
            prospects = [(self._prospect(draw, score, needed), draw) for draw in self._draws()]
            prospect, draw = max(prospects, key=lambda x: x[0], default=(0, None))
            if draw and prospect > WORTH_DRAWING * score:
                spare = self._filled([], keep=draw.kept)
                if resources.discards_left and spare:
                    return Discard(spare)
                if resources.hands_left > 1 and score * resources.hands_left < needed and spare:
                    others = [card for card in self._hand if card not in draw.kept]
                    return PlayHand(
                        self._filled(max(_plays(others), key=self._score).scoring, draw.kept)
                    )
        return PlayHand(self._filled(best.scoring, keep=[]))

    def _score(self, play: Play) -> float:
        is_repeat = play.name in self._scored
        if self._penalty == "void_repeated_types" and is_repeat:
            return 0
        if self._penalty == "void_other_types" and self._scored and not is_repeat:
            return 0
        if len(play.scoring) == 5 and any(card not in play.scoring for card in self._forced):
            return 0
        self._odds["repeated_hand"] = is_repeat
        held = [card for card in self._hand if card not in play.scoring][:3]
        score = self._estimator.score(play, held)
        return score / 3 if self._penalty == "halve_base" else score

    def _prospect(self, draw: Draw, in_hand: float, needed: int) -> float:
        """What to expect from drawing, when a miss leaves a hand not much worse than now."""
        kept, pile = len(draw.kept), self._observation.deck.draw_pile
        tries = min(self._resources.discards_left, 2) or 1
        drawn = min(min(len(self._hand) - kept, 5) * tries, pile)
        misses = range(min(len(draw.play.scoring) - kept, drawn + 1))
        ways = sum(comb(draw.outs, n) * comb(pile - draw.outs, drawn - n) for n in misses)
        chance = 1 - ways / comb(pile, drawn)
        fallback = in_hand * (0.4 if len(draw.play.scoring) == 5 and kept < 4 else 0.6)
        return chance * min(self._score(draw.play), 1.5 * needed) + (1 - chance) * fallback

    def _draws(self) -> Iterator[Draw]:
        deck = self._observation.deck
        left = {HEIGHTS[rank]: count for rank, count in deck.rank_counts.items()}
        for suit in SUITS:
            suited = [card for card in self._hand if suit in card.traits]
            if 2 <= len(suited) < 5:
                wanted = imagined(8, suit)._replace(disabled=all(c.disabled for c in suited))
                cards = [*suited, *[wanted] * (5 - len(suited))]
                yield Draw(Play("Flush", cards), deck.suit_counts[suit])
        by_height = {card.height: card for card in reversed(self._hand)}
        for heights in STRAIGHTS:
            missing = [height for height in heights if height not in by_height]
            if len(missing) == 1:
                cards = [by_height.get(height) or imagined(height, None) for height in heights]
                yield Draw(Play("Straight", cards), left[missing[0]])
        sets = _sets(self._hand)
        if sets and len(sets[0]) < 5:
            first = sets[0][0].height
            yield Draw(Play(SETS[len(sets[0])], [*sets[0], imagined(first, None)]), left[first])
            if [len(cards) for cards in sets[:2]] == [2, 2]:
                cards = [*sets[0], *sets[1], imagined(first, None)]
                yield Draw(Play("Full House", cards), left[first] + left[sets[1][0].height])

    def _filled(self, cards: Sequence[Tile], keep: Sequence[Tile]) -> list[int]:
        """`cards`, and the least useful others up to five, so that the hand is renewed."""
        sizes = {
            suit: sum(suit in c.traits for c in self._hand if c not in cards) for suit in SUITS
        }
        longest = max(SUITS, key=sizes.__getitem__)
        spare = [card for card in reversed(self._hand) if card not in cards and card not in keep]
        spare.sort(key=lambda card: longest in card.traits)
        if cards and self._penalty != "void_short_hands":
            spare = [
                c for c in spare if longest not in c.traits and not (c.ability and c.ability.held)
            ]
        if self._penalty == "void_short_hands" and cards:
            spare += keep
        # Factors go last, to multiply what the other cards add.
        ordered = sorted(cards, key=lambda c: bool(c.ability and c.ability.breaks_one_in))
        chosen = [*ordered, *(card for card in spare if card not in self._forced)]
        forced = [card for card in self._forced if card not in chosen]
        return [card.place for card in [*chosen[: 5 - len(forced)], *forced]]


def _worth(card: Tile) -> float:
    return 0 if card.disabled else card.chips + 20 * bool(card.ability and card.ability.scored)


def _sets(cards: Sequence[Tile]) -> list[list[Tile]]:
    """The cards of each rank, the largest set first."""
    by_height: dict[int, list[Tile]] = {}
    for card in cards:
        if card.height:
            by_height.setdefault(card.height, []).append(card)
    return sorted(by_height.values(), key=len, reverse=True)


def _plays(cards: Sequence[Tile]) -> Iterator[Play]:
    """The hands worth a look among cards that are sorted from the best."""
    yield Play("High Card", [max(cards, key=lambda card: card.height)])
    sets = [each[:5] for each in _sets(cards) if len(each) > 1]
    for each in sets:
        yield Play(SETS[len(each) - 1], each)
    if len(sets) > 1:
        yield Play("Two Pair", [*sets[0][:2], *sets[1][:2]])
        if len(sets[0]) > 2:
            yield Play("Full House", [*sets[0][:3], *sets[1][:2]])
    yield from _straights("Straight", cards)
    for suit in SUITS:
        suited = [card for card in cards if suit in card.traits]
        if len(suited) >= 5:
            yield Play("Flush", suited[:5])
            yield from _straights("Straight Flush", suited)


def _straights(name: HandName, cards: Sequence[Tile]) -> Iterator[Play]:
    by_height = {card.height: card for card in reversed(cards)}
    for heights in STRAIGHTS:
        if all(height in by_height for height in heights):
            yield Play(name, [by_height[height] for height in heights])
