"""How often the 95% intervals hold the true value, and how wide they are beside Student's.

    python benchmarks/intervals.py [TRIALS]

A cell is the share of samples on which nothing false was printed: an interval that holds, or none.
Scores with two values are counted exactly, and show the worst of 198 rates. The others are drawn
TRIALS times (default 4,000). Exits 1 if a cell is below 92%.
"""

from __future__ import annotations

import math
import statistics
import sys
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import NamedTuple, TypeAlias

from evopolicygym.statistics import (
    Interval,
    mean_interval,
    paired_interval,
    paired_rate_interval,
    resampled_interval,
    resamples,
    t_quantile,
)

Draw: TypeAlias = Callable[[Random], float]

SIZES = (2, 3, 5, 7, 10, 15, 20, 30, 50, 100, 300)
RATES = [*(each / 1000 for each in range(1, 51)), *(each / 1000 for each in range(55, 946, 9))]
RATES += [1 - rate for rate in RATES[:49]]
TARGET = 0.92


class Case(NamedTuple):
    name: str
    truth: float
    interval: Callable[[Random, int], Interval | None]
    cost: int = 1
    """The trials are divided by this."""


def rare(rate: float, exception: Draw, usual: float = 0.0) -> Draw:
    return lambda chance: exception(chance) if chance.random() < rate else usual


def one_of(values: Sequence[float], weights: Sequence[float]) -> tuple[float, Draw]:
    truth = sum(value * weight for value, weight in zip(values, weights, strict=True))
    return truth, lambda chance: chance.choices(values, weights)[0]


def normal(chance: Random) -> float:
    return chance.gauss(0, 1)


def exponential(chance: Random) -> float:
    return chance.expovariate(1)


def lognormal(chance: Random) -> float:
    return chance.lognormvariate(0, 1)


def mean(name: str, truth: float, draw: Draw, metric: str | None = None) -> Case:
    return Case(name, truth, lambda r, n: mean_interval([draw(r) for _ in range(n)], metric=metric))


def paired(name: str, first: tuple[float, Draw], second: tuple[float, Draw]) -> Case:
    def interval(chance: Random, size: int) -> Interval | None:
        scores, references = ([draw(chance) for _ in range(size)] for _, draw in (first, second))
        return paired_interval(scores, references)

    return Case(f"paired: {name}", first[0] - second[0], interval)


def paired_rates(wins: float, losses: float) -> Case:
    truth, draw = one_of([1, -1, 0], [wins, losses, 1 - wins - losses])

    def interval(chance: Random, size: int) -> Interval:
        gaps = [draw(chance) for _ in range(size)]
        return paired_rate_interval([gap > 0 for gap in gaps], [gap < 0 for gap in gaps])

    return Case(f"paired rates: wins {wins}, losses {losses}", truth, interval)


def repeated(name: str, repeats: Callable[[int], int], is_rate: bool) -> Case:
    """`size` tasks, each with a difficulty of its own and played `repeats(task)` times."""

    def interval(chance: Random, size: int) -> Interval | None:
        tasks = [task for task in range(size) for _ in range(repeats(task))]
        ease = [chance.betavariate(0.9, 0.1) for _ in range(size)]
        if is_rate:
            successes = [float(chance.random() < ease[task]) for task in tasks]
            return mean_interval(successes, tasks=tasks, metric="success_rate")
        level = [chance.gauss(0.9, 1) for _ in range(size)]
        return mean_interval([level[task] + normal(chance) / 3 for task in tasks], tasks=tasks)

    return Case(f"repeats: {name}", 0.9, interval, cost=2)


def resampled(
    name: str, truth: float, draw: Draw, score: Callable[[Sequence[float]], float]
) -> Case:
    def interval(chance: Random, size: int) -> Interval | None:
        sample = [draw(chance) for _ in range(size)]
        return resampled_interval(score(sample), [*map(score, resamples(sample))], size)

    return Case(f"resampled: {name}", truth, interval, cost=10)


def cases() -> Iterator[Case]:
    yield mean("normal", 0, normal)
    yield mean("uniform", 0.5, Random.random)
    yield mean("exponential", 1, exponential)
    yield mean("lognormal", math.exp(0.5), lognormal)
    yield mean("gamma, shape 0.5", 0.5, lambda r: r.gammavariate(0.5, 1))
    yield mean("Pareto, index 3", 1.5, lambda r: r.paretovariate(3))
    yield mean("a count", 1 / (math.e - 1), lambda r: float(int(exponential(r))))
    yield mean("capped", 1 - math.exp(-0.5), lambda r: min(exponential(r), 0.5))
    yield mean("partial credit", 0.9, lambda r: r.betavariate(0.9, 0.1), "accuracy")
    for rate in (0.01, 0.05, 0.2):
        yield mean(f"0, or exponential at {rate}", rate, rare(rate, exponential))
        short = rare(rate, lambda r: r.uniform(0, 500), 500)
        yield mean(f"500, or less at {rate}", 500 - 250 * rate, short)
        yield mean(
            f"a draw, or 10 either way at {rate}", *one_of([10, -10, 0], [rate, rate, 1 - 2 * rate])
        )
    yield paired("normal", (0, normal), (0, normal))
    yield paired("lognormal and normal", (math.exp(0.5), lognormal), (0, normal))
    for first, second in ((0.01, 0.01), (0.05, 0.0), (0.05, 0.02), (0.3, 0.1)):
        failing = (one_of([-1000, 1], [rate, 1 - rate]) for rate in (first, second))
        yield paired(f"-1000 at {first} and {second}", *failing)
        succeeding = (one_of([0, 1], [rate, 1 - rate]) for rate in (first, second))
        yield paired(f"0 at {first} and {second}", *succeeding)
    for wins, losses in ((0.02, 0.0), (0.1, 0.05), (0.5, 0.0), (0.4, 0.4), (0.9, 0.05)):
        yield paired_rates(wins, losses)
    for is_rate, kind in ((True, "rate"), (False, "normal")):
        yield repeated(f"{kind}, 4 each", lambda _: 4, is_rate)
        yield repeated(f"{kind}, 1 to 5", lambda task: 1 + task % 5, is_rate)
        yield repeated(f"{kind}, one 30 times", lambda task: 1 if task else 30, is_rate)
    yield resampled("median, normal", 0, normal, statistics.median)
    yield resampled("median, lognormal", 1, lognormal, statistics.median)
    yield resampled("median, a die", 2, lambda r: r.randrange(5), statistics.median)
    yield resampled(
        "root mean square", 2**0.5, exponential, lambda s: math.hypot(*s) / len(s) ** 0.5
    )
    yield resampled(
        "root of a rate of 0.1",
        0.1**0.5,
        rare(0.1, lambda _: 1),
        lambda s: (sum(s) / len(s)) ** 0.5,
    )
    yield resampled("minimum", 0, Random.random, min)


def holds(interval: Interval | None, truth: float) -> bool:
    return interval is None or interval.low <= truth <= interval.high


def coverage(case: Case, size: int, trials: int) -> float:
    chance, trials = Random(f"{case.name} {size}"), trials // case.cost
    return sum(holds(case.interval(chance, size), case.truth) for _ in range(trials)) / trials


def worst_of_two_values(usual: float, other: float, size: int, metric: str | None) -> float:
    intervals = [
        mean_interval([other] * count + [usual] * (size - count), metric=metric)
        for count in range(size + 1)
    ]
    return min(
        sum(
            math.comb(size, count) * rate**count * (1 - rate) ** (size - count)
            for count, interval in enumerate(intervals)
            if holds(interval, usual + rate * (other - usual))
        )
        for rate in RATES
    )


def width(draw: Draw, size: int, trials: int) -> float:
    """The median ratio to the width of Student's interval."""
    chance, ratios = Random(size), []
    for _ in range(trials):
        sample = [draw(chance) for _ in range(size)]
        if interval := mean_interval(sample):
            students = 2 * t_quantile(0.95, size - 1) * statistics.stdev(sample) / math.sqrt(size)
            ratios.append((interval.high - interval.low) / students)
    return statistics.median(ratios) if ratios else math.nan


def show(name: str, cells: Sequence[float], form: str = "7.1%") -> float:
    print(f"{name:42}" + "".join(format(cell, form) for cell in cells), flush=True)
    return min(cells)


def main(trials: int) -> int:
    show("Coverage, by the number of tasks", SIZES, "7")
    lowest = [
        show(name, [worst_of_two_values(usual, other, size, metric) for size in SIZES])
        for name, usual, other, metric in (
            ("a success rate", 0, 1, "success_rate"),
            ("0 or 1", 0, 1, None),
            ("1 or -1000", 1, -1000, None),
            ("0 or 100", 0, 100, None),
        )
    ]
    lowest += [show(case.name, [coverage(case, n, trials) for n in SIZES]) for case in cases()]
    print(f"\nThe lowest is {min(lowest):.1%}.\n\nWidth beside Student's")
    for name, draw in (
        ("normal", normal),
        ("uniform", Random.random),
        ("a success rate of 0.5", rare(0.5, lambda _: 1)),
        ("exponential", exponential),
    ):
        show(name, [width(draw, size, trials // 20) for size in SIZES], "7.2f")
    print("\nBeyond any interval: a sample without the disaster is just a normal one")
    hidden = mean(
        "normal, or -1000 at 0.02", -20, lambda r: -1000 if r.random() < 0.02 else normal(r)
    )
    show(hidden.name, [coverage(hidden, size, trials) for size in SIZES])
    return int(min(lowest) < TARGET)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 4000))
