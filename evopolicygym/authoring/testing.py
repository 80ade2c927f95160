"""Conformance as a test, for pytest or unittest."""

from __future__ import annotations

from collections.abc import Iterable

from evopolicygym._records.conformance import describe_report
from evopolicygym.authoring import Benchmark, BenchmarkFixture, ConformanceReport, check_benchmark

__all__ = ["assert_conforms"]


def assert_conforms(
    benchmark: Benchmark,
    *,
    fixtures: Iterable[BenchmarkFixture] | None = None,
    seed: int = 0,
    seconds: float | None = None,
) -> ConformanceReport:
    """Fail with the whole report unless `check_benchmark` passes, and return the report."""
    __tracebackhide__ = True  # pytest then points at the caller's line
    report = check_benchmark(benchmark, fixtures=fixtures, seed=seed, seconds=seconds)
    if not report.passed:
        raise AssertionError(describe_report(report))
    return report
