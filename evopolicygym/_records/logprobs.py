"""What a log-probability from another producer may be."""

from __future__ import annotations

from collections.abc import Iterable
from math import inf, nan
from typing import Any, Final

from codegen.runtime import show
from evopolicygym.errors import InputError

# A log-softmax in half precision can round a certain token to a little above 0.
_ROUNDING: Final = 1e-4


def checked_logprobs(
    values: Iterable[Any], *, are_densities: bool = False, place: str = "logprobs"
) -> list[float]:
    """The values as floats. Raises InputError, naming the first that cannot be one.

    Only the density of a continuous action can have a logarithm above 0.
    """
    highest = inf if are_densities else _ROUNDING
    checked = []
    for index, value in enumerate(values):
        try:
            number = nan if isinstance(value, bool | str | bytes) else float(value)
        except (TypeError, ValueError, OverflowError):
            number = nan
        if not -inf < number < highest:
            expected = "a finite number" + ", at most 0" * (not are_densities)
            raise InputError(f"{place}/{index}: expected {expected}, found {show(value)}")
        checked.append(number)
    return checked
