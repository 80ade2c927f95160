"""Start a benchmark: write a distribution that installs, type-checks and conforms as it is."""

from evopolicygym.scaffold._project import NewBenchmark, new_benchmark

__all__ = ["NewBenchmark", "new_benchmark"]
