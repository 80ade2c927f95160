"""What the two spaces call each part of a value, as a graph that the page's script can follow."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Final

from codegen import Form, Resolved, SchemaError, resolve_space
from evopolicygym._base.json_values import Json
from evopolicygym._base.text import clip
from evopolicygym.policy import PolicyValue
from evopolicygym.report._values import escaped_key

_MOST_NODES: Final = 5_000
_MOST_FORMS: Final = 256
_MOST_NAMED_VALUES: Final = 32
_KINDS: Final = {"tuple": "array", "integer": "number", "bytes": "note"}  # as the script sees them

# "0 turns left, 1 turns right and 2 waits", or "east (0) or west (1)".
_CLAUSE: Final = r"(?:^|[,;:.] (?:and |or )?| and | or )"
_NUMBER_FIRST: Final = re.compile(
    rf"{_CLAUSE}(?P<value>-?\d+):? (?:is |means |= )?(?P<name>[^\d,;.]+?)(?={_CLAUSE}-?\d|[,;.]|$)"
)
_NAME_FIRST: Final = re.compile(r"(?P<name>[^\W\d][\w-]*) \((?P<value>-?\d+)\)")


def describe_spaces(observation: PolicyValue, action: PolicyValue) -> dict[str, Json]:
    graph = _Graph()
    roots = {"observation": graph.root(observation), "action": graph.root(action)}
    # The queue grows as it is gone through; a recursive schema leads back to a place that is in it.
    return {**roots, "nodes": [graph.describe(each) for each in graph.queue]}


class _Graph:
    def __init__(self) -> None:
        self.queue: list[Resolved | str] = []
        self._places: dict[int, int] = {}

    def root(self, space: PolicyValue) -> int | None:
        try:
            return self._place(resolve_space(space))
        except SchemaError:  # prose
            if not isinstance(space, str):
                return None
            self.queue.append(space)
            return len(self.queue) - 1

    def describe(self, node: Resolved | str) -> Json:
        if isinstance(node, str):
            return {"description": _short(node), "forms": []}
        forms = node.intended_forms[:_MOST_FORMS]
        described: list[Json] = [self._form(form, is_branch=len(forms) > 1) for form in forms]
        return {
            "title": _short(node.title),
            "description": _short(node.description),
            "forms": described,
        }

    def _place(self, node: Resolved) -> int | None:
        if id(node) not in self._places and len(self.queue) < _MOST_NODES:
            self._places[id(node)] = len(self.queue)
            self.queue.append(node)
        return self._places.get(id(node))

    def _form(self, form: Form, *, is_branch: bool) -> Json:
        described: dict[str, Json] = {
            "kind": _KINDS.get(form.kind, form.kind),
            "title": _short(form.title),
            "description": _short(form.description),
            "values": None if form.values is None else list(form.values),
            "labels": [[value, name] for value, name in _labels(form, is_branch)] or None,
        }
        if form.kind == "object":
            fields = {escaped_key(key): each for key, each in form.properties.items()}
            described["properties"] = {key: self._place(each) for key, each in fields.items()}
            described["others"] = self._place(form.others)
            described["tags"] = [
                [key, values[0]]
                for key, each in fields.items()
                if is_branch
                and len(each.forms) == 1
                and len(values := each.forms[0].values or ()) == 1
            ]
        elif form.kind in ("array", "tuple"):
            described["prefix"] = [self._place(each) for each in form.prefix]
            described["items"] = self._place(form.items)
        return described


def _labels(form: Form, is_branch: bool) -> Sequence[tuple[Json, str]]:
    """A constant's own title, or the names that a description gives to every one of a few numbers."""
    values: Sequence[Json] = form.values or ()
    if is_branch and len(values) == 1 and type(values[0]) is int:
        name = form.title or form.description
        return [(values[0], clip(name, 80).removesuffix("."))] if name else []
    low, high = form.bounds if form.kind == "integer" else (None, None)
    if low is not None and high is not None and high - low < _MOST_NAMED_VALUES:
        values = range(int(low), int(high) + 1)
    text = " ".join((_short(form.description) or "").split())
    for pattern in (_NAME_FIRST, _NUMBER_FIRST) if len(values) > 1 else ():
        found = [(int(each["value"]), each["name"]) for each in pattern.finditer(text)]
        if sorted(repr(value) for value, _ in found) == sorted(map(repr, values)):
            return found
    return []


def _short(text: str | None) -> str | None:
    return text and clip(text, 2_000)
