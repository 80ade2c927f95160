"""Which of several Programs is better, judged on identical Episodes."""

from evopolicygym.comparison._compare import Comparison, Entry, Method, compare, compare_results
from evopolicygym.comparison._paired import Difference, Verdict, paired_differences

__all__ = [
    "Comparison",
    "Difference",
    "Entry",
    "Method",
    "Verdict",
    "compare",
    "compare_results",
    "paired_differences",
]
