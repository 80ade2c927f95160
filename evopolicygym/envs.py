"""Importing this registers each installed Benchmark with Gymnasium, as `evopolicygym/NAME`."""

import re

import gymnasium

from evopolicygym.authoring.gymnasium import BenchmarkEnv
from evopolicygym.catalog import installed_benchmarks

for _name in {each.name for each in installed_benchmarks()}:
    if re.fullmatch(r"[\w.-]+", _name):  # what Gymnasium allows in an id
        gymnasium.register(
            f"evopolicygym/{_name}",
            f"{BenchmarkEnv.__module__}:{BenchmarkEnv.__name__}",
            kwargs={"benchmark": _name},
        )
