"""Buying, selling and opening packs."""

from collections.abc import Sequence

from balatro_types import DisableCards

from balatro.cards import Card, Consumable
from balatro.content import CONTENT
from balatro.instants import consume
from balatro.state import Game, Shelves
from balatro.supply import draw_ware, open_pack

_BOOSTERS_ON_SALE = 2


def open_shop(game: Game) -> None:
    game.phase = "shop"
    packs = [(pack, pack.weight) for pack in CONTENT.packs]
    game.shelves.boosters = [game.chance.boosters.weighted(packs) for _ in range(_BOOSTERS_ON_SALE)]
    _stock_cards(game, game.settings()["shop_slots"])


def leave_shop(game: Game) -> None:
    game.phase, game.shelves = "blind_select", Shelves()


def stock_voucher(game: Game) -> None:
    owned = {voucher.name for voucher in game.vouchers}
    eligible = [
        voucher
        for voucher in CONTENT.vouchers
        if voucher.name not in owned and (voucher.after is None or voucher.after in owned)
    ]
    game.voucher_on_sale = [game.chance.vouchers.pick(eligible)] if eligible else []


def free_rerolls(game: Game) -> int:
    return max(game.settings()["free_rerolls"] - game.shelves.free_rerolls_used, 0)


def reroll_cost(game: Game) -> int:
    return 0 if free_rerolls(game) else game.settings()["reroll_cost"] + game.shelves.paid_rerolls


def reroll(game: Game) -> None:
    game.spend(reroll_cost(game))
    if free_rerolls(game):
        game.shelves.free_rerolls_used += 1
    else:
        game.shelves.paid_rerolls += 1
    game.shelves.cards = []
    _stock_cards(game, game.settings()["shop_slots"])
    game.announce("reroll")


def buy_card(game: Game, index: int) -> None:
    ware = game.shelves.cards.pop(index)
    game.spend(game.price(ware.list_price))
    game.acquire(ware)


def redeem_voucher(game: Game, index: int) -> None:
    game.spend(game.price(CONTENT.voucher_price))
    voucher = game.voucher_on_sale.pop(index)
    game.vouchers.append(voucher)
    if voucher.effect.setting == "shop_slots":
        _stock_cards(game, voucher.effect.amount)


def open_booster(game: Game, index: int) -> None:
    booster = game.shelves.boosters.pop(index)
    game.spend(game.price(booster.price))
    open_pack(game, booster)


def pick_from_pack(game: Game, index: int, chosen: Sequence[Card]) -> None:
    assert game.pack
    item = game.pack.cards.pop(index)
    if isinstance(item, Consumable):
        consume(game, item, chosen)
    else:
        game.acquire(item)
    game.pack.picks_left -= 1
    if not game.pack.picks_left:
        close_pack(game)
    elif isinstance(item, Card):
        game.gather_cards()


def close_pack(game: Game) -> None:
    assert game.pack
    game.phase, game.pack = game.pack.return_to, None
    game.gather_cards()


def sell_joker(game: Game, index: int) -> None:
    game.earn(game.sell_value(game.jokers.pop(index)))
    game.announce("sale")
    if game.round and isinstance(effect := game.round.effect, DisableCards) and effect.until_sale:
        game.round.effect = None


def sell_consumable(game: Game, index: int) -> None:
    game.earn(game.sell_value(game.consumables.pop(index)))
    game.announce("sale")


def _stock_cards(game: Game, count: int) -> None:
    stream = game.chance.shop
    for _ in range(count):
        what = stream.weighted(CONTENT.shop_weights.items())
        game.shelves.cards.append(draw_ware(game, stream, what))
