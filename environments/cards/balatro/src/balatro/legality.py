"""What is legal now. Refusals and `legal_actions` both come from `_verdicts`, so they agree."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Final, NamedTuple, TypeAlias, assert_never

from balatro_types import Action, ActionKind, Alter, Create, LegalAction, Phase

from balatro.cards import Card, Consumable, Ware
from balatro.content import CONTENT
from balatro.instants import room_to_create
from balatro.poker import FULL_HAND
from balatro.shop import reroll_cost
from balatro.state import Game


class _Choice(NamedTuple):
    """The cards of the hand that an action may name."""

    fewest: int = 0
    most: int = 0
    required: int | None = None


_Verdict: TypeAlias = _Choice | str
"""What an action may choose, or else why it is refused."""

_ALLOWED: Final = _Choice()
_ALWAYS: Final[tuple[ActionKind, ...]] = (
    "use_consumable",
    "sell_joker",
    "sell_consumable",
    "swap_joker_left",
    "swap_joker_right",
)
_ARRANGING: Final[tuple[ActionKind, ...]] = (
    "swap_hand_left",
    "swap_hand_right",
    "sort_hand_by_rank",
    "sort_hand_by_suit",
)
_KINDS: Final[dict[Phase, tuple[ActionKind, ...]]] = {
    "blind_select": ("select_blind", "skip_blind", *_ALWAYS),
    "selecting_hand": ("play_hand", "discard", *_ALWAYS, *_ARRANGING),
    "round_eval": ("cash_out", *_ALWAYS),
    "shop": ("buy_card", "redeem_voucher", "open_booster", "reroll_shop", "next_round", *_ALWAYS),
    "pack_opening": ("pick_pack_card", "skip_pack", *_ALWAYS, *_ARRANGING),
    "game_over": (),
}


def refusal(game: Game, action: Action) -> str | None:
    """Why `action` is illegal now, or None if it is legal."""
    if action.kind not in _KINDS[game.phase]:
        return f"{action.kind} is not possible in the phase {game.phase}"
    verdict = _verdicts(game, action.kind)
    if isinstance(verdict, list):
        target: int = getattr(action, "target_index")  # noqa: B009 (these kinds all have one)
        if target >= len(verdict):
            return f"target_index is {target}, but there are {len(verdict)} to choose from"
        verdict = verdict[target]
    if isinstance(verdict, str):
        return verdict
    return _refuse_cards(game, verdict, getattr(action, "card_indices", ()))


def legal_actions(game: Game) -> list[LegalAction]:
    entries = []
    for kind in _KINDS[game.phase]:
        verdicts = _verdicts(game, kind)
        if verdicts:
            entries += _entries(kind, tuple(verdicts) if isinstance(verdicts, list) else verdicts)
    return entries


@lru_cache(maxsize=4096)
def _entries(kind: ActionKind, verdicts: _Verdict | tuple[_Verdict, ...]) -> list[LegalAction]:
    targets: dict[_Choice, list[int]] = {}
    if isinstance(verdicts, _Choice):
        targets[verdicts] = []
    elif not isinstance(verdicts, str):
        for index, verdict in enumerate(verdicts):
            if isinstance(verdict, _Choice):
                targets.setdefault(verdict, []).append(index)
    return [
        LegalAction(
            kind=kind,
            target_indices=indices,
            min_cards=choice.fewest,
            max_cards=choice.most,
            required_card=choice.required,
        )
        for choice, indices in targets.items()
    ]


def _verdicts(game: Game, kind: ActionKind) -> _Verdict | list[_Verdict]:
    """For a kind of the present phase: a verdict, or one for each target if it has targets."""
    match kind:
        case "select_blind" | "cash_out" | "next_round" | "skip_pack":
            return _ALLOWED
        case "skip_blind":
            return "a boss cannot be skipped" if game.stage == "Boss" else _ALLOWED
        case "play_hand" | "discard":
            assert game.round
            if kind == "discard" and not game.round.discards_left:
                return "no discards are left"
            forced = game.round.forced_card
            required = game.hand.index(forced) if forced else None
            return _Choice(1, min(FULL_HAND, len(game.hand)), required)
        case "sort_hand_by_rank" | "sort_hand_by_suit":
            return _ALLOWED if game.hand else "no cards are held"
        case "reroll_shop":
            return _paying(game, reroll_cost(game))
        case "buy_card":
            return [
                _no_room(game, ware) or _paying(game, game.price(ware.list_price))
                for ware in game.shelves.cards
            ]
        case "redeem_voucher":
            return [_paying(game, game.price(CONTENT.voucher_price)) for _ in game.voucher_on_sale]
        case "open_booster":
            return [_paying(game, game.price(pack.price)) for pack in game.shelves.boosters]
        case "pick_pack_card":
            assert game.pack
            return [_picking(game, item) for item in game.pack.cards]
        case "use_consumable":
            return [_using(game, consumable) for consumable in game.consumables]
        case "sell_joker":
            return [_ALLOWED] * len(game.jokers)
        case "sell_consumable":
            return [_ALLOWED] * len(game.consumables)
        case "swap_joker_left" | "swap_hand_left" | "swap_joker_right" | "swap_hand_right":
            return _swapping(len(game.jokers if "joker" in kind else game.hand), "left" in kind)
        case _:
            assert_never(kind)


@cache
def _swapping(count: int, leftwards: bool) -> list[_Verdict]:
    row: list[_Verdict] = [_ALLOWED] * count
    if row:
        row[0 if leftwards else -1] = "it is already at that end"
    return row


def _paying(game: Game, price: int) -> _Verdict:
    return (
        _ALLOWED
        if price <= max(game.money, 0)
        else f"it costs ${price}, and you have ${game.money}"
    )


def _no_room(game: Game, ware: Ware) -> str | None:
    if isinstance(ware, Consumable):
        return None if game.free_slots("consumable") > 0 else "no consumable slot is free"
    own_slot = ware.edition == "negative"
    return None if game.free_slots("joker", own_slot) > 0 else "no joker slot is free"


def _picking(game: Game, item: Card | Ware) -> _Verdict:
    if isinstance(item, Consumable):
        return _using(game, item)
    return _ALLOWED if isinstance(item, Card) else _no_room(game, item) or _ALLOWED


def _using(game: Game, consumable: Consumable) -> _Verdict:
    effect, name = consumable.type.effect, consumable.type.name
    if isinstance(effect, Alter):
        if len(game.hand) < effect.min_cards:
            return f"{name} needs {effect.min_cards} or more cards in the hand"
        return _Choice(effect.min_cards, min(effect.max_cards, len(game.hand)))
    if isinstance(effect, Create):
        frees_a_slot = effect.what != "joker" and consumable in game.consumables
        if room_to_create(game, effect) + frees_a_slot <= 0:
            return f"no slot is free for what {name} creates"
    return _ALLOWED


def _refuse_cards(game: Game, choice: _Choice, indices: Sequence[int]) -> str | None:
    if indices and max(indices) >= len(game.hand):
        return f"card_indices has {max(indices)}, but the hand has {len(game.hand)} cards"
    if not choice.fewest <= len(indices) <= choice.most:
        span = choice.most if choice.fewest == choice.most else f"{choice.fewest} to {choice.most}"
        return f"card_indices must name {span} of the cards, not {len(indices)}"
    if choice.required is not None and choice.required not in indices:
        return f"the boss forces card {choice.required} into every play and discard"
    return None
