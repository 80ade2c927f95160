import math
import random
import statistics

import pytest

from benchmarks import intervals as simulation
from evopolicygym.statistics import (
    Interval,
    combined_interval,
    mean_interval,
    paired_interval,
    paired_rate_interval,
    rate_interval,
    resampled_interval,
    resamples,
    t_quantile,
    task_mean_interval,
    why_no_interval,
)


@pytest.mark.parametrize(
    ("count", "confidence", "t"),  # from tables of Student's t
    [
        (2, 0.95, 12.7062),
        (3, 0.95, 4.3027),
        (4, 0.99, 5.8409),
        (11, 0.95, 2.2281),
        (30, 0.90, 1.6991),
        (2_001, 0.95, 1.9612),
    ],
)
def test_students_t(count, confidence, t):
    assert t_quantile(confidence, count - 1) == pytest.approx(t, rel=1e-4)


@pytest.mark.parametrize("size", [2, 5, 11, 20, 60])
@pytest.mark.parametrize(
    ("usual", "other", "metric"),
    [(0, 1, "success_rate"), (0, 1, None), (1, -1000, None), (0, 100, "mean_return")],
)
def test_two_values_are_covered_at_every_rate(usual, other, metric, size):
    assert simulation.worst_of_two_values(usual, other, size, metric) >= 0.95


@pytest.mark.parametrize("case", list(simulation.cases()), ids=lambda case: case.name)
def test_coverage(case):
    assert statistics.fmean(simulation.coverage(case, size, 100) for size in (7, 12, 30)) >= 0.92


@pytest.mark.parametrize(("size", "most"), [(20, 1.35), (100, 1.2), (1000, 1.06)])
def test_ordinary_scores_get_about_students_interval(size, most):
    assert 1 <= simulation.width(simulation.normal, size, 41) < most


def test_a_rate_is_close_to_clopper_and_pearsons():
    assert mean_interval([1.0] * 5, metric="success_rate") == pytest.approx((1, 0.478, 1), abs=0.02)
    assert mean_interval([1.0] * 19 + [0.0]) == pytest.approx((0.95, 0.751, 0.999), abs=0.005)
    assert rate_interval([0.0] * 20) == pytest.approx((0, 0, 0.168), abs=0.005)
    assert rate_interval([1.0, 0.0] * 50) == pytest.approx((0.5, 0.398, 0.602), abs=0.002)


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ([], "not known to be a mean"),
        ([1.0, 2.0, 3.0, 5.0], "it takes 5 Episodes or more"),
        ([1.0] * 5, "all 5 Episodes came out the same; up to 45%"),
        ([0.3, 0.1 + 0.2] * 50, "all 100 Episodes came out the same; up to 3%"),
        ([1e308, -1e308] * 5, "too large"),
    ],
)
def test_where_there_is_no_interval_there_is_a_reason(values, reason):
    assert mean_interval(values, metric="mean_return") is None
    assert reason in why_no_interval(values)


def test_an_interval_follows_the_scores_unit_and_sign():
    chance = random.Random(0)
    for scale in (1e-200, -3.0, 1e200):
        values = [chance.expovariate(1) for _ in range(9)]
        scaled = mean_interval(value * scale for value in values)
        assert all(
            map(math.isclose, sorted(scaled), sorted(x * scale for x in mean_interval(values)))
        )


def test_repeating_every_task_makes_the_mean_no_surer():
    values = [1.0, 4.0, 2.0, 9.0, 3.0]
    assert task_mean_interval([*enumerate(values)] * 5) == pytest.approx(mean_interval(values))
    assert mean_interval(values, tasks=["one"] * 5) is None
    assert why_no_interval(values, tasks=["one"] * 5) == "it takes 5 tasks or more"


def test_pairing_removes_what_both_sides_share():
    found = paired_interval([11.0, 501.0, 0.1 + 0.2] * 2, [10.0, 500.0, 0.3] * 2)
    assert found == mean_interval([1, 1, 0] * 2) is not None
    assert paired_interval([1e308, 0.0] * 3, [-1e308, 0.0] * 3) is None


def test_a_few_tasks_that_agree_prove_no_gain():
    assert paired_rate_interval([1.0] * 3, [0.0] * 3).low < 0
    assert paired_rate_interval([1.0] * 30, [0.0] * 30).low > 0


def test_resampling_a_mean_gives_a_little_more_than_its_interval():
    values = [float(index % 7) for index in range(400)]
    draws = [statistics.fmean(sample) for sample in resamples(values)]
    interval, direct = (
        resampled_interval(statistics.fmean(values), draws, 400),
        mean_interval(values),
    )
    assert 1 < (interval.high - interval.low) / (direct.high - direct.low) < 1.3
    assert not list(resamples(values, tasks=[index % 9 for index in range(400)]))


@pytest.mark.parametrize("is_shared", [False, True])
def test_a_mean_of_estimates_is_covered_also_where_they_share_their_episodes(is_shared):
    chance, held = random.Random(0), 0
    for _ in range(300):
        samples = [[chance.expovariate(1) for _ in range(40)] for _ in range(6)]
        parts = list(map(mean_interval, samples[:1] * 6 if is_shared else samples))
        interval = combined_interval(parts, ["one"] * 6 if is_shared else ())
        held += interval.low <= 1 <= interval.high
    assert held >= 0.95 * 300


def test_independent_margins_add_in_squares_and_related_ones_in_full():
    parts = [Interval(1, -2, 7), Interval(3, -1, 11)]
    assert combined_interval(parts) == (2, 2 - 5 / 2, 2 + 10 / 2)
    assert combined_interval(parts, "aa") == (2, 2 - 7 / 2, 2 + 14 / 2)
    assert combined_interval(parts[:1]) == parts[0]
