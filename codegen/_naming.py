"""Python names for any text."""

from __future__ import annotations

import functools
import keyword
import re
import unicodedata
from collections.abc import Iterable

_SYMBOLS = {"+": "plus", "-": "minus", "*": "star", "/": "slash", "$": "dollar", "@": "at"}
_LONGEST_NAME = 60


def _words(text: str) -> list[str]:
    # Python itself folds identifiers with NFKC, so two spellings must not pass for two names.
    text = unicodedata.normalize("NFKC", text[:_LONGEST_NAME])
    if not (text.isascii() and text.isalnum()):
        kept = "".join(char if f"a{char}".isidentifier() else " " for char in text)
        text = kept.replace("_", " ").strip() or " ".join(_SYMBOLS.get(char, "") for char in text)
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", text).split()


@functools.lru_cache(maxsize=4096)
def pascal_case(text: str) -> str:
    joined = "".join(word[0].upper() + word[1:] for word in _words(text))
    return unicodedata.normalize("NFKC", joined)


def type_name(text: str) -> str:
    """The name that generated code gives a type, from its title or key.

    It starts with a capital, and so cannot be that of a field or a variable.
    """
    name = pascal_case(text)
    return name if name[:1].isupper() and name.isidentifier() else f"Type{name}"


@functools.lru_cache(maxsize=4096)
def snake_case(text: str) -> str:
    """The name that generated code gives a key: `gridSize` is `grid_size`."""
    name = unicodedata.normalize("NFKC", "_".join(_words(text)).lower())
    return name if name.isidentifier() and not name[0].isupper() else f"field_{name}".rstrip("_")


class Namespace:
    """Hands out each name once."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        # `l`, `I` and `O` are too easily misread.
        self._reserved = {*reserved, *keyword.kwlist, "l", "I", "O"}
        self._taken: set[str] = set()
        self._last_number: dict[str, int] = {}

    def is_free(self, name: str) -> bool:
        return name not in self._taken and name not in self._reserved

    def claim(self, wanted: str, *second_choices: str) -> str:
        choices = [wanted, *second_choices]
        if wanted in self._reserved:
            choices.append(f"{wanted}_")
        name = next(filter(self.is_free, choices), wanted)
        while not self.is_free(name):
            number = self._last_number[wanted] = self._last_number.get(wanted, 1) + 1
            name = f"{wanted}{number}" if wanted[0].isupper() else f"{wanted}_{number}"
        self._taken.add(name)
        return name
