"""Finds a value that meets some conditions, or proves that there is none.

- The plain keywords of a case give a small candidate, whose parts are searches of their own. If
  they allow no value, neither does the case, whatever its unions and conditionals say.
- Only a clause that the candidate breaks is split into its options. So logic that has nothing to
  do with a change is never multiplied out.
- A value is `Found` only once the compiled checks have passed it.
- A search that meets itself again, for a part of the value, takes that part to have no value: the
  smallest value cannot hold a smaller one. Proofs that leant on this are forgotten if it then fails.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeAlias

from codegen._drafts import Dialect
from codegen._nodes import ANYTHING, Kind, Node
from codegen._resolved import Resolved, Resolver
from codegen._views import Views
from codegen.changes import _scalars
from codegen.changes._cases import Case, Clause, Meanings
from codegen.changes._containers import Builder
from codegen.changes._logic import Logic, Unlike
from codegen.changes._outcomes import TOO_LARGE, Found, Outcome, Undecided, first_found
from codegen.runtime import Unchecked, identity

Draw: TypeAlias = Callable[[Resolved], Iterable[object]]
"""Gives some values that are likely to meet a schema."""

# Null is late, since a witness that is null reads like none.
_KINDS = (
    *(Kind.INTEGER, Kind.STRING, Kind.BOOLEAN, Kind.OBJECT, Kind.ARRAY, Kind.FRACTION),
    *(Kind.NULL, Kind.BYTES, Kind.TUPLE, Kind.TENSOR),
)
_LISTED: dict[Kind, list[Unchecked]] = {Kind.BOOLEAN: [False, True], Kind.NULL: [None]}
_WORK_OF_DRAWING = 250
OUT_OF_WORK = Undecided("there are too many cases to go through")


class _OutOfWork(Exception):
    pass


class Search:
    def __init__(self, dialect: Dialect, twins: Mapping[Node, Node], draw: Draw) -> None:
        self.logic = Logic(Views(dialect), twins)
        self.meanings = Meanings(self.logic)
        self.anything = Case(self.meanings)
        self.work = 0
        """The cases so far. Limits count these and not seconds, so every machine says the same."""
        self._most_work = 0
        self._draw = draw
        self._resolver = Resolver(self.logic.views)
        self._known: dict[frozenset[Node], Outcome] = {}
        self._under_way: dict[frozenset[Node], bool] = {}
        self._proofs: list[frozenset[Node]] = []

    def find(self, nodes: Iterable[Node], most_work: int) -> Outcome:
        self._most_work = self.work + most_work
        try:
            return self._part(nodes)
        except (_OutOfWork, RecursionError):
            return OUT_OF_WORK

    def _spend(self, work: int = 1) -> None:
        self.work += work
        if self.work > self._most_work:
            raise _OutOfWork

    def _part(self, conditions: Iterable[Node]) -> Outcome:
        nodes = [each for each in map(self.logic.twin, conditions) if each is not ANYTHING]
        goal = frozenset(nodes)
        if goal in self._known:
            return self._known[goal]
        if goal in self._under_way:
            self._under_way[goal] = True
            return None
        self._under_way[goal] = False
        first_proof, outcome = len(self._proofs), None
        is_proved = False
        try:
            outcome = self._known[goal] = self._decide(self.anything.assuming(nodes))
            is_proved = outcome is None
        finally:
            if self._under_way.pop(goal) and not is_proved:
                while len(self._proofs) > first_proof:
                    del self._known[self._proofs.pop()]
        if is_proved:
            self._proofs.append(goal)
        return outcome

    def _decide(self, case: Case) -> Outcome:
        self._spend(1 + len(case.clauses) // 8)
        if not case.kinds:
            return None
        if (listed := case.view.enum) is not None:
            return self._among(listed, case)
        clauses = case.clauses
        outcome = first_found(self._candidates(case))
        if outcome is None:
            return None
        if isinstance(outcome, Found):
            broken = [each for each in clauses if not self._holds(each, outcome.value)]
            if not broken and self._fits(case, outcome.value):
                return outcome
            clauses = broken or clauses
            outcome = Undecided("`contains` or `unevaluated...` depends on more than is worked out")
        if not clauses:
            drawn = () if outcome is TOO_LARGE else self._drawn(case)
            return self._among(drawn, case) or outcome
        clause = min(clauses, key=lambda each: min(len(each.options), 3 if each.is_union else 99))
        return first_found(
            self._decide(case.assuming(option.conditions, clause)) for option in clause.options
        )

    def _drawn(self, case: Case) -> Iterable[object]:
        self._spend(_WORK_OF_DRAWING)
        return self._draw(self._resolver.of([Node(kinds=case.kinds), *case.view.atoms]))

    def _among(self, values: Iterable[Unchecked], case: Case) -> Found | None:
        excluded = {
            identity(value)
            for demand in case.demands
            if isinstance(demand, Unlike) and demand.keyword == "enum"
            for value in demand.limit
        }
        allowed = (value for value in values if identity(value) not in excluded)
        return next((Found(value) for value in allowed if self._fits(case, value)), None)

    def _fits(self, case: Case, value: Unchecked) -> bool:
        return all(self.logic.meets(node, value) for node in case.given)

    def _holds(self, clause: Clause, value: Unchecked) -> bool:
        meets = self.logic.meets
        if clause.source:
            return meets(clause.source, value)
        return any(all(meets(each, value) for each in way.conditions) for way in clause.options)

    def _candidates(self, case: Case) -> Iterator[Outcome]:
        """For each kind, a value that meets the case but for its clauses."""
        view, demands = case.view, case.demands
        for kind in _KINDS:
            if not kind & case.kinds:
                continue
            if kind in _LISTED:
                yield self._among(_LISTED[kind], case)
            elif kind in Kind.OBJECT | Kind.ARRAY | Kind.TUPLE:
                yield Builder(self.logic, view, demands, self._part, self._spend).build(kind)
            else:
                yield _scalars.scalar(kind, view, demands, self.logic, self._drawn_texts)

    def _drawn_texts(self, limits: list[Node]) -> Iterable[object]:
        return self._draw(self._resolver.of(limits))
