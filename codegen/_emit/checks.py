"""Check functions: straight-line code that returns None, or the first Mismatch."""

from __future__ import annotations

from codegen._emit import wording
from codegen._emit.conditions import Conditions, size_test
from codegen._emit.dispatch import Outcomes, dispatch
from codegen._emit.logic import Logic
from codegen._emit.objects import ObjectChecks
from codegen._emit.scope import Scope, stem, variables
from codegen._emit.text import (
    ALWAYS,
    Lines,
    Test,
    all_of,
    any_of,
    block,
    mismatch,
    pass_on,
    reachable,
    unless,
    when,
)
from codegen._naming import Namespace
from codegen._nodes import Kind, is_one_group
from codegen._shapes import Arm, Union, is_scalar, is_simple_list, scalar_members, shape_of
from codegen._views import View

_DEEPEST_INLINE_LIST = 3
_MOST_INLINE_PROPERTIES = 2


class Checks:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.conditions = Conditions(scope)
        self.objects = ObjectChecks(self)
        self._logic = Logic(self)

    def function(self, view: View) -> str:
        def write(name: str) -> Lines:
            return block(f"def {name}(value: Unchecked) -> Mismatch | None", self._body(view))

        return self.scope.function(("check", view), lambda: f"check_{stem(view)}", write)

    def test(self, view: View, value: str, known: Kind = Kind.ALL) -> Test:
        """An expression for whether `value`, of one of the `known` kinds, is valid."""
        if is_scalar(view):
            return self.conditions.holds(view, value, known)
        if self._is_small_object(view):
            tests = [self.conditions.holds(view, value, known)]
            for key, child in view.properties.items():
                present = Test.comparing(repr(key), "in", value)
                valid = self.conditions.holds(child, f"{value}[{key!r}]")
                required = key in view.required
                tests += [present, valid] if required else [any_of([present.negated(), valid])]
            return all_of(tests)
        return self.passes(view, value)

    def passes(self, view: View, value: str) -> Test:
        return Test.comparing(f"{self.function(view)}({value})", "is", "None")

    def test_again(self, view: View, known: Kind) -> Test:
        """One of several tests of `value`. Were they inline while its type is open, mypy would
        carry what it learnt from one into the next, and find parts of that one pointless."""
        if is_one_group(known) or not (view.atoms and view.kinds):
            return self.test(view, "value", known)
        return self.passes(view, "value")

    def statements(
        self, view: View, value: str, path: tuple[str, ...], names: Namespace, depth: int = 0
    ) -> Lines:
        """Statements that return a Mismatch at `path` if `value` is not valid."""
        if members := scalar_members(view):
            test = any_of(self.conditions.holds(member, value) for member in members)
            return unless(test, mismatch(", or ".join(map(wording.describe, members)), value, path))
        inline_list = depth < _DEEPEST_INLINE_LIST and is_simple_list(view)
        if not (inline_list or is_scalar(view)):
            return pass_on(f"{self.function(view)}({value})", path)
        lines = self._own_limits(view, value, path)
        if inline_list:
            lines += self._each_item(view.items, value, 0, path, names, depth + 1)
        return lines

    def _is_small_object(self, view: View) -> bool:
        return (
            view.kinds is Kind.OBJECT
            and view.has_only_simple_keywords
            and not view.leftovers
            and len(view.properties) <= _MOST_INLINE_PROPERTIES
            and all(map(is_scalar, view.properties.values()))
        )

    def _own_limits(self, view: View, value: str, path: tuple[str, ...] = ()) -> Lines:
        test = self.conditions.holds(view, value)
        return [] if test == ALWAYS else unless(test, mismatch(wording.describe(view), value, path))

    def _body(self, view: View) -> Lines:
        shape = shape_of(view)
        if isinstance(shape, Union):
            return self._union(view, shape)
        lines = self._own_limits(view, "value")
        if view.kinds is Kind.OBJECT:
            lines += self.objects.statements(view)
        elif view.kinds in (Kind.ARRAY, Kind.TUPLE):
            lines += self._array(view)
        return reachable([*lines, *self._logic.statements(view), "return None"])

    def _union(self, view: View, shape: Union) -> Lines:
        def candidates(members: list[View], known: Kind) -> Lines:
            is_inline = len(members) == 1 or (is_one_group(known) and not shape.exclusive)
            if is_inline and all(map(is_scalar, members)):
                test = any_of(self.conditions.holds(member, "value", known) for member in members)
                expected = ", or ".join(dict.fromkeys(map(wording.describe, members)))
                return reachable([*unless(test, mismatch(expected, "value")), "return None"])
            functions = [self.function(member) for member in members]
            if len(functions) == 1:
                return [f"return {functions[0]}(value)"]
            combine = "one_of" if shape.exclusive else "any_of"
            return [f"return runtime.{combine}(value, {', '.join(functions)})"]

        def wrong_tag(arm: Arm) -> Lines:
            expected = wording.one_of([tag for tag, _ in arm.by_tag])
            return [
                *block("if tag is ABSENT", [f"return runtime.missing(value, {arm.tag!r})"]),
                mismatch(expected, "tag", (repr(arm.tag),)),
            ]

        wrong_kind = [mismatch(wording.describe_kinds(view.kinds), "value")]
        outcomes = Outcomes(
            "check", "Mismatch | None", self.function, candidates, wrong_tag, wrong_kind
        )
        return dispatch(self.conditions, view, shape, outcomes)

    # Arrays and tuples

    def _array(self, view: View) -> Lines:
        names = variables()
        is_tuple = view.kinds is Kind.TUPLE
        prefix = view.tuple_items if is_tuple else view.prefix
        shortest = len(prefix) if is_tuple else view.length_range[0]
        lines: Lines = []
        item = names.claim("item")
        for index, child in enumerate(prefix):
            if (child.kinds or is_tuple) and (
                body := self.statements(child, item, (str(index),), names)
            ):
                present = ALWAYS if index < shortest else Test.of(f"len(value) > {index}")
                lines += when(present, [f"{item} = value[{index}]", *body])
        if is_tuple:
            return lines
        lines += self._each_item(view.items, "value", len(prefix), (), variables(), 1)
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

    def _each_item(
        self,
        child: View,
        value: str,
        start: int,
        path: tuple[str, ...],
        names: Namespace,
        depth: int,
    ) -> Lines:
        if child.is_anything or not child.kinds:
            return []
        item = names.claim("item" if value == "value" else f"{value.rstrip('_')}_item")
        index = f"runtime.index_of({value}, {item}{f', {start}' if start else ''})"
        body = self.statements(child, item, (*path, index), names, depth)
        return block(f"for {item} in {value}{f'[{start}:]' if start else ''}", body) if body else []
