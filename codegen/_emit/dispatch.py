"""Picks the members of a union that an object's tag allows."""

from __future__ import annotations

from collections.abc import Callable

from codegen._emit.scope import Scope, stem
from codegen._emit.text import Test, literal
from codegen._nodes import Kind
from codegen._shapes import Arm
from codegen._views import View

_MOST_TAG_COMPARISONS = 4


def table_by_tag(
    scope: Scope, verb: str, view: View, arm: Arm, function: Callable[[View], str]
) -> str | None:
    """A table from each tag to its member's function, if the tags are many and decide."""
    is_long = len(arm.by_tag) > _MOST_TAG_COMPARISONS
    if not is_long or arm.is_ambiguous or any(type(tag) is not str for tag, _ in arm.by_tag):
        return None
    entries = ", ".join(f"{tag!r}: {function(members[0])}" for tag, members in arm.by_tag)
    annotation = f"dict[str, runtime.{verb.title()}]"
    return scope.table(f"{verb}_{stem(view)}_by_tag".upper(), annotation, f"{{{entries}}}")


def by_tag(arm: Arm, tag: str) -> list[tuple[Test, list[View]]]:
    """Each test of `tag`, with the members that it leaves."""
    tags_by_members: dict[tuple[View, ...], list[object]] = {}
    for value, members in arm.by_tag:
        tags_by_members.setdefault(tuple(members), []).append(value)
    cases = []
    for candidates, tags in tags_by_members.items():
        # Python's `True == 1` does no harm here: each member checks its own tag again.
        if len(tags) == 1 and not (tags[0] is None or isinstance(tags[0], bool)):
            test = Test.comparing(tag, "==", literal(tags[0]))
        else:
            test = Test.comparing(tag, "in", literal(tuple(tags)))
        cases.append((test, list(candidates)))
    return cases


def telling_key(member: View, rivals: list[View], known: Kind) -> str | None:
    """A key that an object has if it meets `member`, and lacks if it meets any of the rivals."""

    def forbids(rival: View, key: str) -> bool:
        return rival.properties[key].is_impossible if key in rival.properties else rival.is_closed

    keys = member.required if known is Kind.OBJECT else ()
    return next((key for key in keys if all(forbids(rival, key) for rival in rivals)), None)
