"""The time limit that an environment keeps itself, where it registers none with Gymnasium."""

from __future__ import annotations

import math
from collections.abc import Mapping
from numbers import Real

from gymnasium import Env

from codegen.runtime import Unchecked

_STEP_LIMITS = (
    *("max_steps", "max_episode_steps", "max_episode_length", "max_path_length", "max_timesteps"),
    *("max_num_steps", "max_turns", "max_cycles", "episode_length", "step_limit", "horizon"),
)


def stated_limit(env: Env[Unchecked, Unchecked]) -> int:
    """The most steps that its arguments, attributes or `config` speak of; 0 if they speak of none."""
    core = env.unwrapped
    config = getattr(core, "config", None)
    facts = {**(core.spec.kwargs if core.spec else {})}
    facts |= config if isinstance(config, Mapping) else {}
    for name in _STEP_LIMITS:
        facts[name] = getattr(core, name, None) or getattr(core, f"_{name}", facts.get(name))

    def number(name: str) -> float:
        value = facts.get(name)
        value = min(value, default=0) if isinstance(value, tuple) else value  # a range of skips
        is_number = isinstance(value, Real) and not isinstance(value, bool)
        return float(value) if is_number and 0 < float(value) < 2**53 else 0  # type: ignore[arg-type]

    limits = [
        *map(number, _STEP_LIMITS),
        number("max_num_frames_per_episode") / (number("frameskip") or 1),  # ALE
        number("duration") * number("policy_frequency"),  # highway-env
    ]
    return math.ceil(max(limits))
