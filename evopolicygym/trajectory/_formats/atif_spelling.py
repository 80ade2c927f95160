"""ATIF lets a producer add keys, so a misspelt one would be kept while its meaning was lost."""

from __future__ import annotations

import re
from collections.abc import Mapping
from difflib import get_close_matches
from functools import lru_cache
from typing import Final

from codegen.runtime import pointer
from evopolicygym.errors import InputError

# The keys of each kind of object. Some lead to another kind, or to an array of it.
_KEYS: Final[Mapping[str, str]] = {
    "document": "schema_version session_id trajectory_id agent steps notes final_metrics "
    "continued_trajectory_ref subagent_trajectories extra",
    "agent": "name version model_name tool_definitions extra",
    "steps": "step_id timestamp source model_name reasoning_effort message reasoning_content "
    "tool_calls observation metrics is_copied_context llm_call_count extra",
    "tool_calls": "tool_call_id function_name arguments extra",
    "observation": "results",
    "results": "source_call_id content subagent_trajectory_ref extra",
    "metrics": "prompt_tokens completion_tokens cached_tokens cost_usd prompt_token_ids "
    "completion_token_ids logprobs extra",
}
_KNOWN: Final = {kind: frozenset(keys.split()) for kind, keys in _KEYS.items()}


def refuse_misspelt(value: object, kind: str = "document", *path: str | int) -> None:
    """Raise InputError at a key that looks like one of ATIF's which its object lacks."""
    if isinstance(value, list) and not isinstance((path or ("",))[-1], int):
        for index, item in enumerate(value):
            refuse_misspelt(item, kind, *path, index)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key not in _KNOWN[kind]:
                if (meant := _meant(key[:100], kind)) and meant not in value:
                    place = pointer((*path, key))
                    raise InputError(f"{place}: ATIF has no such key (did you mean {meant!r}?)")
            elif key in _KNOWN:
                refuse_misspelt(item, key, *path, key)


@lru_cache(1024)
def _meant(key: str, kind: str) -> str | None:
    known = {_letters(name): name for name in _KNOWN[kind]}
    return next((known[close] for close in get_close_matches(_letters(key), known, 1, 0.85)), None)


def _letters(key: str) -> str:
    return re.sub("[^a-z]", "", key.lower())
