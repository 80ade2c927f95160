"""A Benchmark's values as Gymnasium's, and back. A confined Policy may import this.

It is the encoding of `BenchmarkEnv`, so a model that was trained there sees the same numbers in an
evaluation. It is worked out from the two published spaces alone.
"""

from evopolicygym.encoding._encoding import EncodedPolicy, Encoding
from evopolicygym.encoding._to_spaces import action_codec, observation_codec
from evopolicygym.encoding.codecs import Codec, UnsupportedSpaceError

__all__ = [
    "Codec",
    "EncodedPolicy",
    "Encoding",
    "UnsupportedSpaceError",
    "action_codec",
    "observation_codec",
]
