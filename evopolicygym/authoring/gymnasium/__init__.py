"""Gymnasium in both directions: its environments in a Benchmark, and a Benchmark as one of them."""

from evopolicygym.authoring.gymnasium._benchmark import GymnasiumBenchmark
from evopolicygym.authoring.gymnasium._bridge import DerivedEnvironment, GymnasiumEnvironment, Info
from evopolicygym.authoring.gymnasium._to_schemas import (
    bounds_of,
    broken_bounds,
    codec_of,
    schema_of,
)
from evopolicygym.authoring.gymnasium._twin import make
from evopolicygym.authoring.gymnasium._view import BenchmarkEnv
from evopolicygym.encoding import action_codec, observation_codec
from evopolicygym.encoding.codecs import Codec, UnsupportedSpaceError

__all__ = [
    "BenchmarkEnv",
    "Codec",
    "DerivedEnvironment",
    "GymnasiumBenchmark",
    "GymnasiumEnvironment",
    "Info",
    "UnsupportedSpaceError",
    "action_codec",
    "bounds_of",
    "broken_bounds",
    "codec_of",
    "make",
    "observation_codec",
    "schema_of",
]
