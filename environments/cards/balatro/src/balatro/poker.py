"""Which hand some cards make, and which of them score."""

from collections.abc import Sequence
from typing import Final, NamedTuple, get_args

from balatro_types import HandName

from balatro.cards import ACE, SUITS, Card

HAND_NAMES: Final[tuple[HandName, ...]] = get_args(HandName)
"""From the weakest to the strongest."""
FULL_HAND: Final = 5

_SETS: Final[tuple[HandName, ...]] = ("Pair", "Three of a Kind", "Four of a Kind", "Five of a Kind")
_WITH_A_FLUSH: Final[dict[HandName, HandName]] = {
    "Straight": "Straight Flush",
    "Full House": "Flush House",
    "Five of a Kind": "Flush Five",
}
_LOW_STRAIGHT: Final = [2, 3, 4, 5, ACE]


class Hand(NamedTuple):
    name: HandName
    contains: set[HandName]
    scoring: list[Card]
    """In the order played. Stone cards always score."""


def classify(cards: Sequence[Card]) -> Hand:
    ranked = [card for card in cards if not card.is_stone]
    heights = sorted(card.height for card in ranked)
    repeats = {height: count for height in heights if (count := heights.count(height)) > 1}

    contains: set[HandName] = {"High Card", *_SETS[: max(repeats.values(), default=1) - 1]}
    if len(repeats) == 2:
        contains.add("Two Pair")
        if "Three of a Kind" in contains:
            contains.add("Full House")
    if len(ranked) == FULL_HAND:
        if not repeats and (heights[-1] - heights[0] == FULL_HAND - 1 or heights == _LOW_STRAIGHT):
            contains.add("Straight")
        if frozenset(SUITS).intersection(*(card.traits for card in ranked)):
            contains.add("Flush")
            contains.update([_WITH_A_FLUSH[name] for name in contains if name in _WITH_A_FLUSH])

    name = max(contains, key=HAND_NAMES.index)
    if name in ("Straight", "Flush", "Straight Flush"):
        counted = heights
    else:
        counted = list(repeats) or heights[-1:]
    return Hand(name, contains, [card for card in cards if card.is_stone or card.height in counted])
