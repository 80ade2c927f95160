"""Small objects, arrays and tuples, put together from searches for their parts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations, count

from codegen._nodes import ANYTHING, Kind, Node
from codegen._views import View
from codegen.changes._logic import Demand, Logic, SomeItem, SomeProperty, Unlike
from codegen.changes._outcomes import MOST_PARTS, TOO_LARGE, Found, Outcome, Undecided, first_found
from codegen.runtime import Unchecked, identity

_TEXT = Node(kinds=Kind.STRING)
_CROWDED = Undecided("several properties or items depend on each other")


def _size(value: Unchecked, known: dict[int, int]) -> int:
    """Parts are shared, so a value may be far larger written out than it is in memory."""
    if type(value) not in (dict, list, tuple):
        data = value if type(value) in (str, bytes) else getattr(value, "data", "")
        return 1 + len(data) // 1024
    if id(value) not in known:
        parts = value.values() if type(value) is dict else value
        known[id(value)] = 1 + sum(_size(each, known) for each in parts)
    return known[id(value)]


class Builder:
    def __init__(
        self,
        logic: Logic,
        view: View,
        demands: Sequence[Demand],
        find: Callable[[Iterable[Node]], Outcome],
        spend: Callable[[], None],
    ) -> None:
        self._logic = logic
        self._view = view
        self._demands = demands
        self._find = find
        self._spend = spend

    def build(self, kind: Kind) -> Outcome:
        """A value that meets the view's plain keywords and the demands."""
        outcome = {Kind.OBJECT: self._object, Kind.ARRAY: self._array}.get(kind, self._tuple)()
        if isinstance(outcome, Found):
            if _size(outcome.value, {}) > MOST_PARTS:
                return TOO_LARGE
            excluded = (identity(value) for values in self._unlike("enum") for value in values)
            if identity(outcome.value) in excluded:
                return self._larger(kind, outcome.value)
        return outcome

    def _larger(self, kind: Kind, value: Unchecked) -> Outcome:
        """In place of a value that an `enum` lists. Failing to find one proves nothing."""
        if kind is not Kind.TUPLE:
            keyword = "minItems" if kind is Kind.ARRAY else "minProperties"
            atoms = [*self._view.atoms, self._logic.limit(kind, keyword, len(value) + 1)]
            view = self._logic.views.combine(atoms, kind, 0, None)
            larger = Builder(self._logic, view, self._demands, self._find, self._spend)
            if outcome := larger.build(kind):
                return outcome
        return Undecided("an `enum` lists whole objects or arrays")

    def _unlike(self, keyword: str) -> list[Unchecked]:
        unlike = (each for each in self._demands if isinstance(each, Unlike))
        return [each.limit for each in unlike if each.keyword == keyword]

    def _all(self, goals: Iterable[Iterable[Node]]) -> Outcome:
        """A list with a value for each goal."""
        values, doubt = [], None
        for outcome in map(self._find, goals):
            if outcome is None:
                return None
            if isinstance(outcome, Found):
                values.append(outcome.value)
            else:
                doubt = outcome
        return doubt or Found(values)

    # Tuples and arrays

    def _tuple(self) -> Outcome:
        rows, wrong = self._view.tuple_rows, self._unlike("tuple")
        rows = rows or [(ANYTHING,) * next(n for n in count() if n not in wrong)]
        if len(set(map(len, rows))) > 1 or len(rows[0]) in wrong:
            return None
        outcome = self._all(zip(*rows, strict=True))
        return Found(tuple(outcome.value)) if isinstance(outcome, Found) else outcome

    def _array(self) -> Outcome:
        shortest, longest = self._view.length_range
        if longest is not None and shortest > longest:
            return None
        wanted = [each for each in self._demands if isinstance(each, SomeItem)]
        repeats = bool(self._unlike("uniqueItems"))
        if repeats and self._view.limits("uniqueItems"):
            return None
        # Past the prefix all places are alike, so one more for each demand is enough.
        alike = max([len(self._view.prefix), *(each.start for each in wanted)])
        places = alike + len(wanted) + 2 * repeats
        places = places if longest is None else min(places, longest)
        pairs: Iterable[tuple[int, ...]] = combinations(range(places), 2) if repeats else [()]
        return first_found(self._placing(wanted, places, {}, pair) for pair in pairs)

    def _placing(
        self, wanted: list[SomeItem], places: int, asked: dict[int, list[Node]], pair: Sequence[int]
    ) -> Outcome:
        self._spend()
        if not wanted:
            return self._items(asked, pair)
        (start, node), *rest = wanted
        tried = (asked | {at: [*asked.get(at, ()), node]} for at in range(start, places))
        return first_found(
            self._placing(rest, places, each, pair)
            for at, each in enumerate(tried, start)
            if self._find([*self._view.item_nodes(at), *each[at]])
        )

    def _items(self, asked: dict[int, list[Node]], pair: Sequence[int]) -> Outcome:
        """`pair` has the places of two items that must be equal, or is empty."""
        view = self._view
        length = max([view.length_range[0], *(at + 1 for at in (*asked, *pair))])
        # The last of these stands for all that follow it.
        distinct = min(length, max([len(view.prefix), *(at + 1 for at in (*asked, *pair))]) + 1)
        goals = [[*view.item_nodes(at), *asked.get(at, ())] for at in range(distinct)]
        for at in pair:
            goals[at] = [node for each in pair for node in goals[each]]
        outcome = self._all(goals)
        if not isinstance(outcome, Found):
            return outcome
        if length > MOST_PARTS:
            return TOO_LARGE
        items = outcome.value + outcome.value[-1:] * (length - distinct)
        if not view.limits("uniqueItems"):
            return Found(items)
        for at in range(1, length):
            if identity(items[at]) in map(identity, items[:at]):
                other = self._find(
                    [*goals[min(at, distinct - 1)], self._logic.other_than(items[:at])]
                )
                if not isinstance(other, Found):
                    return other or self._too_few_values(length)
                items[at] = other.value
        return Found(items)

    def _too_few_values(self, length: int) -> Outcome:
        """None if the items have fewer values between them than a list without repeats needs."""
        if self._view.prefix:
            return _CROWDED
        values: list[Unchecked] = []
        while len(values) < length:
            outcome = self._find([*self._view.item_nodes(0), self._logic.other_than(values[:])])
            if not isinstance(outcome, Found):
                return outcome
            values.append(outcome.value)
        return _CROWDED

    # Objects

    def _object(self) -> Outcome:
        view = self._view
        fewest, most = view.size_range("Properties")
        if most is not None and max(fewest, len(view.required)) > most:
            return None
        if not all(map(self._is_name, view.required)):
            return None
        asked = {key: view.property_nodes[key] for key in view.required}
        if (required := self._all(asked.values())) is None:
            return None
        doubt = required if isinstance(required, Undecided) else None
        for demand in (each for each in self._demands if isinstance(each, SomeProperty)):
            is_full = most is not None and len(view.required) >= most
            if not any(self.places(demand, view.required if is_full else None)):
                return None
            doubt = doubt or self._place(demand, asked, most)
        anything = SomeProperty((), ANYTHING)
        while len(asked) < fewest and not doubt:
            self._spend()
            unused = anything._replace(name=(self._logic.other_than(list(asked)),))
            if not any(self.places(unused)):
                return None
            doubt = self._place(unused, asked, most)
        outcome = doubt or self._all(asked.values()) or _CROWDED
        return (
            Found(dict(zip(asked, outcome.value, strict=True)))
            if isinstance(outcome, Found)
            else outcome
        )

    def _place(
        self, demand: SomeProperty, asked: dict[str, list[Node]], most: int | None
    ) -> Undecided | None:
        """Give the demand to a property. Gives the reason if it finds none."""
        doubt = _CROWDED
        unused = demand._replace(name=(*demand.name, self._logic.other_than(list(asked))))
        for key in asked:
            nodes = [*asked[key], demand.node]
            if self._logic.names(demand.name, key) and isinstance(self._find(nodes), Found):
                asked[key] = nodes
                return None
        for name, nodes in self.places(unused) if most is None or len(asked) < most else ():
            value = self._find(nodes)
            if isinstance(name, Found) and isinstance(value, Found):
                asked[name.value] = nodes
                return None
            doubt = next((each for each in (name, value) if isinstance(each, Undecided)), doubt)
        return doubt

    def _is_name(self, key: str) -> bool:
        return self._logic.names(tuple(self._view.children("propertyNames")), key)

    def places(
        self, demand: SomeProperty, only: Iterable[str] | None = None
    ) -> Iterator[tuple[Found | Undecided, list[Node]]]:
        """Each property that may meet the demand: its name, and all that its value must meet.

        Of the names that are not declared, one stands for all that match the same patterns.
        """
        view, logic = self._view, self._logic
        for key in view.property_nodes if only is None else only:
            nodes = [*view.property_nodes[key], demand.node]
            if logic.names(demand.name, key) and self._is_name(key) and self._find(nodes):
                yield Found(key), nodes
        if only is None:
            name = [_TEXT, *demand.name, *view.children("propertyNames")]
            name.append(logic.other_than(sorted(view.property_nodes)))
            patterns = list(dict.fromkeys(pattern for pattern, _ in view.patterns))
            yield from self._undeclared(name, demand.node, patterns, {})

    def _undeclared(
        self, name: list[Node], value: Node, patterns: list[str], matches: dict[str, bool]
    ) -> Iterator[tuple[Found | Undecided, list[Node]]]:
        view, logic = self._view, self._logic
        nodes = [value, *(node for pattern, node in view.patterns if matches.get(pattern))]
        nodes += [
            rule.node
            for rule in view.leftovers
            if all(matches.get(pattern) is False for pattern in rule.patterns)
        ]
        self._spend()
        if not self._find(nodes) or not (key := self._find(name)):
            return
        if not patterns:
            yield key, nodes
            return
        pattern, *rest = patterns
        matching = logic.matching(pattern)
        for does, node in ((False, logic.negated(matching)), (True, matching)):
            yield from self._undeclared([*name, node], value, rest, matches | {pattern: does})
