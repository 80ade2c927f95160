"""How one check function applies another schema: in an expression, in statements or by a call."""

from __future__ import annotations

from abc import ABC, abstractmethod

from codegen._emit import wording
from codegen._emit.conditions import Conditions
from codegen._emit.scope import Scope, element_of
from codegen._emit.text import (
    ALWAYS,
    Lines,
    Test,
    all_of,
    any_of,
    block,
    mismatch,
    pass_on,
    unless,
    when,
)
from codegen._nodes import Kind, is_one_group
from codegen._shapes import is_scalar, is_simple_list, scalar_members
from codegen._views import View

_DEEPEST_INLINE_LIST = 3
_MOST_INLINE_PROPERTIES = 2


class Inliner(ABC):
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.conditions = Conditions(scope)

    @abstractmethod
    def function(self, view: View) -> str:
        """The name of the view's check function."""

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

    def is_inline(self, view: View) -> bool:
        """Whether its test calls no check."""
        return is_scalar(view) or self._is_small_object(view)

    def passes(self, view: View, value: str) -> Test:
        return Test.comparing(f"{self.function(view)}({value})", "is", "None")

    def test_again(self, view: View, known: Kind) -> Test:
        """One of several tests of `value`. Were they inline while its type is open, mypy would
        carry what it learnt from one into the next, and find parts of that one pointless."""
        if is_one_group(known) or not (view.atoms and view.kinds):
            return self.test(view, "value", known)
        return self.passes(view, "value")

    def statements(
        self, view: View, value: str, path: tuple[str, ...], depth: int = 0, descend: Test = ALWAYS
    ) -> Lines:
        """Statements that return a Mismatch at `path` if `value` is not valid.

        They call another check only where `descend` holds.
        """
        if members := scalar_members(view):
            test = any_of(self.conditions.holds(member, value) for member in members)
            return unless(test, mismatch(", or ".join(map(wording.describe, members)), value, path))
        inline_list = depth < _DEEPEST_INLINE_LIST and is_simple_list(view)
        is_any_object = self._is_small_object(view) and not view.properties
        if not (inline_list or is_any_object or is_scalar(view)):
            return when(descend, pass_on(f"{self.function(view)}({value})", path))
        lines = self._own_limits(view, value, path)
        if inline_list:
            lines += self._each_item(view.items, value, 0, path, depth + 1, descend)
        return lines

    def _is_small_object(self, view: View) -> bool:
        return (
            view.kinds is Kind.OBJECT
            and view.has_only_simple_keywords
            and not view.leftovers
            and len(view.properties) <= _MOST_INLINE_PROPERTIES
            and all(map(is_scalar, view.properties.values()))
        )

    def _own_limits(
        self, view: View, value: str, path: tuple[str, ...] = (), known: Kind = Kind.ALL
    ) -> Lines:
        test = self.conditions.holds(view, value, known)
        return [] if test == ALWAYS else unless(test, mismatch(wording.describe(view), value, path))

    def _each_item(
        self,
        child: View,
        value: str,
        start: int,
        path: tuple[str, ...],
        depth: int,
        descend: Test = ALWAYS,
    ) -> Lines:
        if child.is_anything or not child.kinds:
            return []
        item = element_of(value)
        index = f"runtime.index_of({value}, {item}{f', {start}' if start else ''})"
        body = self.statements(child, item, (*path, index), depth, descend)
        return block(f"for {item} in {value}{f'[{start}:]' if start else ''}", body) if body else []
