"""Gymnasium in both directions: its environments in a Benchmark, and a Benchmark as one of them."""

from evopolicygym.authoring.gymnasium._bridge import DerivedEnvironment, GymnasiumEnvironment
from evopolicygym.authoring.gymnasium._codec import UnsupportedSpaceError
from evopolicygym.authoring.gymnasium._view import BenchmarkEnv

__all__ = ["BenchmarkEnv", "DerivedEnvironment", "GymnasiumEnvironment", "UnsupportedSpaceError"]
