"""Conditions on a value: the compiler's nodes, their negations, and what no keyword can say."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import cache
from itertools import combinations
from typing import NamedTuple, TypeAlias

import attrs

from codegen._emit.checker import checker_of
from codegen._nodes import ANYTHING, NOTHING, Kind, Node, kind_of
from codegen._views import View, Views
from codegen.runtime import Unchecked, ecma_pattern, identity

Step: TypeAlias = str | int


class Unlike(NamedTuple):
    """The value breaks this keyword, such as `pattern` or `enum`."""

    keyword: str
    limit: Unchecked


class SomeItem(NamedTuple):
    """An item from `start` on meets `node`."""

    start: int
    node: Node


class SomeProperty(NamedTuple):
    """A property whose name meets all of `name` has a value that meets `node`."""

    name: tuple[Node, ...]
    node: Node


Demand: TypeAlias = Unlike | SomeItem | SomeProperty


@attrs.define(eq=False, repr=False)
class Condition(Node):
    """A node that no schema has. `test` decides it; its keywords and `demand` follow from it."""

    test: Callable[[Unchecked], bool] = bool
    demand: Demand | None = None
    negates: Node | None = None


class Logic:
    """Makes conditions, each once, and tests values against them."""

    def __init__(self, views: Views, twins: Mapping[Node, Node]) -> None:
        self.views = views
        self._twins = twins
        self._limits: dict[Hashable, Node] = {}
        self._negations: dict[Node, Node] = {}
        self.at = cache(self._at)
        self.absent = cache(self._absent)
        self.every = cache(self._every)
        self.overlaps = cache(self._overlaps)
        self.view = cache(self._view)
        self._listed = cache(self._listed_in)

    def twin(self, node: Node) -> Node:
        return self._twins.get(node, node)

    def _view(self, node: Node) -> View:
        return self.views.of([self.twin(node)])

    def meets(self, node: Node, value: Unchecked) -> bool:
        if isinstance(node, Condition):
            return node.test(value)
        view = self.view(node)
        if value is None or type(value) in (bool, str, list, dict):  # spares compiling a check
            if not kind_of(value) & view.kinds:
                return False
            if not view.atoms and not isinstance(value, list | dict):
                return True
        return checker_of(view)(value) is None

    def limit(self, kinds: Kind, keyword: str, limit: Unchecked) -> Node:
        key = (kinds, keyword, identity(limit))
        return self._limits.setdefault(key, Node(kinds=kinds, limits={keyword: limit}))

    def negated(self, node: Node) -> Node:
        node = self.twin(node)
        if isinstance(node, Condition) and node.negates:
            return node.negates
        if node not in self._negations:
            self._negations[node] = Condition(
                test=lambda value: not self.meets(node, value), negates=node
            )
        return self._negations[node]

    def _every(self, *nodes: Node) -> Node:
        return Condition(
            parts=tuple(map(self.twin, nodes)),
            test=lambda value: all(self.meets(node, value) for node in nodes),
        )

    def _at(self, step: Step, node: Node, tuple_length: int | None = None) -> Node:
        """There is a property or an item at `step`, and it meets `node`."""
        node = self.twin(node)
        kind: Unchecked = dict if isinstance(step, str) else list if tuple_length is None else tuple

        def test(value: Unchecked) -> bool:
            if type(value) is not kind or tuple_length not in (None, len(value)):
                return False
            is_there = step in value if isinstance(step, str) else step < len(value)
            return is_there and self.meets(node, value[step])

        if isinstance(step, str):
            limits = {"required": [step]}
            return Condition(None, Kind.OBJECT, limits, properties={step: node}, test=test)
        row = (*[ANYTHING] * step, node)
        if tuple_length is None:
            return Condition(None, Kind.ARRAY, {"minItems": step + 1}, prefix_items=row, test=test)
        row += (ANYTHING,) * (tuple_length - len(row))
        return Condition(kinds=Kind.TUPLE, tuple_items=row, test=test)

    def _absent(self, key: str) -> Node:
        """Whatever is no object meets it too."""
        return Condition(
            properties={key: NOTHING},
            test=lambda value: type(value) is not dict or key not in value,
        )

    def some_item(self, start: int, node: Node) -> Node:
        def test(value: Unchecked) -> bool:
            return type(value) is list and any(self.meets(node, each) for each in value[start:])

        return Condition(kinds=Kind.ARRAY, test=test, demand=SomeItem(start, self.twin(node)))

    def some_property(self, name: tuple[Node, ...], node: Node) -> Node:
        def test(value: Unchecked) -> bool:
            return type(value) is dict and any(
                self.names(name, key) and self.meets(node, each) for key, each in value.items()
            )

        return Condition(kinds=Kind.OBJECT, test=test, demand=SomeProperty(name, self.twin(node)))

    def names(self, conditions: tuple[Node, ...], key: str) -> bool:
        return all(self._names(each, key) for each in conditions)

    def _names(self, node: Node, key: str) -> bool:
        if isinstance(node, Condition) and node.negates:
            return not self._names(node.negates, key)
        if node.site is None and "pattern" in node.limits:
            return ecma_pattern(node.limits["pattern"])(key)
        if node.site is None and "enum" in node.limits:
            return key in node.limits["enum"]
        return self.meets(node, key)

    def matching(self, pattern: str) -> Node:
        return self.limit(Kind.STRING, "pattern", pattern)

    def other_than(self, values: list[Unchecked]) -> Node:
        return self.negated(self.limit(Kind.ALL, "enum", values))

    def _overlaps(self, node: Node) -> list[tuple[int, int]]:
        """The pairs of a choice's branches that are not plainly apart."""
        assert node.choice
        views = list(map(self.view, node.choice.branches))
        pairs = combinations(range(len(views)), 2)
        return [(a, b) for a, b in pairs if not self.are_apart(views[a], views[b])]

    def are_apart(self, one: View, other: View) -> bool:
        """Whether their types, their listed values or a tag show that no value meets both."""
        shared = one.kinds & other.kinds
        if not shared or self._lists_differ(one, other):
            return True
        return shared is Kind.OBJECT and any(
            self._lists_differ(one.properties[key], other.properties[key])
            for key in (*one.required, *other.required)
            if key in one.properties and key in other.properties
        )

    def _lists_differ(self, one: View, other: View) -> bool:
        if one.enum is None or other.enum is None:
            return False
        return self._listed(one).isdisjoint(self._listed(other))

    @staticmethod
    def _listed_in(view: View) -> frozenset[Hashable]:
        return frozenset(map(identity, view.enum or ()))

    def evaluators(self, node: Node, *when: Node) -> Iterator[tuple[Node, tuple[Node, ...]]]:
        """What counts for an `unevaluated...` keyword of a valid `node`, and on what conditions."""
        yield node, when
        inner: list[tuple[Node, tuple[Node, ...]]] = [(part, ()) for part in node.parts]
        if choice := node.choice:
            inner += [(each, self.taken(node, at)) for at, each in enumerate(choice.branches)]
        if test := node.child.get("if"):
            inner += [(test, (test,)), (node.child.get("then", ANYTHING), (test,))]
            inner.append((node.child.get("else", ANYTHING), (self.negated(test),)))
        inner += [(each, (self.at(key, ANYTHING),)) for key, each in node.dependent_schemas.items()]
        for each, conditions in inner:
            yield from self.evaluators(each, *when, *conditions)

    def taken(self, node: Node, index: int) -> tuple[Node, ...]:
        """The value meets this branch of a choice, and names it if there is a discriminator."""
        assert node.choice
        branch = node.choice.branches[index]
        if not (selector := node.choice.selector):
            return (branch,)
        tags = [tag for tag, at in selector.branches.items() if at == index]
        return self.at(selector.key, self.limit(Kind.STRING, "enum", tags)), branch
