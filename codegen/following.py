"""What follows a benchmark's parameters, worked out alike by the generator and the Benchmark.

A generated space is the widest that any parameters give. It keeps each keyword that follows them
under `x-follows`, and the condition of a property or an alternative under `x-when`.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Final

from codegen import _drafts
from codegen.formulas import FormulaError, Lookup, as_text, fill
from codegen.runtime import Unchecked, show, suggestion

__all__ = ["FOLLOWS", "WHEN", "Values", "follows", "settle"]

FOLLOWS: Final = "x-follows"
WHEN: Final = "x-when"

_MOST_IN_A_CHAIN: Final = 32


class Values:
    """What each name stands for: a parameter, a value of its profile, or a derived parameter."""

    def __init__(
        self,
        parameters: Mapping[str, Unchecked],
        profiles: Mapping[str, Mapping[str, Mapping[str, Unchecked]]],
        derived: Mapping[str, Unchecked],
    ) -> None:
        self._templates = dict(derived)
        for parameter, rows in profiles.items():
            if (row := as_text(parameters[parameter])) not in rows:
                raise FormulaError(f"{parameter} has no profile {row!r}")
            self._templates |= rows[row]
        self._known = {k: value for k, value in parameters.items() if k not in self._templates}
        self._waiting: list[str] = []

    def __call__(self, name: str) -> Unchecked:
        """Raises FormulaError."""
        if name not in self._known:
            if name not in self._templates:
                hint = suggestion(name, [*self._known, *self._templates])
                raise FormulaError(f"nothing is called {name!r}{hint}")
            if name in self._waiting:
                cycle = [*self._waiting[self._waiting.index(name) :], name]
                raise FormulaError(f"{name} follows from itself: {' needs '.join(cycle)}")
            if len(self._waiting) == _MOST_IN_A_CHAIN:
                raise FormulaError(f"over {_MOST_IN_A_CHAIN} formulas each need the next")
            self._waiting.append(name)
            try:
                self._known[name] = fill(self._templates[name], self)
            finally:
                self._waiting.pop()
        return self._known[name]


def follows(schema: Mapping[str, Unchecked]) -> bool:
    """Whether a generated space has a part that follows the parameters."""
    parts = _drafts.subschemas(dict(schema), _drafts.LATEST.keywords)
    return FOLLOWS in schema or WHEN in schema or any(follows(part) for _, part in parts)


def settle(schema: Unchecked, lookup: Lookup, *, keeps_places: bool = False) -> Unchecked:
    """The space for one choice of parameters. Raises FormulaError.

    With `keeps_places` an alternative that does not apply becomes `false`, so that a mistake in
    another is still reported where it is written.
    """
    if not isinstance(schema, dict):
        return schema
    followed = dict(schema.get(FOLLOWS, {}))
    is_exclusive = followed.pop("oneOf", False)
    result = {
        "oneOf" if is_exclusive and keyword == "anyOf" else keyword: (
            value.copy() if isinstance(value, dict | list) else value
        )
        for keyword, value in schema.items()
        if keyword not in (FOLLOWS, WHEN)
    } | fill(followed, lookup)
    dropped: dict[str, list[Unchecked]] = {}
    for (*outer, last), part in list(_drafts.subschemas(result, _drafts.LATEST.keywords)):
        holder = result[outer[0]] if outer else result
        if _applies(part, lookup):
            holder[last] = settle(part, lookup, keeps_places=keeps_places)
        else:
            holder[last] = False
            dropped.setdefault(str(outer[0]), []).append(last)
    for key in dropped.pop("properties", ()):
        del result["properties"][key]
        if isinstance(result.get("required"), list):
            result["required"] = [name for name in result["required"] if name != key]
    for keyword in () if keeps_places else dropped:
        kept = result[keyword] = [part for part in result[keyword] if part is not False]
        if len(kept) == 1 and result.keys() & kept[0].keys() <= {"title", "description"}:
            result |= result.pop(keyword)[0]
    return result


def _applies(part: dict[str, Unchecked], lookup: Lookup) -> bool:
    holds = fill({"$formula": part[WHEN]}, lookup) if WHEN in part else True
    if not isinstance(holds, bool):
        raise FormulaError(f"`$when` must be true or false, but {part[WHEN]} is {show(holds)}")
    return holds
