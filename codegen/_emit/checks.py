"""Check functions: straight-line code that returns None, or the first Mismatch."""

from __future__ import annotations

from codegen._emit import wording
from codegen._emit.conditions import size_test
from codegen._emit.dispatch import by_tag, table_by_tag, telling_key
from codegen._emit.inline import Inliner
from codegen._emit.logic import Logic
from codegen._emit.objects import ObjectChecks, has, parts
from codegen._emit.scope import Scope
from codegen._emit.text import (
    ALWAYS,
    Lines,
    Test,
    any_of,
    block,
    ending_in_none,
    mismatch,
    reachable,
    unless,
    when,
)
from codegen._nodes import Kind, is_one_group
from codegen._shapes import Arm, Entries, Items, Union, is_scalar, shape_of
from codegen._views import View


class Checks(Inliner):
    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        self.objects = ObjectChecks(self)
        self._logic = Logic(self)

    def function(self, view: View) -> str:
        def write(name: str) -> Lines:
            deep = ", deep: bool = True" if parts(view) else ""
            return block(f"def {name}(value: Unchecked{deep}) -> Mismatch | None", self._body(view))

        return self.scope.function_of("check", view, write)

    def _body(self, view: View, known: Kind = Kind.ALL) -> Lines:
        shape = shape_of(view)
        if isinstance(shape, Union):
            return self._union(view, shape)
        lines = self._own_limits(view, "value", known=known)
        if view.kinds is Kind.OBJECT:
            lines += self.objects.statements(view)
        elif view.kinds in (Kind.ARRAY, Kind.TUPLE):
            lines += self._array(view)
        return ending_in_none(lines + self._logic.statements(view))

    def _union(self, view: View, shape: Union) -> Lines:
        def candidates(members: list[View], known: Kind) -> Lines:
            is_inline = len(members) == 1 or (is_one_group(known) and not shape.exclusive)
            if is_inline and all(map(is_scalar, members)):
                test = any_of(self.conditions.holds(member, "value", known) for member in members)
                expected = ", or ".join(dict.fromkeys(map(wording.describe, members)))
                return reachable([*unless(test, mismatch(expected, "value")), "return None"])
            if len(members) == 1 and _is_anonymous_container(members[0], known):
                return self._body(members[0], known)
            lines: Lines = []
            rest = list(members)
            for member in members if len(members) > 1 else ():
                rivals = [other for other in rest if other is not member]
                is_once = len(rivals) == len(rest) - 1
                if is_once and (key := telling_key(member, rivals, known)) is not None:
                    lines += block(f"if {has(key).yes}", [f"return {self.function(member)}(value)"])
                    rest = rivals
            # If none is left, all of them fail, and so say together what is missing.
            functions = [self.function(member) for member in rest or members]
            if len(functions) == 1:
                return [*lines, f"return {functions[0]}(value)"]
            combine = "one_of" if shape.exclusive else "any_of"
            return [*lines, f"return runtime.{combine}(value, {', '.join(functions)})"]

        def tagged(arm: Arm) -> Lines:
            expected = wording.one_of([tag for tag, _ in arm.by_tag])
            wrong_tag = f"return runtime.wrong_tag(value, {arm.tag!r}, {expected!r})"
            if table := table_by_tag(self.scope, "check", view, arm, self.function):
                found = block("try", [f"check = {table}[value[{arm.tag!r}]]"])
                found += block("except (KeyError, TypeError)", [wrong_tag])
                return [*found, "return check(value)"]
            lines = [f"tag = value.get({arm.tag!r}, ABSENT)"]
            for test, members in by_tag(arm, "tag"):
                lines += block(f"if {test.yes}", candidates(members, Kind.OBJECT))
            return [*lines, wrong_tag]

        lines: Lines = []
        remaining = view.views.universe
        for arm in shape.arms:
            body = candidates(arm.members, arm.kinds) if arm.tag is None else tagged(arm)
            if arm.kinds == remaining and not is_one_group(remaining):
                return lines + body
            remaining &= ~arm.kinds
            lines += block(f"if {self.conditions.is_kind(arm.kinds, 'value').yes}", body)
        return [*lines, mismatch(wording.describe_kinds(view.kinds), "value")]

    # Arrays and tuples

    def _array(self, view: View) -> Lines:
        is_tuple = view.kinds is Kind.TUPLE
        prefix = view.tuple_items if is_tuple else view.prefix
        shortest = len(prefix) if is_tuple else view.length_range[0]
        lines: Lines = []
        for index, child in enumerate(prefix):
            if (child.kinds or is_tuple) and (
                body := self.statements(child, "item", (str(index),))
            ):
                present = ALWAYS if index < shortest else Test.of(f"len(value) > {index}")
                lines += when(present, [f"item = value[{index}]", *body])
        if is_tuple:
            return lines
        lines += self._each_item(view.items, "value", len(prefix), (), 1)
        if view.limits("uniqueItems"):
            unique = Test.of("runtime.all_unique(value)")
            lines += unless(unique, mismatch("a list without duplicates", "value"))
        for atom in view.atoms:
            if node := atom.child.get("contains"):
                wanted = view.views.of([node])
                low, high = int(atom.limits.get("minContains", 1)), atom.limits.get("maxContains")
                high = None if high is None else int(high)
                matches = self.test(wanted, "item").yes
                if (low, high) == (1, None):
                    test = Test.of(f"any({matches} for item in value)")
                else:
                    test = size_test(f"sum({matches} for item in value)", low, high)
                amount = wording.amount(low, high, "item")
                what = wording.describe(wanted) if is_scalar(wanted) else "what `contains` asks for"
                lines += unless(test, mismatch(f"a list with {amount} being {what}", "value"))
        return lines


def _is_anonymous_container(view: View, known: Kind) -> bool:
    """Such a member of a union is checked in place, since nothing else refers to it."""
    is_container = isinstance(shape_of(view), Items | Entries) and view.kinds is known
    is_named = view.is_whole and view.site and view.site.is_named
    return is_container and not (is_named or view.has_logic)
