"""The statistics of a comparison, on scores that are given."""

import random

import pytest

from evopolicygym.comparison import paired_differences

# Student's sleep data (Cushny and Peebles, 1905), for which the paired t interval is well known.
FIRST = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0]
SECOND = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]


def pair(first, second, direction="maximize"):
    (difference,) = paired_differences({"a": first, "b": second}, direction)
    return difference


def test_the_interval_is_the_paired_one():
    found = pair(FIRST, SECOND)
    # It holds Student's, 0.70 to 2.46, with room for the skew that ten values may hide.
    assert found.interval.mean == pytest.approx(1.58)
    assert 0 < found.interval.low < 0.7001142 < 2.4598858 < found.interval.high < 5
    assert (found.verdict, found.wins, found.losses, found.ties) == ("better", 9, 0, 1)


def test_the_direction_turns_the_verdict_but_not_the_difference():
    found = pair(FIRST, SECOND, "minimize")
    assert found.difference == pytest.approx(1.58)
    assert (found.verdict, found.winner, found.wins, found.losses) == ("worse", "a", 0, 9)


@pytest.mark.parametrize("count", range(1, 8))
def test_a_clean_sweep_of_a_few_episodes_proves_nothing(count):
    assert pair([0] * count, [1] * count).verdict == ("better" if count >= 6 else "cannot_tell")


def test_repeats_of_a_task_are_one_win():
    scores, tasks = {"a": [0] * 30, "b": [1] * 30}, [0, 1, 2] * 10
    (found,) = paired_differences(scores, "maximize", tasks=tasks, metric="success_rate")
    assert (found.verdict, found.wins, found.ties) == ("cannot_tell", 3, 0)
    assert found.interval.low < 0


def test_rounding_is_no_difference():
    found = pair([0.1 + 0.2] * 50, [0.3] * 50)
    assert (found.verdict, found.ties, found.episodes_needed) == ("cannot_tell", 50, None)


def test_a_difference_that_overflows_has_no_interval():
    found = pair([-1e308] * 9, [1e308] * 9)
    assert (found.interval, found.verdict) == (None, "cannot_tell")


@pytest.mark.parametrize("programs", [2, 5])
@pytest.mark.parametrize("episodes", [3, 25])
@pytest.mark.parametrize("draw", [lambda r: r.gauss(0, 1), lambda r: float(r.random() < 0.5)])
def test_equal_programs_are_rarely_told_apart(programs, episodes, draw):
    chance, trials, wrong = random.Random(1), 400, 0
    for _ in range(trials):
        scores = {str(n): [draw(chance) for _ in range(episodes)] for n in range(programs)}
        wrong += any(each.winner for each in paired_differences(scores, "maximize"))
    assert wrong / trials < 0.075  # 5%, and the noise of so few trials


def test_the_suggested_number_of_episodes_is_enough_for_that_difference():
    gaps = [1.2, -0.8] * 10
    needed = pair([0] * 20, gaps).episodes_needed
    assert 100 < needed <= 500
    assert pair([0] * needed, gaps[:2] * (needed // 2)).verdict == "better"
