"""Keep seeds off the page even where a Policy or a Benchmark has repeated one."""

from __future__ import annotations

import re
from collections.abc import Iterable

from evopolicygym.policy import PolicyValue

_SMALLEST_SEED = 100_000  # a smaller number turns up by chance, and hiding it would tell
_STAND_IN = "<seed>"
_RANDOM_ID = re.compile(r"[\da-f]{32}|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}")
_MAYBE_A_SEED = re.compile(r"(?<!\d)0*[1-9]\d{5,}|(?<=0x)[\da-f]{5,}")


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

    def integer(self, value: int) -> int | str:
        return _STAND_IN if value >= _SMALLEST_SEED and self._pattern.match(str(value)) else value

    def value(self, value: PolicyValue) -> PolicyValue:
        if isinstance(value, int):
            return self.integer(value)
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, list):
            return [self.value(item) for item in value]
        if isinstance(value, tuple):
            return tuple(self.value(item) for item in value)
        if isinstance(value, dict):
            return {self.text(key): self.value(item) for key, item in value.items()}
        return value


def without_any_seed(name: str) -> str:
    """For the id or the ending of an Episode whose seeds have not been read."""
    return name if _RANDOM_ID.fullmatch(name) else _MAYBE_A_SEED.sub("…", name)
