"""The table as text, through whole games of random legal moves."""

import random

from balatro import BalatroBenchmark

from evopolicygym import Episode
from evopolicygym.authoring import EpisodeSpec
from evopolicygym.episode import Rules

RULES = Rules(BalatroBenchmark())


def words(text):
    return " ".join(text.split())


def any_move(seen, chance):
    entry = chance.choice(seen["legal_actions"])
    action = {"kind": entry["kind"]}
    if entry["target_indices"]:
        action["target_index"] = chance.choice(entry["target_indices"])
    if entry["kind"] in ("play_hand", "discard", "use_consumable", "pick_pack_card"):
        cards = chance.sample(range(len(seen["hand"])), len(seen["hand"]))
        cards.sort(key=lambda index: index != entry["required_card"])
        action["card_indices"] = cards[: entry["max_cards"]]
    return action


def game(seed, *, is_drawn):
    """A rich player, whose every hand clears its blind, so that all phases are reached."""
    chance = random.Random(seed)
    with Episode(RULES, EpisodeSpec(seed)) as episode:
        seen = episode.reset()
        state = episode.environment.game
        while not episode.done and episode.steps < 250:
            state.money = max(state.money, 20)
            if state.round:
                state.round.chips = state.target(state.blind)
            before, action = seen, any_move(seen, chance)
            seen = episode.step(action).observation
            yield before, action, seen, episode.draw() if is_drawn else None


def test_every_card_in_sight_is_named_and_drawing_changes_nothing():
    kinds = set()
    for seed in range(4):
        both = zip(game(seed, is_drawn=True), game(seed, is_drawn=False), strict=True)
        for (before, action, seen, drawing), undrawn in both:
            assert (before, action, seen) == undrawn[:3]
            kinds.add(action["kind"])
            shown = [*seen["hand"], *seen["jokers"], *seen["consumables"], *seen["pack"]["cards"]]
            shown += [card for shelf in seen["shop"].values() for card in shelf]
            assert all(card["name"] in words(drawing) for card in shown)
            assert max(map(len, drawing.splitlines())) <= 76
            last = words(drawing.partition("\nLast")[2].partition("\nBlind")[0])
            assert "_" not in last
            assert all(before["hand"][at]["name"] in last for at in action.get("card_indices", ()))
    assert len(kinds) == 21


def test_a_played_hand_and_a_purchase_are_told():
    with Episode(RULES, EpisodeSpec(8)) as episode:
        episode.reset()
        episode.step({"kind": "select_blind"})
        for cards in ([1, 2, 6, 7, 0], [1, 3, 4, 5, 7]):
            hand = episode.step({"kind": "play_hand", "card_indices": cards}).observation
            played = hand["last_hand"]
            told = f"{played['hand_type']}, {played['chips']:g} x {played['mult']:g} = "
            assert f"{told}{played['score']}" in words(episode.draw())
        ware = episode.step({"kind": "cash_out"}).observation["shop"]["cards"][0]
        assert f"${ware['cost']} {ware['name']}: {ware['rule']}" in words(episode.draw())
        episode.step({"kind": "buy_card", "target_index": 0})
        assert f"Bought {ware['name']} for ${ware['cost']}" in episode.draw()
