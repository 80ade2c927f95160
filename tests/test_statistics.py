import statistics

import pytest

from evopolicygym.statistics import (
    mean_interval,
    paired_interval,
    paired_rate_interval,
    rate_interval,
    resampled_interval,
    resamples,
    task_mean_interval,
)


@pytest.mark.parametrize(
    ("count", "confidence", "t"),  # from tables of Student's t
    [
        (2, 0.95, 12.7062),
        (3, 0.95, 4.3027),
        (4, 0.99, 5.8409),
        (11, 0.95, 2.2281),
        (30, 0.90, 1.6991),
        (50_000, 0.95, 1.9600),
    ],
)
def test_the_margin_is_students_t_times_the_standard_error(count, confidence, t):
    values = [float(index % 7) for index in range(count)]
    mean, low, high = mean_interval(values, confidence)
    margin = t * statistics.stdev(values) / count**0.5
    assert mean == pytest.approx(statistics.fmean(values))
    assert (mean - low, high - mean) == pytest.approx((margin, margin), rel=1e-4)


def test_too_few_or_equal_values():
    assert mean_interval([]) is mean_interval([1.0]) is None
    assert mean_interval([0.1] * 7) == (0.1, 0.1, 0.1)


def test_repeating_every_task_makes_the_mean_no_surer():
    values = [1.0, 4.0, 2.0, 9.0]
    assert task_mean_interval([*enumerate(values)] * 5) == pytest.approx(mean_interval(values))
    assert task_mean_interval([("one", value) for value in values]) is None


def test_a_rate_has_wilsons_interval():
    # With no success in n, its upper end is z² / (n + z²).
    assert rate_interval([0.0] * 20) == pytest.approx((0, 0, 3.8415 / 23.8415), abs=1e-5)
    assert rate_interval([1.0] * 20, 0.99) == pytest.approx((1, 20 / 26.6349, 1), abs=1e-5)


def test_pairing_removes_what_both_sides_share():
    assert paired_interval([11.0, 501.0, 0.1 + 0.2], [10.0, 500.0, 0.3]) == mean_interval([1, 1, 0])
    assert paired_interval([1e308, 0.0], [-1e308, 0.0]) is None


def test_a_few_tasks_that_agree_prove_no_gain():
    assert paired_rate_interval([1.0] * 3, [0.0] * 3).low < 0
    assert paired_rate_interval([1.0] * 30, [0.0] * 30).low > 0


def test_resampling_a_mean_gives_about_its_interval():
    values = [float(index % 7) for index in range(40)]
    draws = [statistics.fmean(sample) for sample in resamples(values)]
    interval = resampled_interval(statistics.fmean(values), draws, len(values))
    assert interval == pytest.approx(mean_interval(values), abs=0.06)
    assert not list(resamples([1.0]))
