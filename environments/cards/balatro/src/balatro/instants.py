"""What tarots, planets and tags do."""

from collections.abc import Sequence
from typing import assert_never

from balatro_types import Alter, Change, Create, FreePack, Instant, LevelUp, Pay

from balatro.cards import RANKS, Card, Consumable
from balatro.content import CONTENT
from balatro.state import Game
from balatro.supply import draw_ware, open_pack


def consume(game: Game, consumable: Consumable, chosen: Sequence[Card]) -> None:
    """Use a consumable that has already left its slot or pack."""
    perform(game, consumable.type.effect, chosen)
    game.announce("tarot_used" if consumable.set == "Tarot" else "planet_used")


def perform(game: Game, effect: Instant, chosen: Sequence[Card] = ()) -> None:
    match effect:
        case Alter():
            for card in chosen:
                _alter(game, card, effect.change, model=chosen[-1])
        case LevelUp():
            game.levels[effect.hand or game.favourite_hand] += effect.levels
        case Pay():
            game.earn(min(game.count(effect.per), effect.dollars) if effect.per else effect.dollars)
        case Create():
            for _ in range(min(effect.count, room_to_create(game, effect))):
                game.acquire(draw_ware(game, game.chance.gifts, effect.what, effect.rarity))
        case FreePack():
            packs = (pack for pack in CONTENT.packs if pack.type == effect.type)
            open_pack(game, max(packs, key=lambda pack: pack.price))
        case _:
            assert_never(effect)


def room_to_create(game: Game, effect: Create) -> int:
    return game.free_slots("joker" if effect.what == "joker" else "consumable")


def _alter(game: Game, card: Card, change: Change, model: Card) -> None:
    match change:
        case "Spades" | "Hearts" | "Clubs" | "Diamonds":
            card.suit = change
        case "raise_rank":
            card.rank = RANKS[(RANKS.index(card.rank) + 1) % len(RANKS)]
        case "remove":
            game.hand.remove(card)
            game.deck.remove(card)
        case "copy":
            card.rank, card.suit = model.rank, model.suit
            card.enhancement, card.edition = model.enhancement, model.edition
        case _:
            card.enhancement = change
