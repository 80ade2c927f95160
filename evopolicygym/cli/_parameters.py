"""The value that the text of a --param stands for."""

from __future__ import annotations

import inspect
import json
import re
from types import NoneType, UnionType
from typing import Literal, Union, get_args, get_origin

from codegen.runtime import Absent
from evopolicygym import catalog
from evopolicygym.errors import InputError

_PYTHON_LITERALS = {"True": True, "False": False, "None": None}
_DECIMAL = re.compile(r"[+-]?(\d+\.\d*|\.\d+)([eE][+-]?\d+)?")


def annotations_of(benchmark: str) -> dict[str, object]:
    """The type of each parameter, under every name that it goes by."""
    factory = catalog.find_benchmark(benchmark)
    try:
        accepted = inspect.signature(factory, eval_str=True).parameters
    except Exception:  # annotations need not be valid at run time
        return {}
    return {name: accepted[key].annotation for name, key in catalog.keywords(factory).items()}


def read_value(name: str, word: str, annotation: object) -> object:
    if _is_text(word, annotation):
        return word
    if word in _PYTHON_LITERALS:  # as text, "False" would be true
        return _PYTHON_LITERALS[word]
    if _DECIMAL.fullmatch(word):  # JSON has no .5 or 5.
        return float(word)
    try:
        return json.loads(word)
    except (ValueError, RecursionError) as error:
        if word.startswith(("[", "{", '"')):
            raise InputError(f"--param {name} is not valid JSON: {error}") from None
        return word


def _is_text(word: str, annotation: object) -> bool:
    """Whether the parameter's type says that a word such as 1.10 or true is meant as text."""
    is_union = get_origin(annotation) in (Union, UnionType)
    members = get_args(annotation) if is_union else (annotation,)
    if any(get_origin(member) is Literal and word in get_args(member) for member in members):
        return True
    if word.startswith('"') or (NoneType in members and word in ("null", "None")):
        return False
    return [member for member in members if member not in (NoneType, Absent)] == [str]
