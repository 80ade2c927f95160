"""Picks the member of a union by the value's type, and then by its tag."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from codegen._emit.conditions import Conditions
from codegen._emit.scope import Scope, stem
from codegen._emit.text import Lines, Test, block, literal
from codegen._nodes import Kind, is_one_group
from codegen._shapes import Arm, Union
from codegen._views import View

_MOST_TAG_COMPARISONS = 6


class Outcomes(NamedTuple):
    """What the function being written does once a value's candidates are known."""

    verb: str
    returns: str
    function: Callable[[View], str]
    candidates: Callable[[list[View], Kind], Lines]
    wrong_tag: Callable[[Arm], Lines]
    wrong_kind: Lines


def dispatch(conditions: Conditions, view: View, shape: Union, outcomes: Outcomes) -> Lines:
    lines: Lines = []
    remaining = view.views.universe
    for arm in shape.arms:
        body = _by_tag(conditions.scope, view, arm, outcomes) if arm.tag is not None else None
        body = body or outcomes.candidates(arm.members, arm.kinds)
        if arm.kinds == remaining and not is_one_group(remaining):
            return lines + body
        remaining &= ~arm.kinds
        lines += block(f"if {conditions.is_kind(arm.kinds, 'value').yes}", body)
    return lines + outcomes.wrong_kind


def _by_tag(scope: Scope, view: View, arm: Arm, outcomes: Outcomes) -> Lines:
    lines = [f"tag = value.get({arm.tag!r}, ABSENT)"]
    is_long = len(arm.by_tag) > _MOST_TAG_COMPARISONS
    if is_long and not arm.is_ambiguous and all(type(tag) is str for tag, _ in arm.by_tag):
        entries = (f"{tag!r}: {outcomes.function(members[0])}" for tag, members in arm.by_tag)
        table = scope.table(
            f"{outcomes.verb}_{stem(view)}_by_tag".upper(),
            f"dict[str, Callable[[Unchecked], {outcomes.returns}]]",
            "{" + ", ".join(entries) + "}",
        )
        lines += block(
            f"if isinstance(tag, str) and tag in {table}", [f"return {table}[tag](value)"]
        )
        return lines + outcomes.wrong_tag(arm)
    tags_by_members: dict[tuple[View, ...], list[object]] = {}
    for tag, members in arm.by_tag:
        tags_by_members.setdefault(tuple(members), []).append(tag)
    for candidates, tags in tags_by_members.items():
        # Python's `True == 1` does no harm here: each member checks its own tag again.
        if len(tags) == 1 and not (tags[0] is None or isinstance(tags[0], bool)):
            test = Test.comparing("tag", "==", literal(tags[0]))
        else:
            test = Test.comparing("tag", "in", literal(tuple(tags)))
        lines += block(f"if {test.yes}", outcomes.candidates(list(candidates), Kind.OBJECT))
    return lines + outcomes.wrong_tag(arm)
