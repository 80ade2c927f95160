"""The keywords by which one schema refuses values of another, each with such a value."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from codegen._drafts import Dialect
from codegen._emit.checker import checker_of
from codegen._nodes import ANYTHING, NOTHING, Kind, Node
from codegen._problems import Problem
from codegen._views import Views
from codegen.changes._cases import Case
from codegen.changes._containers import Builder
from codegen.changes._logic import Condition, SomeItem, SomeProperty, Step
from codegen.changes._outcomes import Found, Outcome, Undecided
from codegen.changes._phrases import MOST_NAMED, describe_case, keyword_at, listed, phrase
from codegen.changes._search import OUT_OF_WORK, Draw, Search
from codegen.changes._twins import twins
from codegen.changes._ways import Way
from codegen.runtime import to_tagged

_WORK_FOR_A_VERDICT = 30_000
_WORK_FOR_A_PLACE = 2_000
_WORK_FOR_THE_LIST = 30_000
_MOST_CASES = 256


class Difference(NamedTuple):
    place: Problem
    """The keyword in the schema that refuses. Its cause names what is refused."""
    outcome: Found | Undecided
    """A witness is in its JSON form."""


class _Path(NamedTuple):
    """The way from the whole value to one of its parts."""

    wrap: Callable[[Node], Node]
    """From a condition on the part, that on the whole."""
    steps: tuple[Step, ...]


class Pairs:
    """Schemas, to be asked which values of one another refuses."""

    def __init__(self, dialect: Dialect, roots: Iterable[Node], draw: Draw) -> None:
        self._search = Search(dialect, twins(roots), draw)
        self._own_views = Views(dialect)

    def are_alike(self, one: Node, other: Node) -> bool:
        return self._search.logic.twin(one) is self._search.logic.twin(other)

    def refused(self, taking: Node, refusing: Node) -> list[Difference]:
        """It is empty only if `refusing` is proved to take every value of `taking`."""
        return _Listing(self._search, self._own_views, taking, refusing).differences()


class _Listing:
    def __init__(self, search: Search, own_views: Views, taking: Node, refusing: Node) -> None:
        self._search, self._logic = search, search.logic
        self._own_views = own_views
        self._taking, self._refusing = taking, refusing
        self._found: dict[Hashable, Difference] = {}
        self._seen: set[Hashable] = set()
        self._false_leads = 0
        self._is_cut = False
        self._last_work = 0

    def differences(self) -> list[Difference]:
        refusing = self._refusing
        outcome = self._find([self._taking, self._logic.negated(refusing)], _WORK_FOR_A_VERDICT)
        if outcome is None:
            return []
        self._last_work = self._search.work + _WORK_FOR_THE_LIST
        self._explain([self._taking], refusing, _Path(lambda node: node, ()))
        found = list(self._found.values())
        if not found or (isinstance(outcome, Found) and not _has_witness(found)):
            found.append(
                Difference(keyword_at(refusing, (), "some values"), self._checked(outcome))
            )
        elif self._is_cut:
            found.append(Difference(keyword_at(refusing, (), "further values"), OUT_OF_WORK))
        return sorted(found, key=lambda each: isinstance(each.outcome, Undecided))

    def _find(self, nodes: Iterable[Node], work: int = _WORK_FOR_A_PLACE) -> Outcome:
        return self._search.find(nodes, work)

    def _checked(self, outcome: Found | Undecided) -> Found | Undecided:
        """The search tests against twins. A witness must also pass the schemas' own validators."""
        if isinstance(outcome, Found):
            takes, refuses = (
                checker_of(self._own_views.of([n])) for n in (self._taking, self._refusing)
            )
            if takes(outcome.value) is not None or refuses(outcome.value) is None:
                return Undecided("the validators do not bear out the value that was found")
            if self._own_views.dialect is not Dialect.JSON:
                return Found(to_tagged(outcome.value))
        return outcome

    def _explain(self, known: list[Node], node: Node, path: _Path) -> None:
        """List how a value that meets `known` can fail `node`."""
        key = (frozenset(map(self._logic.twin, known)), node)
        if key in self._seen or not self._find([*known, self._logic.negated(node)]):
            return
        refused = self._logic.negated(node)
        if key[0] <= {ANYTHING, refused}:  # all that the node says is new, which is one change
            self._record(node, Way((), (refused,)), refused, path)
            return
        self._seen.add(key)
        false_leads = self._false_leads
        case = self._search.anything.assuming(known)
        for way in filter(case.allows, self._search.meanings.ways(node)):
            if self._search.work > self._last_work:
                self._is_cut = True
                return
            if self._find([*known, *way.conditions]):
                self._follow(known, node, way, path)
        if self._false_leads > false_leads:  # by another path, it may lead somewhere
            self._seen.discard(key)

    def _follow(self, known: list[Node], node: Node, way: Way, path: _Path) -> None:
        *when, last = way.conditions
        if way.inner is None and not (node.choice and way.steps in (("anyOf",), ("oneOf",))):
            self._record(node, way, self._logic.every(*way.conditions), path)
        elif way.inner is None:
            for case in self._cases([*known, *way.conditions]):
                self._follow_union(case, node, way, path)
        elif last is self._logic.negated(way.inner):
            self._enter([*known, *when], node, way, self._given(path, when))
        else:
            path = self._given(path, when)
            for case in self._cases([*known, *way.conditions]):
                for step, inner_known in self._parts(case, way):
                    self._enter(inner_known, node, way, self._into(path, step, last))

    def _enter(self, known: list[Node], node: Node, way: Way, path: _Path) -> None:
        assert way.inner
        if self._logic.twin(way.inner) is NOTHING:  # `false` has no place of its own
            self._record(node, way, self._logic.every(), path)
        else:
            self._explain(known, way.inner, path)

    def _follow_union(self, case: Case, node: Node, way: Way, path: _Path) -> None:
        """Every branch fails. The one that is most like the value says best why."""
        assert node.choice
        logic, view = self._logic, case.view
        near = [
            each for each in node.choice.branches if not logic.are_apart(view, logic.view(each))
        ]
        if not near:
            self._record(node, way, logic.every(*case.given), path, describe_case(view))
            return

        def likeness(branch: Node) -> tuple[int, int, int]:
            ours, theirs = view.property_nodes, logic.view(branch).property_nodes
            shared = ours.keys() & theirs.keys()
            unchanged = sum(not {*ours[key]}.isdisjoint(theirs[key]) for key in shared)
            return unchanged, len(shared), -len(theirs)

        failures = set(way.conditions)
        known = [each for each in case.given if each not in failures]
        self._explain(known, max(near, key=likeness), self._given(path, case.given))

    def _cases(self, known: list[Node]) -> Iterator[Case]:
        """The same, with one branch taken of each union."""

        def split(case: Case) -> Iterator[Case]:
            unions = [each for each in case.clauses if each.is_union]
            if not unions:
                yield case
            for option in unions[0].options if unions else ():
                if self._search.work > self._last_work:
                    self._is_cut = True
                elif self._find([*case.given, *option.conditions]):
                    yield from split(case.assuming(option.conditions, unions[0]))

        cases = split(self._search.anything.assuming(known))
        yield from islice(cases, _MOST_CASES)
        self._is_cut |= any(cases)

    def _parts(self, case: Case, way: Way) -> Iterator[tuple[Step, list[Node]]]:
        """Each property or item that may be the one that fails, with what is known of it."""
        view, last = case.view, way.conditions[-1]
        demand = last.demand if isinstance(last, Condition) else None
        if isinstance(way.step, str):
            yield way.step, view.property_nodes.get(way.step, [])
        elif way.step is not None and last.kinds is Kind.TUPLE:
            yield way.step, [row[way.step] for row in view.tuple_rows]
        elif way.step is not None:
            yield way.step, view.item_nodes(way.step)
        elif isinstance(demand, SomeItem):
            for index in range(demand.start, max(demand.start, len(view.prefix)) + 1):
                yield index, view.item_nodes(index)
        elif isinstance(demand, SomeProperty):
            for name, nodes in Builder(self._logic, view, [], self._find, lambda: None).places(
                demand
            ):
                self._is_cut |= isinstance(name, Undecided)
                if isinstance(name, Found):
                    yield name.value, nodes

    def _given(self, path: _Path, when: Iterable[Node]) -> _Path:
        conditions = tuple(when)
        if not conditions:
            return path
        return path._replace(wrap=lambda node: path.wrap(self._logic.every(*conditions, node)))

    def _into(self, path: _Path, step: Step, like: Node) -> _Path:
        length = None if like.tuple_items is None else len(like.tuple_items)
        return _Path(
            lambda node: path.wrap(self._logic.at(step, node, length)), (*path.steps, step)
        )

    def _record(
        self,
        node: Node,
        way: Way,
        condition: Node,
        path: _Path,
        named: str = "",
    ) -> None:
        blame = (node, way.steps, path.steps[-1:] if way.inner or not way.steps else (), named)
        if blame in self._found and isinstance(self._found[blame].outcome, Found):
            return
        outcome = self._find([self._taking, path.wrap(condition)])
        if outcome is None:
            self._false_leads += 1
            return
        part = None
        if isinstance(outcome, Found):
            part = Found(functools.reduce(operator.getitem, path.steps, outcome.value))
        lost = way.steps == ("enum",) and part and self._unlisted(condition, path, part)
        what = named or (listed(lost) if lost else phrase(node, way, path.steps))
        self._found[blame] = Difference(keyword_at(node, way.steps, what), self._checked(outcome))

    def _unlisted(self, condition: Node, path: _Path, first: Found) -> list[object] | None:
        """All the values that an `enum` refuses here, if they are few."""
        values = [first.value]
        while len(values) <= MOST_NAMED:
            others = self._logic.every(condition, self._logic.other_than(values[:]))
            outcome = self._find([self._taking, path.wrap(others)])
            if not isinstance(outcome, Found):
                return None if outcome else values
            values.append(functools.reduce(operator.getitem, path.steps, outcome.value))
        return None


def _has_witness(differences: list[Difference]) -> bool:
    return any(isinstance(each.outcome, Found) for each in differences)
