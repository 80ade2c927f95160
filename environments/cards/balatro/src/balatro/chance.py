"""Seeded chance. Each purpose has its own stream, so using one never shifts another."""

from collections.abc import Iterable, Sequence
from math import fsum
from random import Random
from typing import TypeVar

_T = TypeVar("_T")


class Stream:
    """Draws built on `random()` alone, the one method that Python keeps the same across versions."""

    def __init__(self, seed: int, purpose: str) -> None:
        self._random = Random(f"{purpose}/{seed}").random

    def one_in(self, odds: int) -> bool:
        return self._random() * odds < 1

    def pick(self, options: Sequence[_T]) -> _T:
        return options[int(self._random() * len(options))]

    def weighted(self, options: Iterable[tuple[_T, float]]) -> _T:
        listed = list(options)
        point = self._random() * fsum(weight for _, weight in listed)
        for option, weight in listed:
            point -= weight
            if point < 0:
                return option
        return listed[-1][0]

    def shuffled(self, items: Iterable[_T]) -> list[_T]:
        return sorted(items, key=lambda _: self._random())


class Chance:
    """Every source of chance in one game."""

    def __init__(self, seed: int) -> None:
        self.deck = Stream(seed, "deck")
        self.bosses = Stream(seed, "bosses")
        self.penalties = Stream(seed, "penalties")
        self.tags = Stream(seed, "tags")
        self.shop = Stream(seed, "shop")
        self.boosters = Stream(seed, "boosters")
        self.vouchers = Stream(seed, "vouchers")
        self.packs = Stream(seed, "packs")
        self.pack_hands = Stream(seed, "pack_hands")
        self.gifts = Stream(seed, "gifts")
        self.luck = Stream(seed, "luck")
        self.breakage = Stream(seed, "breakage")
