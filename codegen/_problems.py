"""Mistakes in the generator's input."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple


class Problem(NamedTuple):
    """One mistake: the file, the line if it is known, the JSON Pointer and the cause."""

    file: str
    line: int | None
    pointer: str
    cause: str

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}:{self.line}"
        return ": ".join(part for part in (place, self.pointer, self.cause) if part)


class SchemaWarning(UserWarning):
    """A schema can be generated from, but likely does not mean what its author thinks."""


class SchemaError(ValueError):
    """The input cannot be generated from. `problems` has every mistake that was found."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = sorted(
            dict.fromkeys(problems), key=lambda problem: (problem.file, problem.line or 0)
        )
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))

    @classmethod
    def about(cls, file: object, cause: str, line: int | None = None) -> SchemaError:
        """A mistake that concerns a file as a whole."""
        return cls([Problem(str(file), line, "", cause)])
