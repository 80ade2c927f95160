"""Make a Policy's randomness follow from its seed, even where it asks for fresh entropy."""

from __future__ import annotations

import random
import sys
from types import MethodType
from typing import Any

_seed_generator = random.Random.seed


class _Entropy:
    """Stands in for the system's entropy: a stream of its own, made when first drawn from."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._stream: random.Random | None = None

    def __call__(self, count: int) -> bytes:
        if self._stream is None:
            self._stream = random.Random(self._seed + 2**64)
        return self._stream.randbytes(count)


def _seed_from_entropy(self: random.Random, a: Any = None, version: int = 2) -> None:
    _seed_generator(self, random.SystemRandom().getrandbits(256) if a is None else a, version)


def seed_everything(seed: int) -> None:
    # SystemRandom draws from here, and through it `secrets` and every unseeded NumPy generator,
    # including the global one if NumPy is imported later.
    vars(random)["_urandom"] = _Entropy(seed)
    random.seed(seed)
    if module := sys.modules.get("numpy.random"):
        module.seed(divmod(seed, 2**32))
    if module := sys.modules.get("torch"):
        module.manual_seed(seed)


def route_unseeded_generators() -> None:
    """Have `random.Random()` and `random.seed()` draw on what `seed_everything` will install."""
    setattr(random.Random, "seed", _seed_from_entropy)  # noqa: B010 - mypy forbids the assignment
    vars(random)["seed"] = MethodType(_seed_from_entropy, vars(random)["_inst"])
