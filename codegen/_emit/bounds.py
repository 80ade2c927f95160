"""The tightest of a view's numeric bounds."""

from __future__ import annotations

from typing import NamedTuple

from codegen._views import View


class Bound(NamedTuple):
    value: float
    is_exclusive: bool


def number_range(view: View) -> tuple[Bound | None, Bound | None]:
    def bounds(inclusive: str, exclusive: str) -> list[Bound]:
        return [Bound(value, False) for value in view.limits(inclusive)] + [
            Bound(value, True) for value in view.limits(exclusive)
        ]

    highs = bounds("maximum", "exclusiveMaximum")
    return (
        max(bounds("minimum", "exclusiveMinimum"), default=None),
        min(highs, key=lambda bound: (bound.value, not bound.is_exclusive), default=None),
    )
