"""Seeds for planned Episodes."""

from __future__ import annotations

from evopolicygym._base.hashing import Hasher


def episode_seed(domain: str, split: str, seed: int, index: int) -> int:
    """The Environment seed of Episode `index` in the plan for `split` and `seed`.

    It is a hash of all four, so splits are disjoint and a longer plan starts with the shorter.
    `domain` keeps Benchmarks apart, and is written like `my-benchmark/episode-seed/v1`.
    """
    return Hasher(domain).raw(split.encode() + b"\0").number(seed).number(index).seed()
