"""The rules around scoring: rounds, bosses, money, the shop, packs, tarots and tags."""

import pytest
from balatro.content import CONTENT

from evopolicygym.authoring import InvalidAction


def names(cards):
    return [card["name"] for card in cards]


def test_the_start(table):
    seen = table().do("select_blind")
    assert seen["resources"] == {
        "money": 4,
        "chips": 0,
        "hands_left": 4,
        "discards_left": 4,
        "reroll_cost": 5,
        "free_rerolls": 0,
        "hand_size": 8,
        "joker_slots": 5,
        "consumable_slots": 2,
    }
    assert (len(seen["hand"]), seen["deck"]["draw_pile"]) == (8, 44)


def test_a_whole_run_earns_1024_and_ends_at_the_last_cash_out(table):
    game, blinds, rewards = table(), [], []
    for _ in range(24):
        blinds.append(game.seen["blind"])
        game.win_round()
        rewards.append(game.step.reward)
        assert not game.step.terminated
        if game.do("cash_out")["phase"] == "shop":
            game.do("next_round")
    bases = [300, 800, 2_000, 5_000, 11_000, 20_000, 35_000, 50_000]

    assert rewards == [1] * 23 + [1001]
    assert (game.step.terminated, game.step.reward, game.step.ending_reason) == (True, 0, "success")
    assert [blind["target_chips"] for blind in blinds[::3]] == bases
    assert [blind["target_chips"] for blind in blinds[1::3]] == [1.5 * base for base in bases]
    assert [blind["dollar_reward"] for blind in blinds] == [3, 4, 5] * 7 + [3, 4, 8]


def test_bosses_come_no_earlier_than_their_ante_and_do_not_repeat(table):
    first_antes = {boss.name: boss.first_ante for boss in CONTENT.bosses}
    for seed in range(20):
        game, met = table(seed), []
        for _ in range(7):
            game.game.stage = "Boss"
            met.append(game.seen["rules"]["ante_boss"]["name"])
            game.game.boss = CONTENT.bosses[0]  # one that forces no card
            game.visit_shop(money=0).do("next_round")
        met.append(game.seen["rules"]["ante_boss"]["name"])
        assert len(set(met)) == 8
        assert all(first_antes[name] <= ante for ante, name in enumerate(met, 1))
        assert first_antes[met[-1]] == 8


def test_running_out_of_hands_loses(table):
    game = table()
    for _ in range(4):
        game.play("2S")
    assert (game.step.terminated, game.step.ending_reason) == (True, "defeat")
    assert (game.seen["phase"], game.seen["legal_actions"]) == ("game_over", [])


def test_running_out_of_cards_loses(table):
    game = table(consumables="Shears")
    game.hold("2S 3S")
    game.game.draw_pile.clear()
    assert game.do("use_consumable", 0, [0, 1])["phase"] == "game_over"


@pytest.mark.parametrize(
    ("setup", "held", "earnings", "money"),
    [
        ({"money": 4}, "", (3, 3, 0, 0), 10),
        ({"money": 14}, "", (3, 3, 0, 2), 22),
        ({"money": 99}, "", (3, 3, 0, 5), 110),
        ({"money": -7}, "", (3, 3, 0, 0), -1),
        ({"money": 99, "vouchers": ["Savings Book"]}, "", (3, 3, 0, 10), 115),
        ({"money": 200, "vouchers": ["Savings Book", "Strongroom"]}, "", (3, 3, 0, 20), 226),
        ({"money": 4, "jokers": "Landlord Gleaner"}, "", (3, 3, 7, 0), 17),
        ({"money": 4}, "5C:gold 6C:gold", (3, 3, 0, 2), 18),
    ],
)
def test_cash_out(table, setup, held, earnings, money):
    game = table(**setup)
    assert tuple(game.win_round(held)["round_earnings"].values()) == (*earnings, sum(earnings))
    assert game.do("cash_out")["resources"]["money"] == money


@pytest.mark.parametrize(
    ("boss", "target", "hands", "discards", "held"),
    [
        ("Narrow Pass", 600, 4, 4, 7),
        ("Steep Climb", 1200, 4, 4, 8),
        ("Lightning", 300, 1, 4, 8),
        ("Drought", 600, 4, 0, 8),
        ("Summit", 1800, 4, 4, 8),
    ],
)
def test_bosses_that_set_the_round_up(table, boss, target, hands, discards, held):
    seen = table(boss=boss).do("select_blind")
    left = seen["resources"]["hands_left"], seen["resources"]["discards_left"]
    assert (seen["blind"]["target_chips"], *left, len(seen["hand"])) == (
        target,
        hands,
        discards,
        held,
    )


@pytest.mark.parametrize(
    ("boss", "scores"), [("Trade Wind", [60, 0, 60]), ("Shifting Sand", [60, 16, 0])]
)
def test_bosses_that_void_hands(table, boss, scores):
    game = table(boss=boss)
    for cards, score in zip(["KS KH", "AS", "KS KH"], scores, strict=True):
        assert game.play(cards)["score"] == score
        assert game.seen["blind"]["triggered"] == game.seen["last_hand"]["voided"] == (score == 0)


def test_bosses_that_take_money(table):
    toll = table(boss="Toll Bridge")
    toll.play("2S 4H 6C 8D TS")
    assert toll.seen["resources"]["money"] == -1

    flood = table(boss="Flash Flood", favourite_hand="Pair", money=30)
    flood.play("AS")
    assert flood.seen["resources"]["money"] == 30
    flood.play("KS KH")
    assert flood.seen["resources"]["money"] == 0


def test_a_boss_throws_two_held_cards_away(table):
    game = table(boss="Gale")
    before = game.do("select_blind")["hand"]
    after = game.do("play_hand", cards=[0])
    assert len(set(names(before)) & set(names(after["hand"]))) == 5
    assert (len(after["hand"]), after["deck"]["discard_pile"]) == (8, 3)


def test_refills_of_three_at_their_largest_stay_in_the_space(table):
    tiers = ["Overtime", "Night Shift", "Dustpan", "Rubbish Cart", "Wide Sleeve", "Card Rack"]
    game = table(boss="Trickle", jokers="Sweeper Fanmaker", vouchers=tiers, ante=8)
    game.do("select_blind")
    for kind in ["discard"] * 6 + ["play_hand"] * 5:
        game.do(kind, cards=[0])
    assert len(game.seen["hand"]) == 12 + 11 * 2


def test_cards_played_in_the_ante_are_disabled_until_the_next(table):
    game = table(stage="Big")
    game.game.boss = next(boss for boss in CONTENT.bosses if boss.name == "Fallow Year")
    played = names(game.do("select_blind")["hand"][:5])
    game.game.round.chips = 450
    game.do("play_hand", cards=[0, 1, 2, 3, 4])
    for kind in ("cash_out", "next_round", "select_blind"):
        game.do(kind)
    game.game.draw(20)
    hand = game.do("sort_hand_by_rank")["hand"]
    assert (
        {card["name"] for card in hand if card["debuffed"]} == {*played} & {*names(hand)} != set()
    )
    game.visit_shop(money=0)
    assert not any(card.played_this_ante for card in game.game.deck)


def test_a_forced_card(table):
    game = table(boss="Undertow")
    forced = game.do("select_blind")["legal_actions"][0]["required_card"]
    with pytest.raises(InvalidAction, match=f"forces card {forced}"):
        game.do("discard", cards=[(forced + 1) % 8])
    assert game.do("discard", cards=[forced])["legal_actions"][0]["required_card"] is not None


def test_selling_a_joker_lifts_the_last_boss(table):
    game = table(boss="Long Winter", jokers="Porter")
    assert all(card["debuffed"] for card in game.do("select_blind")["hand"])
    assert not any(card["debuffed"] for card in game.do("sell_joker", 0)["hand"])
    assert game.seen["blind"]["disabled"]


@pytest.mark.parametrize(
    ("ware", "vouchers", "cost", "resale"),
    [
        ("Apprentice", [], 2, 1),
        ("Conductor", [], 9, 4),
        ("Conductor:foil", [], 11, 5),
        ("Conductor:holo", [], 12, 6),
        ("Conductor:polychrome", [], 14, 7),
        ("Conductor:negative", ["Loyal Customer"], 10, 5),
        ("Phobos", [], 3, 1),
        ("Kiln", ["Loyal Customer", "Wholesale"], 1, 1),
    ],
)
def test_buying_and_selling(table, ware, vouchers, cost, resale):
    game = table(vouchers=vouchers).visit_shop(money=20, cards=ware)
    seen = game.do("buy_card", 0)
    (card,) = seen["jokers"] + seen["consumables"]
    assert (seen["resources"]["money"], card["cost"], card["sell_value"]) == (
        20 - cost,
        cost,
        resale,
    )
    seen = game.do("sell_joker" if seen["jokers"] else "sell_consumable", 0)
    assert seen["resources"]["money"] == 20 - cost + resale


def test_only_a_negative_joker_fits_a_full_row(table):
    game = table(jokers="Porter Glover Dyer Roper Paver")
    game.visit_shop(money=20, cards="Baker Cobbler:negative")
    with pytest.raises(InvalidAction, match="no joker slot is free"):
        game.do("buy_card", 0)
    seen = game.do("buy_card", 1)
    assert len(seen["jokers"]) == seen["resources"]["joker_slots"] == 6


@pytest.mark.parametrize(
    ("setup", "costs"),
    [({}, [5, 6, 7]), ({"jokers": "Pedlar"}, [0, 5, 6]), ({"vouchers": ["Catalogue"]}, [3, 4, 5])],
)
def test_rerolls_rise_and_start_again_each_round(table, setup, costs):
    game = table(**setup)
    for _ in range(2):
        game.visit_shop(money=50)
        left = [game.do("reroll_shop")["resources"]["money"] for _ in costs]
        assert left == [50 - sum(costs[: n + 1]) for n in range(3)]
        game.do("next_round")


def test_the_shop_keeps_its_weights_and_offers_nothing_owned(table):
    game = table(jokers="Porter Baker").visit_shop(money=10**6)
    shops = [game.do("reroll_shop")["shop"]["cards"] for _ in range(1000)]
    cards = [card for shop in shops for card in shop]
    rarities = [card["ability"]["rarity"] for card in cards if card["set"] == "Joker"]

    assert all(len({*names(shop), "Porter", "Baker"}) == 4 for shop in shops)
    assert len(rarities) / len(cards) == pytest.approx(20 / 28, abs=0.03)
    assert rarities.count("common") / len(rarities) == pytest.approx(0.70, abs=0.04)
    assert rarities.count("rare") / len(rarities) == pytest.approx(0.05, abs=0.02)
    assert "Charon" not in names(cards)  # its hand has not been played


def test_a_voucher_acts_at_once_and_is_renewed_with_the_ante(table):
    game = table().offer_voucher("Extra Shelf").visit_shop(money=10)
    seen = game.do("redeem_voucher", 0)
    assert (len(seen["shop"]["cards"]), seen["resources"]["money"]) == (3, 0)
    on_sale = []
    for _ in range(2):
        game.do("next_round")
        on_sale.append(len(game.visit_shop(money=0).seen["shop"]["vouchers"]))
    assert on_sale == [0, 1]


@pytest.mark.parametrize(
    ("pack", "cost", "shown", "picks", "of"),
    [
        ("Planet Packet", 4, 3, 1, "Planet"),
        ("Planet Crate", 8, 5, 2, "Planet"),
        ("Card Box", 6, 5, 1, "Playing"),
        ("Card Crate", 8, 5, 2, "Playing"),
        ("Joker Packet", 4, 2, 1, "Joker"),
        ("Joker Crate", 8, 4, 2, "Joker"),
    ],
)
def test_packs(table, pack, cost, shown, picks, of):
    game = table().visit_shop(money=10, pack=pack)
    assert [card["set"] for card in game.do("open_booster", 0)["pack"]["cards"]] == [of] * shown
    phases = [game.do("pick_pack_card", 0, [])["phase"] for _ in range(picks)]
    seen = game.seen
    gained = {
        "Planet": sum(hand["level"] - 1 for hand in seen["poker_hands"]),
        "Playing": seen["deck"]["draw_pile"] - 45,  # the arranged round left 45
        "Joker": len(seen["jokers"]),
    }
    assert phases == ["pack_opening"] * (picks - 1) + ["shop"]
    assert (gained[of], sum(gained.values()), seen["resources"]["money"]) == (
        picks,
        picks,
        10 - cost,
    )


def test_a_tarot_pack_deals_a_hand_whose_changes_last(table):
    game = table().visit_shop(money=10, pack="Tarot Packet")
    size = game.seen["deck"]["draw_pile"]
    assert len(game.do("open_booster", 0)["hand"]) == 8
    game.game.pack.cards[0] = game.ware("Shears")
    seen = game.do("pick_pack_card", 0, [0, 1])
    assert (seen["phase"], seen["hand"], seen["deck"]["draw_pile"]) == ("shop", [], size - 2)


@pytest.mark.parametrize(
    ("tarot", "chosen", "hand"),
    [
        ("Ballast", [0, 1], "AS:bonus 9H:bonus 4C:gold:foil"),
        ("Kiln", [2], "AS 9H 4C:glass:foil"),
        ("Saffron", [0, 1, 2], "AD 9D 4D:gold:foil"),
        ("Ladder", [0, 1], "2S TH 4C:gold:foil"),
        ("Shears", [1], "AS 4C:gold:foil"),
        ("Mirror", [0, 2], "4C:gold:foil 9H 4C:gold:foil"),
        ("Mirror", [2, 0], "AS 9H AS"),
    ],
)
def test_tarots_that_change_cards(table, tarot, chosen, hand):
    game = table(consumables=tarot)
    game.hold("AS 9H 4C:gold:foil")
    seen = game.do("use_consumable", 0, chosen)
    assert [(c["rank"], c["suit"], c["enhancement"], c["edition"]) for c in seen["hand"]] == [
        (c.rank, c.suit, c.enhancement, c.edition) for c in map(game.card, hand.split())
    ]


@pytest.mark.parametrize(
    ("setup", "money", "consumables", "jokers"),
    [
        ({"consumables": "Harvest", "money": 7}, 14, [], 0),
        ({"consumables": "Harvest", "money": 70}, 90, [], 0),
        ({"consumables": "Harvest", "money": -3}, -3, [], 0),
        ({"consumables": "Ledger", "jokers": "Conductor Porter"}, 9, [], 2),
        ({"consumables": "Astrolabe"}, 4, ["Planet", "Planet"], 0),
        ({"consumables": "Almanac Io"}, 4, ["Planet", "Tarot"], 0),
        ({"consumables": "Summons"}, 4, [], 1),
    ],
)
def test_tarots_that_give(table, setup, money, consumables, jokers):
    seen = table(**setup).do("use_consumable", 0, [])
    assert seen["resources"]["money"] == money
    assert ([card["set"] for card in seen["consumables"]], len(seen["jokers"])) == (
        consumables,
        jokers,
    )


def test_tags(table):
    def skipped(tag):
        game = table().offer_tag(tag)
        game.do("skip_blind")
        assert (game.step.reward, game.seen["progress"]["blind_on_deck"]) == (0, "Big")
        return game

    assert skipped("Pocket Money").seen["resources"]["money"] == 12
    assert skipped("Rehearsal").seen["poker_hands"][0]["level"] == 3
    assert [j["ability"]["rarity"] for j in skipped("Hiring Fair").seen["jokers"]] == ["common"] * 2
    for tag, kind in (("Clear Night", "planet"), ("Open House", "tarot")):
        game = skipped(tag)
        assert (game.seen["pack"]["type"], game.seen["pack"]["choices_remaining"]) == (kind, 2)
        assert game.do("skip_pack")["phase"] == "blind_select"

    game = skipped("Bounty")
    assert names(game.visit_shop(money=0).do("next_round")["tags"]) == ["Bounty"]
    total = game.win_round()["round_earnings"]["total"]
    assert (game.do("cash_out")["resources"]["money"], game.seen["tags"]) == (total + 20, [])


def test_jokers_grow_at_their_events_and_say_so(table):
    game = table(jokers="Ragpicker Vintner Haggler Stargazer Collector", consumables="Io")
    game.do("select_blind")
    game.do("discard", cards=[0, 1])
    game.do("use_consumable", 0, [])
    game.visit_shop(money=20).do("reroll_shop")
    jokers = game.do("open_booster", 0)["jokers"]
    assert [j["ability"]["effects"][0]["amount"] for j in jokers] == [2, 3, 2.25, 1.03125, 1.03125]
    assert jokers[1]["rule"] == "+3 mult, which rises by 1 with each round won."


def test_a_joker_that_is_used_up_leaves(table):
    game, left = table(jokers="Fishmonger"), []
    for _ in range(5):
        left.append(len(game.visit_shop(money=0).do("next_round")["jokers"]))
    assert left == [1, 1, 1, 1, 0]


def test_arranging(table):
    game = table(jokers="Porter Glover Dyer")
    game.hold("2S KH 9S")

    def ranks(*action):
        return [card["rank"] for card in game.do(*action)["hand"]]

    assert ranks("swap_hand_right", 0) == ["King", "2", "9"]
    assert ranks("swap_hand_left", 2) == ranks("sort_hand_by_rank") == ["King", "9", "2"]
    assert ranks("sort_hand_by_suit") == ["9", "2", "King"]
    assert names(game.do("swap_joker_left", 1)["jokers"]) == ["Glover", "Porter", "Dyer"]
    assert names(game.do("swap_joker_right", 1)["jokers"]) == ["Glover", "Dyer", "Porter"]


@pytest.mark.parametrize(
    ("setup", "action", "reason"),
    [
        ({}, ("cash_out",), "cash_out is not possible in the phase blind_select"),
        ({"boss": "Gale"}, ("skip_blind",), "a boss cannot be skipped"),
        ({}, ("sell_joker", 0), "target_index is 0, but there are 0 to choose from"),
        ({"jokers": "Porter"}, ("swap_joker_left", 0), "already at that end"),
        ({"consumables": "Kiln"}, ("use_consumable", 0, []), "Kiln needs 1 or more cards"),
        ({}, ("select_blind", 0), "target_index"),
        ({}, ("play_hand", None, [1, 1]), "/card_indices"),
        ({}, ("play_hand", None, [0, 1, 2, 3, 4, 5]), "/card_indices"),
        ({}, ("fold",), "kind"),
    ],
)
def test_a_refusal_gives_its_reason(table, setup, action, reason):
    with pytest.raises(InvalidAction, match=reason):
        table(**setup).do(*action)
