"""Gymnasium in both directions: its environments in a Benchmark, and a Benchmark as one of them."""

from evopolicygym.authoring.gymnasium.bridge import DerivedEnvironment, GymnasiumEnvironment
from evopolicygym.authoring.gymnasium.codec import UnsupportedSpaceError
from evopolicygym.authoring.gymnasium.view import BenchmarkEnv

__all__ = ["BenchmarkEnv", "DerivedEnvironment", "GymnasiumEnvironment", "UnsupportedSpaceError"]
