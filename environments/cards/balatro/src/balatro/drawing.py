"""The table as text. It is drawn from observations alone, so it shows nothing that is hidden."""

from collections.abc import Iterator, Sequence
from textwrap import wrap
from typing import Final, NamedTuple, TypeAlias

import balatro_types as types
from balatro_types import Action, Observation, PlayingCard

_WIDTH: Final = 76
_MARGIN: Final = 9

_Goods: TypeAlias = types.JokerCard | types.ConsumableCard | types.VoucherCard | types.BoosterCard


class Move(NamedTuple):
    action: Action
    before: Observation
    """The observation in which the action's indices count."""


def draw(seen: Observation, move: Move | None) -> str:
    progress, have, blind = seen.progress, seen.resources, seen.blind
    phase = seen.phase.replace("_", " ")
    if seen.phase == "game_over":
        phase = "the game is won" if progress.won else "the game is lost"
    is_in_play = seen.phase in ("selecting_hand", "game_over")
    target = (
        f"{have.chips:,} of {blind.target_chips:,}" if is_in_play else f"{blind.target_chips:,}"
    )
    skip = blind.skip_tag if seen.phase == "blind_select" else None
    wares = [*seen.shop.cards, *seen.shop.vouchers, *seen.shop.boosters]
    rows = {
        "Last": [_told(move, seen)] if move else [],
        "Blind": [
            f"{blind.name}: {target} chips, for ${blind.dollar_reward}",
            *([blind.rule] if blind.boss and not blind.disabled else []),
            *([f"To skip it gives {skip.name}: {skip.rule}"] if skip else []),
        ],
        "Left": [f"hands {have.hands_left}, discards {have.discards_left}"] if is_in_play else [],
        "Hand": list(_columns(seen.hand)),
        "Jokers": [_explained(card) for card in seen.jokers] or ["none"],
        "Held": [_explained(card) for card in seen.consumables],
        "Vouchers": [", ".join(card.name for card in seen.vouchers)] if seen.vouchers else [],
        "Tags": [", ".join(tag.name for tag in seen.tags)] if seen.tags else [],
        "Shop": [f"${card.cost} {_explained(card)}" for card in wares],
        "Reroll": [f"${have.reroll_cost}"] if seen.phase == "shop" else [],
        "Pack": [f"{card.index} {_explained(card)}" for card in seen.pack.cards],
    }
    heading = (
        f"Ante {progress.ante} of {progress.win_ante}, {phase}. "
        f"${have.money}. Blinds cleared: {progress.rounds_cleared}."
    )
    return "\n".join([heading, *(line for row in rows.items() for line in _labelled(*row))])


def _labelled(label: str, entries: Sequence[str]) -> Iterator[str]:
    for entry in entries:
        for line in wrap(entry, _WIDTH - _MARGIN, subsequent_indent="    "):
            yield f"{label:<{_MARGIN}}{line}"
            label = ""


def _columns(hand: Sequence[PlayingCard]) -> Iterator[str]:
    cells = [f"{card.index} {_name(card)}" for card in hand]
    width = max(map(len, cells), default=0) + 2
    across = max((_WIDTH - _MARGIN) // width, 1)
    for start in range(0, len(cells), across):
        yield "".join(cell.ljust(width) for cell in cells[start : start + across])


def _name(card: PlayingCard | _Goods) -> str:
    enhancement = None if card.enhancement == "stone" else card.enhancement  # that is its name
    marks = [mark for mark in (enhancement, card.edition, card.debuffed and "disabled") if mark]
    return f"{card.name} ({', '.join(marks)})" if marks else card.name


def _explained(card: PlayingCard | _Goods) -> str:
    return _name(card) if isinstance(card, PlayingCard) else f"{_name(card)}: {card.rule}"


def _told(move: Move, after: Observation) -> str:
    action, before = move

    def cards(indices: Sequence[int]) -> str:
        return ", ".join(_name(before.hand[index]) for index in indices)

    def on(indices: Sequence[int]) -> str:
        return f" on {cards(indices)}" if indices else ""

    def bought(card: _Goods) -> str:
        return f"Bought {_name(card)} for ${card.cost}"

    match action:
        case types.PlayHand() if hand := after.last_hand:
            worth = f"{hand.chips:,g} x {hand.mult:,g} = {hand.score:,}"
            scored = "voided by the boss" if hand.voided else worth
            return f"Played {cards(action.card_indices)}: {hand.hand_type}, {scored}"
        case types.Discard():
            return f"Discarded {cards(action.card_indices)}"
        case types.SelectBlind():
            return f"Started {before.blind.name}"
        case types.SkipBlind():
            return f"Skipped {before.blind.name}"
        case types.CashOut():
            return f"Collected ${after.resources.money - before.resources.money}"
        case types.NextRound():
            return "Left the shop"
        case types.RerollShop():
            return f"Rerolled the shop for ${before.resources.money - after.resources.money}"
        case types.BuyCard():
            return bought(before.shop.cards[action.target_index])
        case types.RedeemVoucher():
            return bought(before.shop.vouchers[action.target_index])
        case types.OpenBooster():
            return bought(before.shop.boosters[action.target_index])
        case types.PickPackCard():
            return f"Took {_name(before.pack.cards[action.target_index])}{on(action.card_indices)}"
        case types.SkipPack():
            return "Closed the pack"
        case types.UseConsumable():
            return f"Used {_name(before.consumables[action.target_index])}{on(action.card_indices)}"
        case types.SellJoker() | types.SellConsumable():
            row = before.jokers if isinstance(action, types.SellJoker) else before.consumables
            sold = row[action.target_index]
            return f"Sold {_name(sold)} for ${sold.sell_value}"
        case types.SwapJokerLeft() | types.SwapJokerRight():
            return f"Moved {_name(before.jokers[action.target_index])} {_last_word(action)}"
        case types.SwapHandLeft() | types.SwapHandRight():
            return f"Moved {cards([action.target_index])} {_last_word(action)}"
        case types.SortHandByRank() | types.SortHandBySuit():
            return f"Sorted the hand by {_last_word(action)}"
    return action.kind


def _last_word(action: Action) -> str:
    return action.kind.rpartition("_")[2]
