"""Play the best kind of poker hand, never discard, and buy the first joker within reach."""

from balatro_types import (
    Action,
    BuyCard,
    CashOut,
    JokerCard,
    NextRound,
    Observation,
    PlayHand,
    PlayingCard,
    SelectBlind,
    SkipPack,
    typed,
)

from evopolicygym.policy import Policy, PolicyContext

RANKS = ["Ace", "King", "Queen", "Jack", "10", "9", "8", "7", "6", "5", "4", "3", "2", "Ace"]


class Baseline:
    def act(self, observation: Observation) -> Action:
        legal = {entry.kind: entry for entry in observation.legal_actions}
        if "play_hand" in legal:
            chosen = [card.index for card in best_hand(observation.hand)]
            forced = legal["play_hand"].required_card
            if forced is not None and forced not in chosen:
                chosen = [*chosen[:4], forced]
            return PlayHand(chosen)
        if "buy_card" in legal:
            for index in legal["buy_card"].target_indices:
                if isinstance(observation.shop.cards[index], JokerCard):
                    return BuyCard(index)
        moves = (SelectBlind(), CashOut(), NextRound(), SkipPack())
        return next(move for move in moves if move.kind in legal)


def best_hand(hand: list[PlayingCard]) -> list[PlayingCard]:
    """Five cards where there are five, with the best kind of hand among them."""
    by_rank: dict[str | None, list[PlayingCard]] = {}
    by_suit: dict[str | None, list[PlayingCard]] = {}
    for card in sorted(hand, key=lambda card: -card.chips):
        by_rank.setdefault(card.rank, []).append(card)
        by_suit.setdefault(card.suit, []).append(card)
    sets = sorted(by_rank.values(), key=len, reverse=True)
    matched = [card for cards in sets for card in cards][:5]
    flushes = [cards for cards in by_suit.values() if len(cards) >= 5]
    for cards in flushes:
        if straight_flush := straight(cards):
            return straight_flush
    if len(sets[0]) >= 4 or [len(cards) for cards in sets[:2]] in ([3, 2], [3, 3]):
        return matched
    return flushes[0][:5] if flushes else straight(hand) or matched


def straight(cards: list[PlayingCard]) -> list[PlayingCard]:
    by_rank: dict[str | None, PlayingCard] = {card.rank: card for card in cards}
    run: list[PlayingCard] = []
    for rank in RANKS:
        run = [*run, by_rank[rank]] if rank in by_rank else []
        if len(run) == 5:
            return run
    return []


def make_policy(context: PolicyContext) -> Policy:
    return typed(Baseline())
