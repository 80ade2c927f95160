"""Rule text. It is built from the effects that the engine runs, so the two cannot drift apart."""

from collections.abc import Iterable, Iterator
from typing import assert_never

from balatro_types import (
    Allowance,
    Alter,
    BossEffect,
    CardAbility,
    CardBonus,
    Condition,
    Count,
    Create,
    DisableCards,
    Edition,
    Enhancement,
    Event,
    FreePack,
    Gain,
    Growth,
    HandBonus,
    Income,
    Instant,
    JokerEffect,
    LevelUp,
    Modifier,
    Pay,
    Penalty,
    PenaltyRule,
    Place,
    Retrigger,
    Setting,
    Stat,
    Trait,
)

from balatro._generated import BlindType, BoosterType, TagType
from balatro.cards import Card
from balatro.content import CONTENT

_CARDS: dict[Trait, str] = {
    "any": "card",
    "Spades": "Spade",
    "Hearts": "Heart",
    "Clubs": "Club",
    "Diamonds": "Diamond",
    "face": "Jack, Queen or King",
    "ace": "Ace",
    "low": "2, 3, 4 or 5",
    "even": "2, 4, 6, 8 or 10",
    "odd": "3, 5, 7 or 9",
    "enhanced": "enhanced card",
    "played_this_ante": "card already played in this ante",
}
_SITUATIONS: dict[Condition, str] = {
    "first_hand": "on the round's first hand",
    "last_hand": "when no hands are left after this one",
    "no_discards_left": "when no discards are left",
    "three_cards_or_fewer": "when at most 3 cards are played",
    "repeated_hand": "when this hand type has already scored in the round",
    "no_faces": "when no Jack, Queen or King is played",
}
_COUNTS: dict[Count, str] = {
    "jokers": "joker you own",
    "empty_joker_slots": "empty joker slot",
    "joker_sell_value": "$1 that your jokers would sell for",
    "discards_left": "discard left",
    "dollars": "$1 you have",
    "five_dollars": "$5 you have",
    "draw_pile": "card in the draw pile",
    "enhanced_cards": "enhanced card in your deck",
    "favourite_hand_plays": "time that your favourite hand has scored",
    "blinds_skipped": "blind skipped",
}
_EVENTS: dict[Event, str] = {
    "hand_played": "before each hand scores",
    "hand_scored": "after each hand scores",
    "discard": "with each discard",
    "round_won": "with each round won",
    "planet_used": "with each planet used",
    "tarot_used": "with each tarot used",
    "reroll": "with each reroll",
    "pack_opened": "with each pack opened",
    "sale": "with each card sold",
}
_SETTINGS: dict[Setting, str] = {
    "hands": "Hands a round {:+}",
    "discards": "Discards a round {:+}",
    "hand_size": "Hand size {:+}",
    "joker_slots": "Joker slots {:+}",
    "consumable_slots": "Consumable slots {:+}",
    "shop_slots": "Cards in the shop {:+}",
    "discount_percent": "Discount on cards, packs and vouchers {:+}%",
    "reroll_cost": "Dollars a reroll {:+}",
    "free_rerolls": "Free rerolls a shop {:+}",
    "interest_cap": "Most dollars of interest {:+}",
}
_PENALTIES: dict[PenaltyRule, str] = {
    "void_short_hands": "A play of fewer than {} cards scores nothing",
    "void_repeated_types": "A hand type that has scored in this round scores nothing again",
    "void_other_types": "After the first hand, any other hand type scores nothing",
    "halve_base": "A hand type's chips and mult are halved, rounding up",
    "lower_level": "The played hand type's level falls by {} for good before it scores, to 1 at least",
    "charge_per_card": "Each card played costs ${}, even into debt",
    "favourite_takes_all": "Playing your favourite hand costs all your money",
    "lose_held_cards": "After each hand, {} held cards are discarded at random",
    "fixed_refill": "After a hand or a discard you draw exactly {} cards",
    "disable_joker": "For each hand, one random joker neither scores nor grows",
    "force_card": "One random held card must be in the next play or discard",
}


def joker_text(effects: Iterable[JokerEffect], edition: Edition | None) -> str:
    clauses = [_joker_clause(effect) for effect in effects]
    if edition:
        extra = CONTENT.editions[edition]
        if extra.gain:
            clauses.append(f"{edition}: {_gain(extra.gain)}")
        if extra.modifier:
            clauses.append(f"{edition}: {_modifier(extra.modifier).lower()}")
    return _sentences(clauses)


def card_text(card: Card) -> str:
    return _sentences(_card_clauses(card.chips, card.enhancement, card.ability))


def blind_text(blind: BlindType) -> str:
    target = f"The target is {blind.target_factor:.10g}x the ante's base"
    return _sentences([target, _boss_clause(blind.effect)] if blind.effect else [target])


def instant_text(effect: Instant) -> str:
    return _sentences([_instant_clause(effect)])


def tag_text(tag: TagType) -> str:
    moment = "When this ante's boss is cashed out" if tag.after_boss else "At once"
    return _sentences([f"{moment}, {_instant_clause(tag.effect)}"])


def voucher_text(effect: Modifier) -> str:
    return _sentences([f"{_modifier(effect)} for the rest of the game"])


def booster_text(booster: BoosterType) -> str:
    verb = "use" if booster.type in ("tarot", "planet") else "keep"
    return _sentences([f"{verb} up to {booster.picks} of {_several(booster.shown, booster.type)}"])


def _card_clauses(
    chips: int, enhancement: Enhancement | None, ability: CardAbility | None
) -> Iterator[str]:
    ability = ability or CardAbility()
    if enhancement == "stone":
        yield "no rank or suit, and always scores"
    if enhancement == "wild":
        yield "counts as every suit"
    gains = [_amount("chips", chips)] if chips else []
    if gains := gains + [_gain(gain) for gain in ability.scored]:
        yield f"{' and '.join(gains)} when scored"
    yield from (f"{_gain(gain)} while held" for gain in ability.held)
    if ability.round_end_dollars:
        yield f"${ability.round_end_dollars} if held when the round is won"
    if ability.breaks_one_in:
        yield f"breaks after scoring{_odds(ability.breaks_one_in)}"


def _joker_clause(effect: JokerEffect) -> str:
    match effect:
        case HandBonus():
            amount = _amount(effect.stat, effect.amount)
            if effect.per and effect.stat == "xmult":
                amount = f"x1 mult, and {effect.amount:.10g} more"
            return f"{amount}{_per(effect.per)}{_when(effect.when)}"
        case CardBonus():
            return f"{_each(effect.place, effect.cards)} gives {_gain(effect)}"
        case Retrigger():
            again = _several(effect.times, "more time")
            return f"{_each(effect.place, effect.cards)} acts {again}{_when(effect.when)}"
        case Growth():
            change = f"{'rises' if effect.step > 0 else 'falls'} by {abs(effect.step):.10g}"
            moment = _EVENTS[effect.event] + _when(effect.when)
            end = "; when it is used up the joker leaves" if effect.step < 0 else ""
            return f"{_amount(effect.stat, effect.amount)}, which {change} {moment}{end}"
        case Income():
            return f"pays ${effect.dollars} at cash-out{_per(effect.per)}"
        case Modifier():
            return _modifier(effect)
        case _:
            assert_never(effect)


def _boss_clause(effect: BossEffect) -> str:
    match effect:
        case DisableCards():
            until = " until you sell a joker" if effect.until_sale else ""
            return f"each {_CARDS[effect.cards]} is disabled{until}"
        case Allowance():
            return f"the round has {_several(effect.amount, effect.setting.removesuffix('s'))}"
        case Penalty():
            return _PENALTIES[effect.rule].format(effect.amount)
        case Modifier():
            return _modifier(effect)
        case _:
            assert_never(effect)


def _instant_clause(effect: Instant) -> str:
    match effect:
        case Alter():
            return _alteration(effect)
        case LevelUp():
            hand = effect.hand or "your favourite hand"
            return f"raise {hand} by {_several(effect.levels, 'level')}"
        case Pay(per=None):
            return f"gain ${effect.dollars}"
        case Pay():
            return f"gain $1{_per(effect.per)}, up to ${effect.dollars}"
        case Create():
            noun = " ".join(filter(None, ["random", effect.rarity, effect.what]))
            return f"gain {_several(effect.count, noun)}, as far as there is room"
        case FreePack():
            return f"open the largest {effect.type.replace('_', ' ')} pack for free"
        case _:
            assert_never(effect)


def _alteration(effect: Alter) -> str:
    span = "" if effect.min_cards == effect.max_cards else f"{effect.min_cards} to "
    cards = span + _several(effect.max_cards, "chosen card")
    match effect.change:
        case "Spades" | "Hearts" | "Clubs" | "Diamonds":
            return f"change the suit of {cards} to {effect.change}"
        case "raise_rank":
            return f"raise {cards} by one rank; an Ace becomes a 2"
        case "remove":
            return f"remove {cards} from the deck"
        case "copy":
            return f"of {cards}, turn the first into a copy of the last"
        case enhancement:
            clauses = _card_clauses(0, enhancement, CONTENT.enhancements[enhancement])
            return f"give {cards} the {enhancement} enhancement: {'; '.join(clauses)}"


def _amount(stat: Stat, amount: float) -> str:
    if stat == "money":
        return f"${amount:.10g}"
    return f"x{amount:.10g} mult" if stat == "xmult" else f"+{amount:.10g} {stat}"


def _gain(gain: Gain | CardBonus) -> str:
    return _amount(gain.stat, gain.amount) + _odds(gain.one_in)


def _odds(one_in: int | None) -> str:
    return f" (1 chance in {one_in})" if one_in else ""


def _modifier(effect: Modifier) -> str:
    return _SETTINGS[effect.setting].format(effect.amount)


def _each(place: Place, trait: Trait) -> str:
    return f"the first {place} card" if trait == "first" else f"each {place} {_CARDS[trait]}"


def _when(condition: Condition | None) -> str:
    if condition is None:
        return ""
    return " " + _SITUATIONS.get(condition, f"when the hand contains {condition}")


def _per(count: Count | None) -> str:
    return f" for each {_COUNTS[count]}" if count else ""


def _several(count: int, noun: str) -> str:
    return f"{count} {noun.replace('_', ' ')}{'' if count == 1 else 's'}"


def _sentences(clauses: Iterable[str]) -> str:
    """Capitalized, but for the x of a factor."""
    return " ".join(f"{c if c.startswith('x') else c[0].upper() + c[1:]}." for c in clauses)
