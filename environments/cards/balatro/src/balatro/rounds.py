"""From one blind to the next: selecting, skipping, playing, discarding and cashing out."""

from collections.abc import Sequence

from balatro_types import Allowance, Earnings, Income

from balatro.cards import Card
from balatro.chance import Chance
from balatro.content import CONTENT
from balatro.instants import perform
from balatro.poker import HAND_NAMES
from balatro.scoring import score_hand
from balatro.shop import open_shop, stock_voucher
from balatro.state import DOLLARS_PER_INTEREST, LAST_ANTE, MOST_CHIPS, Game, Round


def new_game(seed: int) -> Game:
    game = Game(Chance(seed))
    game.gather_cards()
    _begin_ante(game)
    return game


def select_blind(game: Game) -> None:
    settings, effect = game.settings(), game.blind.effect
    if isinstance(effect, Allowance):
        settings[effect.setting] = effect.amount
    game.round = Round(effect, settings["hands"], settings["discards"])
    game.phase = "selecting_hand"
    game.draw_pile = game.chance.deck.shuffled(game.deck)
    game.draw()
    _disable_a_joker(game, game.round)


def skip_blind(game: Game) -> None:
    tag = game.skip_tags[game.stage]
    game.blinds_skipped += 1
    _advance(game)
    if tag.after_boss:
        game.tags.append(tag)
    else:
        perform(game, tag.effect)


def play(game: Game, cards: Sequence[Card]) -> None:
    round = _current(game)
    round.hands_left -= 1
    round.hands_used += 1
    game.hand = [card for card in game.hand if card not in cards]
    game.last_hand = result = score_hand(game, round, cards)
    game.best_hand_score = max(game.best_hand_score, result.score)
    round.chips = min(round.chips + result.score, MOST_CHIPS)
    for card in cards:
        card.played_this_ante = True
    round.discard_pile += [card for card in cards if card in game.deck]

    if round.chips >= game.target(game.blind):
        _win_round(game, round)
    elif not round.hands_left:
        game.phase = "game_over"
    else:
        if lost := round.penalty("lose_held_cards"):
            _throw_away(game, round, game.chance.penalties.shuffled(game.hand)[:lost])
            round.triggered = True
        _refill(game, round)
        _disable_a_joker(game, round)


def discard(game: Game, cards: Sequence[Card]) -> None:
    round = _current(game)
    round.discards_left -= 1
    _throw_away(game, round, cards)
    game.announce("discard")
    _refill(game, round)


def keep_playable(game: Game) -> None:
    """After any action in a round: there are cards to play, or the game is lost."""
    round = _current(game)
    if not game.hand:
        game.draw()
    if not game.hand:
        game.phase = "game_over"
    elif round.penalty("force_card") and round.forced_card not in game.hand:
        round.forced_card = game.chance.penalties.pick(game.hand)


def cash_out(game: Game) -> None:
    earnings = _current(game).earnings
    assert earnings
    game.earn(earnings.total)
    game.round = None
    game.favourite_hand = max(reversed(HAND_NAMES), key=game.played.__getitem__)
    if game.won:
        game.phase = "game_over"
        return
    if game.stage == "Boss":
        while game.tags:
            perform(game, game.tags.pop(0).effect)
    _advance(game)
    open_shop(game)


def _current(game: Game) -> Round:
    assert game.round
    return game.round


def _throw_away(game: Game, round: Round, cards: Sequence[Card]) -> None:
    game.hand = [card for card in game.hand if card not in cards]
    round.discard_pile += cards


def _refill(game: Game, round: Round) -> None:
    game.draw(round.penalty("fixed_refill") or None)


def _disable_a_joker(game: Game, round: Round) -> None:
    if round.penalty("disable_joker") and game.jokers:
        round.disabled_joker = game.chance.penalties.pick(game.jokers)


def _win_round(game: Game, round: Round) -> None:
    game.blinds_cleared += 1
    game.won = game.stage == "Boss" and game.ante == LAST_ANTE
    game.phase = "round_eval"
    round.disabled_joker = round.forced_card = None
    for card in game.hand:
        if card.ability and card.ability.round_end_dollars and not game.is_disabled(card):
            game.earn(card.ability.round_end_dollars)
    income = sum(
        effect.dollars * (game.count(effect.per) if effect.per else 1)
        for joker in game.jokers
        for effect in joker.effects
        if isinstance(effect, Income)
    )
    interest = min(game.count("dollars") // DOLLARS_PER_INTEREST, game.settings()["interest_cap"])
    round.earnings = Earnings(
        blind=game.blind.pay,
        unused_hands=round.hands_left,
        jokers=income,
        interest=interest,
        total=game.blind.pay + round.hands_left + income + interest,
    )
    game.announce("round_won")
    round.discard_pile.clear()
    game.gather_cards()


def _advance(game: Game) -> None:
    if game.stage == "Boss":
        game.ante += 1
        _begin_ante(game)
    else:
        game.stage = "Big" if game.stage == "Small" else "Boss"


def _begin_ante(game: Game) -> None:
    game.stage = "Small"
    for card in game.deck:
        card.played_this_ante = False
    earliest = LAST_ANTE if game.ante == LAST_ANTE else 1
    eligible = [boss for boss in CONTENT.bosses if earliest <= boss.first_ante <= game.ante]
    fewest = min(game.bosses_met[boss.name] for boss in eligible)
    game.boss = game.chance.bosses.pick([b for b in eligible if game.bosses_met[b.name] == fewest])
    game.bosses_met[game.boss.name] += 1
    tags = game.chance.tags
    game.skip_tags = {"Small": tags.pick(CONTENT.tags), "Big": tags.pick(CONTENT.tags)}
    stock_voucher(game)
