"""Drawing new cards at random. A card that is owned or on show is not drawn again."""

from math import fsum
from typing import Literal

from balatro_types import Edition, PackType, Rarity

from balatro._generated import BoosterType
from balatro.cards import RANKS, SUITS, Card, Consumable, Joker, Ware
from balatro.chance import Stream
from balatro.content import CONTENT
from balatro.state import Game, OpenPack


def draw_ware(game: Game, stream: Stream, what: PackType, rarity: Rarity | None = None) -> Ware:
    in_sight = [*game.jokers, *game.consumables, *game.shelves.cards]
    if game.pack:
        in_sight += [card for card in game.pack.cards if not isinstance(card, Card)]
    taken = {ware.type.name for ware in in_sight}
    if what == "joker":
        rarity = rarity or stream.weighted(CONTENT.rarity_weights.items())
        unseen = [joker for joker in CONTENT.jokers if joker.name not in taken]
        jokers = [joker for joker in unseen if joker.rarity == rarity] or unseen
        return Joker(stream.pick(jokers), _draw_edition(stream, "joker"))
    known = [
        each
        for each in (CONTENT.tarots if what == "tarot" else CONTENT.planets)
        if each.after is None or each.after in game.played
    ]
    chosen = stream.pick([each for each in known if each.name not in taken] or known)
    return Consumable(chosen, "Tarot" if what == "tarot" else "Planet")


def open_pack(game: Game, booster: BoosterType) -> None:
    stream = game.chance.packs
    game.pack = pack = OpenPack(booster.type, [], booster.picks, return_to=game.phase)
    game.phase = "pack_opening"
    for _ in range(booster.shown):
        is_card = booster.type == "playing_card"
        pack.cards.append(_draw_card(stream) if is_card else draw_ware(game, stream, booster.type))
    if booster.type == "tarot":
        game.draw_pile = game.chance.pack_hands.shuffled(game.deck)
        game.draw()
    game.announce("pack_opened")


def _draw_card(stream: Stream) -> Card:
    card = Card(stream.pick(RANKS), stream.pick(SUITS), edition=_draw_edition(stream, "card"))
    if stream.one_in(CONTENT.enhanced_one_in):
        card.enhancement = stream.pick(list(CONTENT.enhancements))
    return card


def _draw_edition(stream: Stream, bearer: Literal["joker", "card"]) -> Edition | None:
    chances: dict[Edition | None, float] = {
        name: edition.chance
        for name, edition in CONTENT.editions.items()
        if bearer == "joker" or not edition.modifier
    }
    return stream.weighted([*chances.items(), (None, 1 - fsum(chances.values()))])
