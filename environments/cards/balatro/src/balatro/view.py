"""The observation of a game. Of the draw pile it gives only counts, and of chance nothing."""

from functools import lru_cache
from typing import Final

from balatro_types import (
    Blind,
    ConsumableCard,
    Deck,
    HandName,
    JokerCard,
    Observation,
    Pack,
    Progress,
    Resources,
    Rules,
    Shop,
)

from balatro import faces
from balatro._generated import BlindType
from balatro.cards import RANKS, SUITS, Card, Joker, Ware
from balatro.legality import legal_actions
from balatro.shop import free_rerolls, reroll_cost
from balatro.state import DOLLARS_PER_INTEREST, LAST_ANTE, Game

_CLOSED_SHOP: Final = Shop(cards=[], vouchers=[], boosters=[])
_NO_SUITS: Final = dict.fromkeys(SUITS, 0)
_NO_RANKS: Final = dict.fromkeys(RANKS, 0)
_NO_PACK: Final = Pack(type=None, choices_remaining=0, cards=[])


def observe(game: Game, steps: int) -> Observation:
    settings, round = game.settings(), game.round
    discount = settings["discount_percent"]
    disabled_joker = round and round.disabled_joker
    barred = game.disabled_trait()
    played_this_round = round.played if round else {}
    return Observation(
        phase=game.phase,
        progress=Progress(
            ante=game.ante,
            rounds_cleared=game.blinds_cleared,
            win_ante=LAST_ANTE,
            blind_on_deck=game.stage,
            won=game.won,
            steps=steps,
        ),
        resources=Resources(
            money=game.money,
            chips=round.chips if round else 0,
            hands_left=round.hands_left if round else settings["hands"],
            discards_left=round.discards_left if round else settings["discards"],
            reroll_cost=reroll_cost(game),
            free_rerolls=free_rerolls(game),
            hand_size=settings["hand_size"],
            joker_slots=settings["joker_slots"],
            consumable_slots=settings["consumable_slots"],
        ),
        rules=_rules(
            settings["interest_cap"],
            discount,
            game.favourite_hand,
            game.boss,
            game.target(game.boss),
        ),
        blind=_blind(game),
        last_hand=game.last_hand,
        round_earnings=round.earnings if round else None,
        hand=[
            faces.playing_card(i, card, bool(barred) and barred in card.traits)
            for i, card in enumerate(game.hand)
        ],
        jokers=[
            faces.joker(i, j, discount, j is disabled_joker) for i, j in enumerate(game.jokers)
        ],
        consumables=[
            faces.consumable(i, c.type, c.set, discount) for i, c in enumerate(game.consumables)
        ],
        shop=_shop(game, discount),
        pack=_pack(game, discount),
        deck=_deck(game),
        poker_hands=[
            faces.poker_hand(name, level, game.played.get(name, 0), played_this_round.get(name, 0))
            for name, level in game.levels.items()
        ],
        vouchers=[faces.voucher(i, voucher, discount) for i, voucher in enumerate(game.vouchers)],
        tags=[faces.tag(tag) for tag in game.tags],
        legal_actions=legal_actions(game),
    )


@lru_cache(maxsize=1024)
def _rules(
    interest_cap: int, discount: int, favourite: HandName, boss: BlindType, target: int
) -> Rules:
    return Rules(
        dollars_per_interest=DOLLARS_PER_INTEREST,
        interest_cap=interest_cap,
        discount_percent=discount,
        favourite_hand=favourite,
        ante_boss=faces.blind(boss, target),
    )


def _blind(game: Game) -> Blind:
    blind, round = game.blind, game.round
    if round is None:
        return faces.blind(blind, game.target(blind), game.skip_tags.get(game.stage))
    lifted = round.effect is not blind.effect
    return faces.blind(blind, game.target(blind), None, lifted, round.triggered)


def _shop(game: Game, discount: int) -> Shop:
    if (game.pack.return_to if game.pack else game.phase) != "shop":
        return _CLOSED_SHOP
    return Shop(
        cards=[_ware(i, ware, discount) for i, ware in enumerate(game.shelves.cards)],
        vouchers=[faces.voucher(i, each, discount) for i, each in enumerate(game.voucher_on_sale)],
        boosters=[faces.booster(i, each, discount) for i, each in enumerate(game.shelves.boosters)],
    )


def _pack(game: Game, discount: int) -> Pack:
    if game.pack is None:
        return _NO_PACK
    cards = [
        faces.playing_card(i, item) if isinstance(item, Card) else _ware(i, item, discount)
        for i, item in enumerate(game.pack.cards)
    ]
    return Pack(type=game.pack.type, choices_remaining=game.pack.picks_left, cards=cards)


def _ware(index: int, ware: Ware, discount: int) -> JokerCard | ConsumableCard:
    if isinstance(ware, Joker):
        return faces.joker(index, ware, discount)
    return faces.consumable(index, ware.type, ware.set, discount)


def _deck(game: Game) -> Deck:
    # The keys are laid out first: in the order met, they would betray the order of the pile.
    suits, ranks = _NO_SUITS.copy(), _NO_RANKS.copy()
    for card in game.draw_pile:
        if card.enhancement != "stone":
            suits[card.suit] += 1
            ranks[card.rank] += 1
    return Deck(
        draw_pile=len(game.draw_pile),
        discard_pile=len(game.round.discard_pile) if game.round else 0,
        suit_counts=suits,
        rank_counts=ranks,
    )
