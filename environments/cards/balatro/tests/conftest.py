import pytest
from balatro import BalatroBenchmark
from balatro.cards import RANKS, SUITS, Card, Consumable, Joker
from balatro.content import CONTENT

from evopolicygym.authoring import EpisodeSpec

BENCHMARK = BalatroBenchmark()


def named(entries, name):
    (entry,) = (entry for entry in entries if entry.name == name)
    return entry


class Table:
    """A game that a test arranges directly, and then plays through the checked Environment.

    A card is written like `TH` or `AS:glass:foil`, and a joker like `Porter:holo`.
    """

    def __init__(self, seed=0, *, jokers="", consumables="", vouchers=(), boss=None, **state):
        self.environment = BENCHMARK.make_environment(EpisodeSpec(seed))
        self.seen = self.environment.reset()
        self.game = game = self.environment.unwrapped.game
        game.jokers = [self.ware(text) for text in jokers.split()]
        game.consumables = [self.ware(text) for text in consumables.split()]
        game.vouchers = [named(CONTENT.vouchers, name) for name in vouchers]
        if boss:
            game.stage, game.boss = "Boss", named(CONTENT.bosses, boss)
        for name, value in state.items():
            setattr(game, name, value)

    @staticmethod
    def ware(text):
        name, _, edition = text.partition(":")
        for kind, entries in (("Tarot", CONTENT.tarots), ("Planet", CONTENT.planets)):
            if any(entry.name == name for entry in entries):
                return Consumable(named(entries, name), kind)
        return Joker(named(CONTENT.jokers, name), edition or None)

    @staticmethod
    def card(text):
        (rank, suit), *extras = text.split(":")
        return Card(
            RANKS["23456789TJQKA".index(rank)],
            SUITS["SHCD".index(suit)],
            *(extra or None for extra in extras),
        )

    def do(self, kind, target=None, cards=None):
        action = {"kind": kind, "target_index": target, "card_indices": cards}
        self.step = self.environment.step({k: v for k, v in action.items() if v is not None})
        self.seen = self.step.observation
        return self.seen

    def hold(self, cards):
        """Put these cards in place of the hand, starting the round if need be."""
        game = self.game
        if game.phase == "blind_select":
            self.do("select_blind")
        game.deck = [card for card in game.deck if card not in game.hand]
        game.hand = [self.card(text) for text in cards.split()]
        game.deck += game.hand

    def play(self, cards, held=""):
        self.hold(f"{cards} {held}")
        return self.do("play_hand", cards=list(range(len(cards.split()))))["last_hand"]

    def win_round(self, held=""):
        self.hold("2S")
        self.game.round.chips = self.game.target(self.game.blind)
        self.play("2S", held)
        return self.seen

    def visit_shop(self, *, money, cards=None, pack=None):
        self.win_round()
        self.do("cash_out")
        self.game.money = money
        if cards is not None:
            self.game.shelves.cards = [self.ware(text) for text in cards.split()]
        if pack:
            self.game.shelves.boosters = [named(CONTENT.packs, pack)]
        return self

    def offer_tag(self, name):
        self.game.skip_tags[self.game.stage] = named(CONTENT.tags, name)
        return self

    def offer_voucher(self, name):
        self.game.voucher_on_sale = [named(CONTENT.vouchers, name)]
        return self


@pytest.fixture
def table():
    return Table
