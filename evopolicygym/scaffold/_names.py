"""The names of a new distribution, from any text."""

from __future__ import annotations

import keyword
import re
import sys
import unicodedata
from importlib.util import find_spec
from typing import NamedTuple

from codegen import snake_case, type_name
from evopolicygym.catalog import installed_benchmarks
from evopolicygym.errors import InputError

_LONGEST = 60
# Names that the project's own folders, its tools or a simulator have, installed here or not.
_RESERVED = frozenset(
    {"baseline", "conftest", "policy", "src", "test", "tests", "mypy", "pytest"}
    | {"gym", "minigrid", "mujoco", "pygame", "scipy", "torch"}
)
# Latin letters that Unicode does not take apart into ASCII and an accent.
_LATIN = str.maketrans("øØłŁđĐ\u0131", "oOlLdDi") | str.maketrans(
    {"ß": "ss", "æ": "ae", "Æ": "Ae", "œ": "oe", "Œ": "Oe"}
)
_ENTRY_POINT = re.compile(r"\w[\w.-]*")


class Names(NamedTuple):
    benchmark: str
    """The entry point, which commands take."""
    package: str
    title: str
    """The start of the classes' names."""


def names_for(text: str) -> Names:
    """The benchmark is called `text` if it can be. The package never hides another module."""
    text = unicodedata.normalize("NFC", text).strip()
    stem = _ascii_stem(text)
    title, package = type_name(stem), stem
    while _is_taken(package) or _is_taken(f"{package}_types"):
        package += "_benchmark"
    target = f"{package}:{title}Benchmark"
    is_in_use = any(each.name == text and each.target != target for each in installed_benchmarks())
    if is_in_use and package == text:
        package += "_benchmark"
    is_usable = _ENTRY_POINT.fullmatch(text) and not is_in_use
    return Names(text if is_usable else package, package, title)


def _ascii_stem(text: str) -> str:
    """Distributions, and so their packages, have ASCII names."""
    decomposed = unicodedata.normalize("NFKD", text).translate(_LATIN)
    letters = "".join(c for c in decomposed if not unicodedata.combining(c))
    words = re.findall(r"[^\W_]+", letters)
    if not words:
        raise InputError(f"{text!r} has no letter or digit to name a benchmark by; give --name")
    spelt = " ".join(word if word.isascii() else word.encode("punycode").decode() for word in words)
    stem = snake_case(spelt if spelt[0].isalpha() else f"env {spelt}")
    return stem[:_LONGEST].rstrip("_")


def _is_taken(module: str) -> bool:
    if keyword.iskeyword(module) or module in _RESERVED or module in sys.stdlib_module_names:
        return True
    found = find_spec(module)
    return found is not None and found.has_location  # a bare folder would not hide a package
