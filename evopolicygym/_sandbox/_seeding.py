"""Make a Policy's randomness follow from its seed, even where it asks for fresh entropy."""

from __future__ import annotations

import _random
import random
import sys
from types import MethodType
from typing import Any

_seed_generator = random.Random.seed


class Seeding:
    """Made in the template, before any library takes its own reference to what it replaces."""

    def __init__(self) -> None:
        self._seed = 0
        self._stream: random.Random | None = None
        internals = vars(random)
        self._seed_global = MethodType(_random.Random.seed, internals["_inst"])
        # SystemRandom draws from here, and through it `secrets` and every unseeded NumPy
        # generator, including the global one if NumPy is imported later.
        internals["_urandom"] = self._entropy
        internals["seed"] = MethodType(_seed_from_entropy, internals["_inst"])
        setattr(random.Random, "seed", _seed_from_entropy)  # noqa: B010 - mypy forbids assigning

    def apply(self, seed: int) -> None:
        self._seed, self._stream = seed, None
        self._seed_global(seed)
        if "numpy.random" in sys.modules:
            sys.modules["numpy.random"].seed(divmod(seed, 2**32))
        if "torch" in sys.modules:
            sys.modules["torch"].manual_seed(seed)

    def _entropy(self, count: int) -> bytes:
        if self._stream is None:
            self._stream = random.Random(self._seed + 2**64)
        return self._stream.randbytes(count)


def _seed_from_entropy(self: random.Random, a: Any = None, version: int = 2) -> None:
    _seed_generator(self, random.SystemRandom().getrandbits(256) if a is None else a, version)
