"""Which of several Programs is better, judged on identical Episodes."""

from evopolicygym.comparison._compare import (
    Comparison,
    Entry,
    Method,
    compare,
    compare_results,
    comparison_config,
)
from evopolicygym.comparison._paired import Difference, Verdict, paired_differences
from evopolicygym.comparison._stores import StoreComparison, StoredEntry, compare_stores

__all__ = [
    "Comparison",
    "Difference",
    "Entry",
    "Method",
    "StoreComparison",
    "StoredEntry",
    "Verdict",
    "compare",
    "compare_results",
    "compare_stores",
    "comparison_config",
    "paired_differences",
]
