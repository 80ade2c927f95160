"""Feedback in two halves, so that an evaluation need not keep every record."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol, TypeVar

from evopolicygym._records import EpisodeRecord, Feedback
from evopolicygym.authoring._schema_benchmark import SchemaBenchmark
from evopolicygym.benchmark import Benchmark

_KeptT = TypeVar("_KeptT")


class FeedbackReducer(Protocol[_KeptT]):
    """`conclude` of each record's `reduce` equals the Benchmark's `feedback` of all records."""

    def reduce(self, record: EpisodeRecord, index: int) -> _KeptT:
        """Keep what Feedback needs of Episode `index`, in a form that pickles."""
        ...

    def conclude(self, reduced: Sequence[_KeptT]) -> Feedback:
        """Make Feedback from what was kept of each Episode, in order."""
        ...


class _WholeRecords:
    def __init__(self, benchmark: Benchmark) -> None:
        self._benchmark = benchmark

    def reduce(self, record: EpisodeRecord, index: int) -> EpisodeRecord:
        return record

    def conclude(self, reduced: Sequence[EpisodeRecord]) -> Feedback:
        return self._benchmark.feedback(tuple(reduced))


def feedback_reducer(benchmark: Benchmark) -> FeedbackReducer[Any]:
    """The reducer for any Benchmark. One with a `feedback` of its own gets whole records."""
    inherited = getattr(benchmark.feedback, "__func__", None) is SchemaBenchmark.feedback
    if inherited and isinstance(benchmark, SchemaBenchmark):
        return benchmark
    return _WholeRecords(benchmark)
