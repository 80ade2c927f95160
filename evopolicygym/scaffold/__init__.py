"""Start a benchmark: write a distribution that installs, type-checks and conforms as it is."""

from evopolicygym._records.commands_generated.new import NewBenchmark
from evopolicygym.scaffold._project import new_benchmark

__all__ = ["NewBenchmark", "new_benchmark"]
