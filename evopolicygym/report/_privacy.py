"""Keep seeds off the page even where a Policy or a Benchmark has repeated one."""

from __future__ import annotations

import re
from collections.abc import Iterable

import attrs

from evopolicygym.policy import PolicyValue
from evopolicygym.report._model import Cause

_SMALLEST_SEED = 100_000  # a smaller number turns up by chance, and hiding it would tell
_STAND_IN = "<seed>"


class Redactor:
    """Hides these seeds. Where others are not known, `long_numbers` hides all that look like one."""

    def __init__(self, seeds: Iterable[int | None], *, long_numbers: bool = False) -> None:
        hidden = {seed for seed in seeds if seed and seed >= _SMALLEST_SEED}
        forms = [rf"(?<!\d){seed}(?!\d)|(?<![\da-f]){seed:x}(?![\da-f])" for seed in hidden]
        if long_numbers:
            forms.append(r"(?<![\d.])\d{16,20}(?!\d)")
        self._pattern = re.compile("|".join(forms) or "(?!)")

    def text(self, text: str) -> str:
        return self._pattern.sub(_STAND_IN, text)

    def cause(self, cause: Cause) -> Cause:
        return attrs.evolve(
            cause,
            message=self.text(cause.message),
            detail=self.text(cause.detail),
            example=self.text(cause.example),
        )

    def value(self, value: PolicyValue) -> PolicyValue:
        if isinstance(value, int):
            return (
                _STAND_IN if value >= _SMALLEST_SEED and self._pattern.match(str(value)) else value
            )
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, list):
            return [self.value(item) for item in value]
        if isinstance(value, tuple):
            return tuple(self.value(item) for item in value)
        if isinstance(value, dict):
            return {self.text(key): self.value(item) for key, item in value.items()}
        return value
