import statistics

import pytest

from evopolicygym.statistics import mean_interval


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
