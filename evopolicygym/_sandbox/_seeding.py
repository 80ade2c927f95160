"""Make a Policy's randomness follow from its seed, even where it asks for fresh entropy."""

from __future__ import annotations

import _random
import random
import sys
from traceback import walk_stack
from types import MethodType
from typing import Any

SEEDED = ("numpy", "numpy.random", "torch")
"""What `apply` seeds, if it has been imported by then."""

_HARMLESS_DRAWERS = ("numpy", "scipy")  # for the global generator, and for examples
_seed_generator = random.Random.seed


class Seeding:
    """Made in the template, before any library takes its own reference to what it replaces."""

    def __init__(self) -> None:
        self.has_drawn = False
        """Whether entropy has gone to a generator that `apply` cannot seed again."""
        self._unseeded: dict[int, random.Random] | None = {}  # made by libraries, in the template
        self._seed = 0
        self._stream: random.Random | None = None
        internals = vars(random)
        self._seed_global = MethodType(_random.Random.seed, internals["_inst"])
        # SystemRandom draws from here, and through it `secrets` and every unseeded NumPy
        # generator, including the global one if NumPy is imported later.
        internals["_urandom"] = self._entropy

        def seed(generator: random.Random, a: Any = None, version: int = 2) -> None:
            if self._unseeded is not None:
                self._unseeded.pop(id(generator), None)
                if a is None:
                    self._unseeded[id(generator)] = generator
            _seed_generator(generator, int.from_bytes(self._draw(32)) if a is None else a, version)

        internals["seed"] = MethodType(seed, internals["_inst"])
        setattr(random.Random, "seed", seed)  # noqa: B010 - mypy forbids assigning

    def apply(self, seed: int) -> None:
        self._seed, self._stream = seed, None
        unseeded, self._unseeded = self._unseeded or {}, None
        for number, generator in enumerate(unseeded.values(), 2):
            _seed_generator(generator, seed + number * 2**64)
        self._seed_global(seed)
        if "numpy.random" in sys.modules:
            sys.modules["numpy.random"].seed(divmod(seed, 2**32))
        if "torch" in sys.modules:
            sys.modules["torch"].manual_seed(seed)

    def _entropy(self, count: int) -> bytes:
        if self._unseeded is not None and _drawer() not in _HARMLESS_DRAWERS:
            self.has_drawn = True
        return self._draw(count)

    def _draw(self, count: int) -> bytes:
        if self._stream is None:
            self._stream = random.Random(self._seed + 2**64)
        return self._stream.randbytes(count)


def _drawer() -> str:
    """The library that is asking for entropy."""
    for frame, _ in walk_stack(sys._getframe(2)):
        library: str = frame.f_globals.get("__name__", "").partition(".")[0]
        if library not in sys.stdlib_module_names:
            return library
    return ""
