"""One case of a search: what is known of a value, and the alternatives that are still open."""

from __future__ import annotations

import copy
from collections.abc import Hashable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from codegen._nodes import ANYTHING, NO_KIND, Kind, Node
from codegen._views import View
from codegen.changes._logic import Condition, Demand, Logic
from codegen.changes._ways import Way, declarations, evaluating_all, ways_to_fail


class Clause(NamedTuple):
    """The conditions of at least one option hold."""

    options: list[Way]
    source: Node | None = None
    """A node that holds exactly if they do, and is quicker to test."""

    @property
    def is_union(self) -> bool:
        return bool(self.source and self.source.choice)


class Meaning(NamedTuple):
    """What follows from a node besides its own keywords."""

    implied: list[Node]
    clauses: list[Clause]
    facts: frozenset[Hashable]


def _clause(options: Iterable[Iterable[Node]], source: Node | None = None) -> Clause:
    return Clause([Way((), tuple(each)) for each in options], source)


class Meanings:
    def __init__(self, logic: Logic) -> None:
        self.logic = logic
        self.of = cache(self._of)
        self.ways = cache(self._ways)

    def _ways(self, node: Node) -> list[Way]:
        return list(ways_to_fail(self.logic, node))

    def _of(self, node: Node) -> Meaning:
        logic = self.logic
        if isinstance(node, Condition):
            if not (inner := node.negates):
                return Meaning(list(node.parts), [], frozenset())
            return Meaning([], [Clause(self.ways(inner), node)], frozenset())
        implied = list(node.parts)
        if "not" in node.child:
            implied.append(logic.negated(node.child["not"]))
        clauses = list(self._clauses(node))
        if "contains" in node.child and node.limits.get("minContains", 1) > 0:
            clauses.append(_clause([[_NO_ARRAY], [logic.some_item(0, node.child["contains"])]]))
        if "unevaluatedProperties" in node.child and not logic.views.is_static(node, Kind.OBJECT):
            self._add_unevaluated(node, clauses)
        return Meaning(implied, clauses, frozenset(way.fact for way in self.ways(node)) - {None})

    def _clauses(self, node: Node) -> Iterator[Clause]:
        logic = self.logic
        if choice := node.choice:
            options = [list(logic.taken(node, at)) for at in range(len(choice.branches))]
            for one, other in (
                logic.overlaps(node) if choice.exclusive and not choice.selector else ()
            ):
                options[one].append(logic.negated(choice.branches[other]))
                options[other].append(logic.negated(choice.branches[one]))
            yield _clause(options, node)
        if "then" in node.child or "else" in node.child:
            test, then, otherwise = (node.child.get(k, ANYTHING) for k in ("if", "then", "else"))
            yield _clause([[logic.negated(test), otherwise], [test, then]])
        for key, others in node.limits.get("dependentRequired", {}).items():
            yield _clause([[logic.absent(key)], [logic.at(k, ANYTHING) for k in (key, *others)]])
        for key, inner in node.dependent_schemas.items():
            yield _clause([[logic.absent(key)], [logic.at(key, ANYTHING), inner]])

    def _add_unevaluated(self, node: Node, clauses: list[Clause]) -> None:
        """What a view leaves to the check. It may allow too much, but never too little."""
        logic, rest = self.logic, node.child["unevaluatedProperties"]
        evaluators = list(logic.evaluators(node))
        totals = evaluating_all(logic, evaluators)
        if "additionalProperties" in node.child or not all(totals):
            return
        declared = declarations(logic, evaluators)
        patterns = {p: ANYTHING for each, _ in evaluators for p in each.pattern_properties}
        undeclared = Node(
            child={"additionalProperties": rest},
            properties=dict.fromkeys(declared, ANYTHING),
            pattern_properties=patterns,
        )
        clauses.append(_clause([[undeclared], *totals]))
        for key, reasons in declared.items():
            if all(reasons) and not any(logic.names((logic.matching(p),), key) for p in patterns):
                options = [(logic.absent(key),), *reasons, *totals, (logic.at(key, rest),)]
                clauses.append(_clause(options))


_NO_ARRAY = Node(kinds=~Kind.ARRAY)


class Case:
    """It is never changed once it is made. If it has no `kinds`, no value meets it."""

    def __init__(self, meanings: Meanings) -> None:
        self._meanings = meanings
        self._logic = meanings.logic
        self._held: dict[Node, None] = {}
        self._facts: frozenset[Hashable] = frozenset()
        self.kinds = self._logic.views.universe
        self.given: tuple[Node, ...] = ()
        """A value that meets these meets the case."""
        self.clauses: list[Clause] = []

    def assuming(self, nodes: Iterable[Node], settled: Clause | None = None) -> Case:
        case = copy.copy(self)
        case._held = dict(self._held)
        case.clauses = [each for each in self.clauses if each is not settled]
        case.given += tuple(nodes)
        pending = list(case.given[len(self.given) :])
        while pending and case.kinds:
            for node in pending:
                case._add(node)
            pending = case._narrow()
        return case

    @property
    def view(self) -> View:
        atoms = (node for node in self._held if node.constrains and not node.choice)
        return self._logic.views.combine(atoms, self.kinds, 0, None)

    @property
    def demands(self) -> list[Demand]:
        return [each.demand for each in self._held if isinstance(each, Condition) and each.demand]

    def _add(self, node: Node) -> None:
        node = self._logic.twin(node)
        if node in self._held:
            return
        self.kinds &= NO_KIND if self._logic.negated(node) in self._held else node.kinds
        self._held[node] = None
        if self.kinds:
            implied, clauses, facts = self._meanings.of(node)
            self.clauses += clauses
            self._facts |= facts
            for each in implied:
                self._add(each)

    def _narrow(self) -> list[Node]:
        """Drop the options that are plainly false, and give what a last option then asks."""
        logic = self._logic
        forced: list[Node] = []
        clauses, self.clauses = self.clauses, []
        for clause in clauses:
            options = list(filter(self.allows, clause.options))
            if not options:
                self.kinds = NO_KIND
            elif len(options) == 1:
                forced += options[0].conditions
            elif not any(all(logic.twin(n) in self._held for n in o.conditions) for o in options):
                self.clauses.append(clause._replace(options=options))
        return forced

    def allows(self, way: Way) -> bool:
        if way.fact in self._facts:
            return False
        logic = self._logic
        for node in way.conditions:
            kinds = node.kinds if isinstance(node, Condition) else logic.view(node).kinds
            if not kinds & self.kinds or logic.negated(node) in self._held:
                return False
        return True
