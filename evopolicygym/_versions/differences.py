"""What two environment versions do not share, in words."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Final, TypeAlias

from evopolicygym._base.text import clip, printable
from evopolicygym._records.trajectories import BenchmarkIdentity, EnvironmentVersion

Versioned: TypeAlias = EnvironmentVersion | BenchmarkIdentity | None

recent: Final[dict[str, EnvironmentVersion]] = {}
"""The versions that this process has worked out, by name."""

_MOST_NAMED: Final = 8
_PHRASES: Final = {
    "file": "{}",
    "library": "{}",
    "parameter": "the parameter {}",
    "argument": "the argument {}",
    "data": "the data at {}",
    "tasks": "the {} tasks",
    "class": "the class {}",
    "definition": "the definition of {}",
}
_NAME: Final = re.compile(r"(.*@[0-9a-f]{12})(\.[0-9a-f]{12})?", re.DOTALL)


def version_difference(old: Versioned, new: Versioned) -> str:
    """Say in words how two environment versions differ.

    The text is like `the horizon (500, then 200) and maze/rules.py`. It is empty if nothing
    differs.

    Each is a version, or a trajectory's `benchmark`.
    """
    first, second = (
        each.version if isinstance(each, BenchmarkIdentity) else each for each in (old, new)
    )
    if first is None or second is None:
        return "parts that were not recorded"
    # Only the name tells the parameter 1 from 1.0.
    unlisted = "" if first.name == second.name else "the types of the parameters"
    return list_differences(first.parts, second.parts) or unlisted


def setting_in(name: str) -> str:
    """The start of a version's name, which stands for the id and the parameters."""
    return match[1] if (match := _NAME.fullmatch(name)) else name


def list_differences(old: Mapping[str, str], new: Mapping[str, str]) -> str:
    names = [name for name in {*old, *new} if old.get(name) != new.get(name)]
    names.sort(key=lambda name: (name.startswith("file "), name))
    phrases = [_phrase(name, old.get(name), new.get(name)) for name in names[:_MOST_NAMED]]
    if len(names) > _MOST_NAMED:
        phrases.append(f"{len(names) - _MOST_NAMED:,} more")
    return " and ".join(filter(None, [", ".join(phrases[:-1]), *phrases[-1:]]))


def _phrase(name: str, old: str | None, new: str | None) -> str:
    kind, _, rest = name.partition(" ")
    text = _PHRASES[kind].format(rest) if kind in _PHRASES and rest else f"the {name}"
    if old is None or new is None:
        text += " (added)" if old is None else " (removed)"
    elif not (old.startswith("#") or new.startswith("#")):
        text += f" ({old}, then {new})"
    return printable(clip(text, 200))
