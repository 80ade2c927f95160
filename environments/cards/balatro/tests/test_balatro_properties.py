"""What holds for any play, tried on seeded random games."""

import json
import pickle
from collections import Counter
from random import Random
from typing import get_args

import pytest
from balatro.content import CONTENT
from balatro_types import ActionKind, Phase

from evopolicygym.authoring import InvalidAction

KINDS = get_args(ActionKind)
WITH_BOTH = {"use_consumable", "pick_pack_card"}
WITH_CARDS = {"play_hand", "discard", *WITH_BOTH}
WITH_TARGET = {
    k for k in KINDS if k.startswith(("swap", "sell", "buy", "redeem", "open"))
} | WITH_BOTH


def legal_action(seen, random):
    entries = seen["legal_actions"]
    # Left to even odds, a game would sell all it has and do little but shuffle its cards.
    weights = [0.1 if entry["kind"].startswith(("s", "next")) else 1 for entry in entries]
    (entry,) = random.choices(entries, weights)
    kind, required = entry["kind"], entry["required_card"]
    cards = random.sample(
        range(len(seen["hand"])), random.randint(entry["min_cards"], entry["max_cards"])
    )
    if required is not None and required not in cards:
        cards[0] = required
    target = random.choice(entry["target_indices"]) if kind in WITH_TARGET else None
    return kind, target, cards if kind in WITH_CARDS else None


def any_action(seen, random):
    listed = [entry["kind"] for entry in seen["legal_actions"]]
    kind = random.choice(random.choice([KINDS, listed]))
    cards = random.sample(range(len(seen["hand"]) + 5), random.randint(kind not in WITH_BOTH, 5))
    cards = cards[: random.choice([kind not in WITH_BOTH, 1, 2, 5])]
    target = random.randrange(random.choice([2, 4, 10]))
    return kind, target if kind in WITH_TARGET else None, cards if kind in WITH_CARDS else None


def is_listed(seen, kind, target, cards):
    """What the benchmark file says of LegalAction, written out."""
    cards = cards or []
    return all(card < len(seen["hand"]) for card in cards) and any(
        entry["kind"] == kind
        and (target is None or target in entry["target_indices"])
        and entry["min_cards"] <= len(cards) <= entry["max_cards"]
        and entry["required_card"] in (None, *cards)
        for entry in seen["legal_actions"]
    )


def help_along(game):
    """Random play rarely clears a blind. This makes its last hand do so."""
    if game.phase == "selecting_hand" and game.round.hands_left == 1:
        game.round.chips = game.target(game.blind)


@pytest.mark.parametrize("seeds", [range(500), range(500, 1000)])
def test_1000_games_of_random_legal_play(table, seeds):
    for seed in seeds:
        game, random, total = table(seed), Random(seed), 0
        while game.seen["legal_actions"]:
            game.do(*legal_action(game.seen, random))
            total += game.step.reward
        assert game.step.terminated
        assert total == game.seen["progress"]["rounds_cleared"]


def test_long_random_games_meet_all_content_and_lose_no_card(table):
    met, kinds, phases = set(), Counter(), set()
    for seed in range(40):
        played, random = table(seed), Random(seed)
        game = played.game
        while played.seen["legal_actions"]:
            help_along(game)
            game.money = max(game.money, 25 if seed % 4 and game.phase == "round_eval" else -99)
            seen = played.do(*legal_action(played.seen, random))
            owned = seen["jokers"] + seen["consumables"] + seen["vouchers"] + seen["pack"]["cards"]
            met.update(card["name"] for card in [*owned, seen["blind"]])
            phases.add(seen["phase"])
            piles = game.hand + game.draw_pile + (game.round.discard_pile if game.round else [])
            assert sorted(map(id, piles)) == sorted(map(id, game.deck))
            assert len(seen["jokers"]) <= seen["resources"]["joker_slots"]
            assert len(seen["consumables"]) <= seen["resources"]["consumable_slots"]
            assert len({joker["name"] for joker in seen["jokers"]}) == len(seen["jokers"])
        kinds.update(played.step.metrics["actions"])

    content = [*CONTENT.bosses, *CONTENT.tarots, *CONTENT.jokers]
    assert {each.name for each in content} - met == set()
    assert (set(kinds), phases) == (set(KINDS), set(get_args(Phase)))


def test_legal_actions_agrees_with_step_and_a_refusal_changes_nothing(table):
    accepted, refused = set(), set()
    for seed in range(8):
        # Only `tried` is given illegal actions, so any trace that they left would part the two.
        tried, clean, random = table(seed, money=60), table(seed, money=60), Random(seed)
        for game in (tried, clean):
            game.do("skip_blind")
        while tried.seen["legal_actions"]:
            for game in (tried, clean):
                help_along(game.game)
            before = pickle.dumps(tried.game) if random.random() < 0.05 else None
            while not is_listed(tried.seen, *(action := any_action(tried.seen, random))):
                with pytest.raises(InvalidAction, match=r"\w"):
                    tried.do(*action)
                refused.add(action[0])
            assert before is None or before == pickle.dumps(tried.game)
            if action[0].startswith(("sell", "skip")) and random.random() < 0.8:
                continue
            assert tried.do(*action) == clean.do(*action)
            assert tried.step == clean.step
            accepted.add(action[0])
    assert accepted == refused == set(KINDS)


def test_the_order_of_the_draw_pile_and_the_seed_do_not_show(table):
    seed = 8_170_354_926_481
    one, other = table(seed), table(seed)
    for game in (one, other):
        game.do("select_blind")
    other.game.draw_pile.reverse()
    other.game.chance = table(1).game.chance
    # As text, so that the order of keys counts too.
    texts = [json.dumps(game.do("sort_hand_by_suit")) for game in (one, other)]

    assert texts[0] == texts[1]
    assert str(seed) not in texts[0]
    assert one.do("discard", cards=[0])["hand"] != other.do("discard", cards=[0])["hand"]


def test_rerolls_shift_the_shops_cards_and_nothing_else(table):
    def later(rerolls):
        game = table(5).visit_shop(money=100)
        for _ in range(rerolls):
            game.do("reroll_shop")
        game.do("next_round")
        dealt = game.do("select_blind")["hand"]
        game.visit_shop(money=0).do("next_round")
        seen = game.visit_shop(money=0).seen
        return seen["shop"].pop("cards"), dealt, seen["shop"], seen["rules"], seen["blind"]

    (cards, *rest), (other_cards, *other_rest) = later(rerolls=5), later(rerolls=0)
    assert cards != other_cards
    assert rest == other_rest
