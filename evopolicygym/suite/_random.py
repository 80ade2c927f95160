"""The uniform random Policy, as a Program."""

from __future__ import annotations

from pathlib import Path

from evopolicygym._episode.rules import spec_of
from evopolicygym._records.programs import assemble
from evopolicygym.benchmark import Benchmark
from evopolicygym.errors import InputError
from evopolicygym.program import Program


def random_program(benchmark: Benchmark | None = None) -> Program:
    """A Program that draws each action uniformly, from its `policy_seed`, on any Benchmark.

    With an `action_mask` it draws only legal actions. Given a Benchmark, this raises InputError
    if its action space cannot be drawn from, as when that is described in prose.
    """
    if benchmark is not None:
        from evopolicygym.encoding import UnsupportedSpaceError, action_codec

        space = spec_of(benchmark).action_space
        if not (isinstance(space, dict) and "$schema" in space):
            raise InputError("there is no random Policy for an action space that is prose")
        try:
            action_codec(space)
        except UnsupportedSpaceError as error:
            raise InputError(f"there is no random Policy for it: {error}") from None
    source = Path(__file__).with_name("_uniform") / "policy.py"
    return assemble({source.name: source.read_bytes()}, "random")
