"""What an answer is worth."""

from contextlib import suppress
from math import isfinite
from typing import Final

from sql_analyst_types import Values

# Answers have two decimals at most. This admits one that is not rounded, and no neighbour.
_TOLERANCE: Final = 0.00501


def credit(given: Values, expected: Values) -> float:
    """From 0 to 1: the F1 score of two sets. Where one value is asked for, hedging earns nothing."""
    guesses, truths = set(map(_normal, given)), set(map(_normal, expected))
    if len(truths) == 1 < len(guesses):
        return 0.0
    found = sum(any(_agree(guess, truth) for guess in guesses) for truth in truths)
    return 2 * found / (len(guesses) + len(truths))


def _normal(value: str | float) -> str | float:
    if not isinstance(value, str):
        return value
    with suppress(ValueError):
        if isfinite(number := float(value)):
            return number
    return " ".join(value.casefold().split())


def _agree(guess: str | float, truth: str | float) -> bool:
    if isinstance(guess, str) or isinstance(truth, str):
        return guess == truth
    return abs(guess - truth) <= _TOLERANCE
