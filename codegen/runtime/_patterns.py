"""ECMA-262 regular expressions, which is what JSON Schema's patterns are."""

from __future__ import annotations

import functools
from collections.abc import Callable

_SURROGATES = dict.fromkeys(range(0xD800, 0xE000), "\ufffd")


@functools.lru_cache(maxsize=4096)
def ecma_pattern(source: str) -> Callable[[str], bool]:
    """Give a function that tells whether a text has a match, or raise ValueError."""
    import regress

    try:
        find = regress.Regex(source, "u").find
    except regress.RegressError:
        # Real schemas escape punctuation freely, which only the older syntax allows.
        try:
            find = regress.Regex(source).find
        except regress.RegressError as error:
            raise ValueError(str(error)) from None

    def matches(text: str) -> bool:
        try:
            return find(text) is not None
        except UnicodeEncodeError:
            return find(text.translate(_SURROGATES)) is not None

    vars(matches)["find"] = find
    return matches
