"""Scores worked out from the rules: (base chips + card chips + ...) x (base mult ...)."""

from collections import Counter
from itertools import combinations
from typing import get_args

import pytest
from balatro.cards import RANKS, SUITS, Card
from balatro.poker import classify
from balatro_types import HandName

HANDS = [
    ("AS 9H 7C 4D 2S", "High Card", 16),  # (5 + 11) x 1
    ("KS KH 9C 4D 2S", "Pair", 60),  # (10 + 20) x 2
    ("JS JH 4C 4D AS", "Two Pair", 96),  # (20 + 28) x 2
    ("7S 7H 7C KD 2S", "Three of a Kind", 153),  # (30 + 21) x 3
    ("9S 5H 7C 6D 8S", "Straight", 260),  # (30 + 35) x 4
    ("AS 2H 3C 4D 5S", "Straight", 220),  # (30 + 25) x 4
    ("TS JH QC KD AS", "Straight", 324),  # (30 + 51) x 4
    ("QS KH AC 2D 3S", "High Card", 16),  # a straight does not wrap
    ("AH JH 8H 4H 2H", "Flush", 280),  # (35 + 35) x 4
    ("AH JH 8H 4H", "High Card", 16),  # four cards are no flush
    ("3S 3H 3C QD QS", "Full House", 276),  # (40 + 29) x 4
    ("8S 8H 8C 8D AS", "Four of a Kind", 644),  # (60 + 32) x 7
    ("5C 6C 7C 8C 9C", "Straight Flush", 1080),  # (100 + 35) x 8
    ("6S 6H 6C 6D 6S", "Five of a Kind", 1800),  # (120 + 30) x 12
    ("4D 4D 4D 9D 9D", "Flush House", 2380),  # (140 + 30) x 14
    ("AS AS AS AS AS", "Flush Five", 3440),  # (160 + 55) x 16
    ("8S 8S 8S 8S AS", "Four of a Kind", 644),  # it outranks the flush, so the ace is a kicker
    ("AH JH 8H 4H 2S:wild", "Flush", 280),
    ("AH JH 8H 4H 2H:stone", "High Card", 66),  # (5 + 11 + 50) x 1
    ("KS KH KC:stone", "Pair", 160),  # (10 + 20 + 50) x 2
    ("2S:stone 2H:stone", "High Card", 105),  # (5 + 100) x 1
]

# What level 3 gives: the base, and twice the gain.
THIRD_LEVELS = [(25, 3), (40, 4), (60, 4), (70, 7), (90, 10), (65, 8), (90, 8), (120, 13)]
THIRD_LEVELS += [(180, 16), (190, 18), (220, 22), (260, 22)]

# played, held, jokers, score. A pair of kings alone is 30 x 2.
EFFECTS = [
    ("KS:bonus KH", "", "", 120),  # 60 x 2
    ("KS KH 2C:bonus:foil", "", "", 60),  # a kicker adds nothing
    ("KS:mult KH:glass", "", "", 360),  # 30 x (2 + 4) x 2
    ("KH:glass KS:mult", "", "", 240),  # 30 x (2 x 2 + 4): the order played counts
    ("KS:glass:holo KH", "", "", 420),  # 30 x (2 x 2 + 10): enhancement, then edition
    ("KS:mult:polychrome KH", "", "", 270),  # 30 x (2 + 4) x 1.5
    ("KS::foil KH", "", "", 160),  # 80 x 2
    ("KS:steel KH", "", "", 60),  # steel acts only when held
    ("KS KH", "2C:mult:holo", "", 60),  # and these only when scored
    ("KS:mult KH", "2C:steel", "", 270),  # 30 x (2 + 4) x 1.5: held after scored
    ("KS KH", "2C:steel", "Apprentice", 180),  # 30 x (2 x 1.5 + 3): jokers after held
    ("AS", "2C:steel 3C:steel 4C:steel", "", 54),  # 16 x 3.375
    ("2S", "3C:steel", "", 10),  # 7 x 1.5 = 10.5, rounded down
    ("KS KH", "", "Apprentice Baker", 225),  # 30 x (2 + 3) x 1.5
    ("KS KH", "", "Baker Apprentice", 180),  # 30 x (2 x 1.5 + 3)
    ("KS KH", "", "Baker:holo", 540),  # 30 x (2 + 10) x 1.5: an adding edition first
    ("KS KH", "", "Apprentice:polychrome", 225),  # 30 x (2 + 3) x 1.5: a multiplying one last
    ("KS KH", "", "Porter:foil", 220),  # 110 x 2
    ("KS:glass KH", "", "Gravedigger", 180),  # 30 x (2 x 2 + 2): the card, then the reaction
    ("KS KH:glass", "", "Gravedigger", 240),  # 30 x (2 + 2) x 2: before the next card
    ("KS KH", "", "Baker Gravedigger", 180),  # 30 x (2 + 2) x 1.5: reactions before turns
    ("KS:wild KH", "", "Gravedigger Surgeon", 240),  # 30 x (2 + 2 + 2 + 2)
    ("AS AH", "", "Archer", 496),  # (32 + 30) x (2 + 6)
    ("AS 2H 3C 4D 5S", "", "Joiner Tinker", 855),  # (55 + 40) x (4 + 5): an ace is not odd
    ("3S 3H 3C QD QS", "", "Cobbler Wheelwright Stoolmaker Dyer", 1932),  # 69 x (4 + 24)
    ("8S 8H 8C 8D", "", "Wheelwright", 644),  # four of a kind is not two pair
    ("AH JH 8H 8H 2H", "", "Cobbler Weaver", 1295),  # 74 x (4 + 6) x 1.75
    ("KS KH", "QC:steel", "Courtier", 210),  # 30 x (2 x 1.5 + 4)
    ("KS KH", "QC JC 2C", "Courtier Herald", 431),  # 30 x ((2 + 4) x 1.25 + 4) x 1.25 = 431.25
    ("KS KH", "QC JC 2C", "Herald Courtier", 363),  # 30 x ((2.5 + 4) x 1.25 + 4) = 363.75
    ("2C KS:mult KH", "", "Drummer", 700),  # (10 + 30 + 10) x (2 + 12): the first that scores
    ("KS:glass KH", "", "Bellringer Gravedigger", 700),  # 50 x ((2 x 2 + 2) x 2 + 2)
    ("KS KH", "", "Drummer Conductor", 140),  # (10 + 40 + 20) x 2: retriggers add up
    ("KS KH", "2C:steel", "Understudy", 135),  # 30 x 2 x 1.5 x 1.5
    ("9S 5H 7C 6D 8S", "", "Mason", 380),  # (65 + 20 + 10) x 4: it grows before scoring
    ("KS KH", "", "Mason", 100),  # (30 + 20) x 2
    ("KS KH", "", "Candlemaker", 240),  # (30 + 90) x 2: it shrinks after
    ("KS KH", "", "Foreman Hoarder", 450),  # (30 + 4 x 15) x (2 + 2 x 1.5)
    ("KS KH", "", "Minimalist", 210),  # 30 x 2 x (1 + 4 x 0.625)
    ("KS KH", "", "Treasurer Archivist", 204),  # (30 + 4 x 1.5 + 44 x 1.5) x 2
    ("2S 2H KC", "", "Leveller Miniaturist", 196),  # 14 x (2 + 12): the kicker is a face
    ("KS KH", "", "Lamplighter Printer Scavenger", 60),  # none of their moments has come
]

BOSSES = [
    ("Hard Frost", "KS:bonus KH", "2S:steel", "Gravedigger", 40),  # (10 + 10) x 2
    ("Hard Frost", "AS JS 8S 4S 2S", "", "", 140),  # still a flush: 35 x 4
    ("Cold Snap", "KS:wild KC", "", "", 40),  # a wild card is a Heart too
    ("Thick Fog", "KS KH 4C 4D", "", "Bellringer Portraitist", 56),  # (20 + 8) x 2
    ("Thin Air", "AH JH 8H 4H 2H", "", "Apprentice", 265),  # (18 + 35) x (2 + 3)
    ("Thin Air", "AS", "", "", 14),  # (3 + 11) x 1
    ("High Tide", "KS KH", "", "Apprentice", 0),
    ("High Tide", "KS KH 2C 3C 4C", "", "", 60),
    ("Eclipse", "KS KH", "", "Apprentice:foil", 60),  # the only joker is the one that is off
    ("Long Winter", "KS KH", "", "Apprentice", 50),  # 10 x (2 + 3)
]


@pytest.mark.parametrize(("cards", "hand", "score"), HANDS)
def test_hand_types(table, cards, hand, score):
    result = table().play(cards)
    assert (result["hand_type"], result["score"]) == (hand, score)


def test_every_hand_type_is_scored_above():
    assert {hand for _, hand, _ in HANDS} == set(get_args(HandName))


def test_levels(table):
    seen = table(levels=dict.fromkeys(get_args(HandName), 3)).do("select_blind")
    assert [(hand["chips"], hand["mult"]) for hand in seen["poker_hands"]] == THIRD_LEVELS


@pytest.mark.parametrize(("played", "held", "jokers", "score"), EFFECTS)
def test_effects_and_their_order(table, played, held, jokers, score):
    assert table(jokers=jokers).play(played, held)["score"] == score


@pytest.mark.parametrize(("boss", "played", "held", "jokers", "score"), BOSSES)
def test_bosses(table, boss, played, held, jokers, score):
    assert table(boss=boss, jokers=jokers).play(played, held)["score"] == score


def test_a_level_is_lost_before_scoring_and_for_good(table):
    game = table(boss="Landslip", consumables="Deimos Deimos")
    game.do("use_consumable", 0, [])
    game.do("use_consumable", 0, [])
    # Level 2 is (25 + 20) x 3, and level 1 is the lowest.
    assert [game.play("KS KH")["score"] for _ in range(3)] == [135, 60, 60]


@pytest.mark.parametrize(
    ("jokers", "scores"),
    [
        ("Baker", [90, 60, 60, 60]),
        ("Printer", [60, 105, 105, 105]),
        ("Lamplighter", [60, 60, 60, 120]),
        ("Candlemaker", [240, 228, 216, 204]),
        ("Gardener", [71, 82, 93, 105]),  # 30 x 2.375, 2.75, 3.125, 3.5
    ],
)
def test_four_pairs_in_a_row(table, jokers, scores):
    game = table(jokers=jokers, ante=3)
    assert [game.play("KS KH")["score"] for _ in scores] == scores
    assert game.seen["resources"]["chips"] == sum(scores)


def test_lucky_and_glass_cards_keep_their_odds(table):
    mults, payments, broken, games = 0, 0, 0, 600
    for seed in range(games):
        game = table(seed, ante=8)
        mults += game.play("KS:glass KH:lucky")["mult"] == 24
        payments += game.seen["resources"]["money"] == 24
        broken += game.seen["deck"]["discard_pile"] == 1
    assert mults / games == pytest.approx(1 / 5, abs=0.05)
    assert payments / games == pytest.approx(1 / 15, abs=0.03)
    assert broken / games == pytest.approx(1 / 4, abs=0.05)


def test_hand_types_are_as_frequent_as_counting_says():
    deck = [Card(rank, suit) for rank in (*RANKS[:5], "Ace") for suit in SUITS]
    found = Counter(classify(cards).name for cards in combinations(deck, 5))
    # Six ranks, A 2 3 4 5 6: six sets of five ranks, of which two are straights.
    assert found == {
        "Straight Flush": 2 * 4,
        "Straight": 2 * (4**5 - 4),
        "Flush": 4 * 4,
        "High Card": 4 * (4**5 - 4),
        "Four of a Kind": 6 * 20,
        "Full House": 6 * 4 * 5 * 6,
        "Three of a Kind": 6 * 4 * 10 * 16,
        "Two Pair": 15 * 36 * 16,
        "Pair": 6 * 6 * 10 * 64,
    }
