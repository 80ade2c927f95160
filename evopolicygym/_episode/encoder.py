"""Encodes observations, without measuring what their space has proved already."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, Final

from codegen import resolve_space
from codegen.runtime import Space, Unchecked
from evopolicygym._episode.values import MAX_DEPTH, encode
from evopolicygym.policy import PolicyValue

if TYPE_CHECKING:
    from codegen import Form, Resolved

BYTES_BEFORE_PROOF: Final = 2**21
"""Reading a space may load the compiler, which a short evaluation would never earn back."""


class ObservationEncoder:
    """Shared by all Episodes of one Benchmark."""

    def __init__(self, space: Space[Unchecked] | None) -> None:
        self._unread = space
        self._bytes = 0
        self._is_native = False

    def encode(self, observation: PolicyValue) -> bytes:
        """As `values.encode`, for a value that `copy_policy_value` gave and the space has passed."""
        body = encode(observation, self._is_native)
        if (space := self._unread) and type(observation) in (dict, list):
            self._bytes += len(body)
            if self._bytes > BYTES_BEFORE_PROOF:
                self._unread = None
                self._is_native = _is_native(resolve_space(space))
        return body


def _is_native(space: Resolved) -> bool:
    """Whether it admits no tuple, no tensor, and nothing that is nested too deeply."""

    @cache
    def fits(place: Resolved, room: int) -> bool:
        return room >= 0 and place.is_complete and all(form_fits(f, room) for f in place.forms)

    def form_fits(form: Form, room: int) -> bool:
        match form.kind:
            case "tuple" | "tensor":
                return False
            case "enum":
                return not any(isinstance(value, list | dict) for value in form.values or ())
            case "array":
                parts = [*form.prefix, form.items]
            case "object":
                patterned = (part for _, part in form.pattern_properties)
                parts = [*form.properties.values(), *patterned, form.others]
            case _:
                return True
        # A condition may let in parts that `items` and `others` do not describe.
        return form.other_keywords <= {"oneOf"} and all(fits(part, room - 1) for part in parts)

    return fits(space, MAX_DEPTH)
