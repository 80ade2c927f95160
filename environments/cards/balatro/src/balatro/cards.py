"""The things that a player can own. Two alike are still two, so they compare by identity."""

from functools import cache
from typing import Final, Literal, TypeAlias, get_args

import attrs
from balatro_types import CardAbility, Edition, Enhancement, JokerEffect, Rank, Suit, Trait

from balatro._generated import ConsumableType, JokerType
from balatro.content import CONTENT

SUITS: Final[tuple[Suit, ...]] = get_args(Suit)
RANKS: Final[tuple[Rank, ...]] = get_args(Rank)
HEIGHTS: Final = {rank: height for height, rank in enumerate(RANKS, 2)}
ACE: Final = HEIGHTS["Ace"]


@attrs.define(eq=False)
class Card:
    """A playing card. A stone card keeps its rank and suit out of sight, in case it is changed."""

    rank: Rank
    suit: Suit
    enhancement: Enhancement | None = None
    edition: Edition | None = None
    played_this_ante: bool = False

    @property
    def is_stone(self) -> bool:
        return self.enhancement == "stone"

    @property
    def height(self) -> int:
        """2 to 14, or 0 without a rank."""
        return 0 if self.is_stone else HEIGHTS[self.rank]

    @property
    def chips(self) -> int:
        return 11 if self.height == ACE else min(self.height, 10)

    @property
    def traits(self) -> frozenset[Trait]:
        return _traits(self.rank, self.suit, self.enhancement, self.played_this_ante)

    @property
    def ability(self) -> CardAbility | None:
        return _ability(self.enhancement, self.edition)


@cache
def _traits(
    rank: Rank, suit: Suit, enhancement: Enhancement | None, played: bool
) -> frozenset[Trait]:
    traits: set[Trait] = {"any"}
    if played:
        traits.add("played_this_ante")
    if enhancement:
        traits.add("enhanced")
    if enhancement != "stone":
        traits.update(SUITS if enhancement == "wild" else [suit])
        height = HEIGHTS[rank]
        if height > 10:
            traits.add("ace" if height == ACE else "face")
        else:
            traits.add("odd" if height % 2 else "even")
        if height <= 5:
            traits.add("low")
    return frozenset(traits)


@cache
def _ability(enhancement: Enhancement | None, edition: Edition | None) -> CardAbility | None:
    ability = CONTENT.enhancements[enhancement] if enhancement else None
    if edition and (gain := CONTENT.editions[edition].gain):
        ability = ability or CardAbility()
        return attrs.evolve(ability, scored=[*ability.scored, gain])
    return ability


@attrs.define(eq=False)
class Joker:
    type: JokerType
    edition: Edition | None = None
    effects: tuple[JokerEffect, ...] = attrs.field()
    """Those of its type, as they have grown."""

    @effects.default
    def _as_new(self) -> tuple[JokerEffect, ...]:
        return tuple(self.type.effects)

    @property
    def list_price(self) -> int:
        return self.type.price + (CONTENT.editions[self.edition].surcharge if self.edition else 0)


@attrs.frozen(eq=False)
class Consumable:
    type: ConsumableType
    set: Literal["Tarot", "Planet"]

    @property
    def list_price(self) -> int:
        return CONTENT.consumable_price


Ware: TypeAlias = Joker | Consumable
"""What the shop's card slots hold."""
