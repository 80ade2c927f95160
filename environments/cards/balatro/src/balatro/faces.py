"""Cards, blinds and tags as a Policy sees them.

A generated instance is frozen and was checked when it was made, so each face is made once and
shared between observations. The caches are keyed by everything that a face shows.
"""

from functools import cache, lru_cache
from typing import Final, Literal, TypedDict

from balatro_types import (
    Blind,
    BoosterAbility,
    BoosterCard,
    ConsumableCard,
    Edition,
    Enhancement,
    HandName,
    JokerAbility,
    JokerCard,
    JokerEffect,
    PlayingCard,
    PokerHand,
    Rank,
    Suit,
    Tag,
    VoucherCard,
)

from balatro import wording
from balatro._generated import BlindType, BoosterType, ConsumableType, TagType, VoucherType
from balatro.cards import Card, Joker
from balatro.content import CONTENT
from balatro.state import discounted, hand_base, resale

_CACHED_FACES: Final = 4096
_RARITIES: Final = {joker.name: joker.rarity for joker in CONTENT.jokers}


class _Goods(TypedDict):
    """The fields that all but playing cards fill in the same way."""

    index: int
    key: str
    name: str
    rank: None
    suit: None
    chips: int
    enhancement: None
    edition: Edition | None
    debuffed: bool
    cost: int
    sell_value: int


def playing_card(index: int, card: Card, disabled: bool = False) -> PlayingCard:
    return _playing_card(index, card.rank, card.suit, card.enhancement, card.edition, disabled)


@lru_cache(_CACHED_FACES)
def _playing_card(
    index: int,
    rank: Rank,
    suit: Suit,
    enhancement: Enhancement | None,
    edition: Edition | None,
    disabled: bool,
) -> PlayingCard:
    card = Card(rank, suit, enhancement, edition)
    name = "Stone" if card.is_stone else f"{rank} of {suit}"
    return PlayingCard(
        index=index,
        key=_key(name),
        name=name,
        rule=wording.card_text(card),
        rank=None if card.is_stone else rank,
        suit=None if card.is_stone else suit,
        chips=card.chips,
        enhancement=enhancement,
        edition=edition,
        debuffed=disabled,
        cost=0,
        sell_value=0,
        ability=card.ability,
    )


def joker(index: int, joker: Joker, discount: int, disabled: bool = False) -> JokerCard:
    cost = discounted(joker.list_price, discount)
    return _joker(index, joker.type.name, joker.effects, joker.edition, cost, disabled)


@lru_cache(_CACHED_FACES)
def _joker(
    index: int,
    name: str,
    effects: tuple[JokerEffect, ...],
    edition: Edition | None,
    cost: int,
    disabled: bool,
) -> JokerCard:
    gain = CONTENT.editions[edition].gain if edition else None
    return JokerCard(
        **_goods(index, name, cost, resale(cost), edition, disabled),
        rule=wording.joker_text(effects, edition),
        ability=JokerAbility(rarity=_RARITIES[name], effects=list(effects), edition_gain=gain),
    )


@cache
def consumable(
    index: int, type: ConsumableType, set: Literal["Tarot", "Planet"], discount: int
) -> ConsumableCard:
    cost = discounted(CONTENT.consumable_price, discount)
    return ConsumableCard(
        **_goods(index, type.name, cost, resale(cost)),
        set=set,
        rule=wording.instant_text(type.effect),
        ability=type.effect,
    )


@cache
def voucher(index: int, type: VoucherType, discount: int) -> VoucherCard:
    return VoucherCard(
        **_goods(index, type.name, discounted(CONTENT.voucher_price, discount)),
        rule=wording.voucher_text(type.effect),
        ability=type.effect,
    )


@cache
def booster(index: int, type: BoosterType, discount: int) -> BoosterCard:
    return BoosterCard(
        **_goods(index, type.name, discounted(type.price, discount)),
        rule=wording.booster_text(type),
        ability=BoosterAbility(type=type.type, shown=type.shown, picks=type.picks),
    )


@cache
def tag(type: TagType) -> Tag:
    return Tag(
        key=_key(type.name),
        name=type.name,
        rule=wording.tag_text(type),
        after_boss=type.after_boss,
        ability=type.effect,
    )


@cache
def blind(
    type: BlindType,
    target: int,
    skip_tag: TagType | None = None,
    disabled: bool = False,
    triggered: bool = False,
) -> Blind:
    return Blind(
        key=_key(type.name),
        name=type.name,
        rule=wording.blind_text(type),
        target_chips=target,
        dollar_reward=type.pay,
        boss=type in CONTENT.bosses,
        disabled=disabled,
        triggered=triggered,
        debuff=type.effect,
        skip_tag=tag(skip_tag) if skip_tag else None,
    )


@lru_cache(_CACHED_FACES)
def poker_hand(name: HandName, level: int, played: int, played_this_round: int) -> PokerHand:
    chips, mult = hand_base(name, level)
    return PokerHand(
        name=name,
        level=level,
        chips=chips,
        mult=mult,
        level_chips=CONTENT.hands[name].level_chips,
        level_mult=CONTENT.hands[name].level_mult,
        played=played,
        played_this_round=played_this_round,
    )


def _goods(
    index: int,
    name: str,
    cost: int,
    sell_value: int = 0,
    edition: Edition | None = None,
    disabled: bool = False,
) -> _Goods:
    return _Goods(
        index=index,
        key=_key(name),
        name=name,
        rank=None,
        suit=None,
        chips=0,
        enhancement=None,
        edition=edition,
        debuffed=disabled,
        cost=cost,
        sell_value=sell_value,
    )


def _key(name: str) -> str:
    return name.lower().replace(" ", "_")
