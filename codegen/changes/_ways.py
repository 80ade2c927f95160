"""The ways in which a value can fail a node. It fails exactly if it does so in one of them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from codegen._nodes import ANYTHING, KIND_OF_KEYWORD, Kind, Node, kind_of, union
from codegen.changes._logic import Condition, Logic, Step, Unlike
from codegen.runtime import Unchecked, identity

_OPPOSITES = {
    "minimum": "exclusiveMaximum",
    "maximum": "exclusiveMinimum",
    "exclusiveMinimum": "maximum",
    "exclusiveMaximum": "minimum",
}
_SIZES = {f"{end}{noun}" for end in ("min", "max") for noun in ("Length", "Items", "Properties")}
_PARTS_OF_OTHERS = ("then", "else", "minContains", "maxContains")


class Way(NamedTuple):
    steps: tuple[Step, ...]
    """The keyword, and the place in it."""
    conditions: tuple[Node, ...]
    fact: Hashable = None
    """A node with a way of the same fact rules this one out."""
    inner: Node | None = None
    """The subschema that fails. The last condition says so, and the others say when it applies."""
    step: Step | None = None
    """The property or the item that fails it, if that is a fixed one."""


def ways_to_fail(logic: Logic, node: Node) -> Iterator[Way]:
    listed = union(map(kind_of, node.limits["enum"])) if "enum" in node.limits else Kind.ALL
    if listed & ~node.kinds:  # or else the `enum` says it all
        yield Way(("type",), (Node(kinds=~node.kinds),))
    for keyword, limit in node.limits.items():
        if keyword not in _PARTS_OF_OTHERS:
            yield from _limit(logic, keyword, limit)
    yield from _in_place(logic, node)
    yield from _properties(logic, node)
    yield from _items(logic, node)
    yield from _unevaluated(logic, node)


def _limit(logic: Logic, keyword: str, limit: Unchecked) -> Iterator[Way]:
    kinds = KIND_OF_KEYWORD.get(keyword, Kind.ALL)
    fact = (keyword, identity(limit))
    if keyword in _OPPOSITES:
        yield Way((keyword,), (logic.limit(kinds, _OPPOSITES[keyword], limit),), fact)
    elif keyword in _SIZES:
        if beyond := _beyond(keyword, limit):
            yield Way((keyword,), (logic.limit(kinds, *beyond),), fact)
    elif keyword == "bytes":
        for end in sorted(_SIZES & limit.keys()):
            if beyond := _beyond(end, limit[end]):
                yield Way((keyword, end), (logic.limit(Kind.BYTES, keyword, dict([beyond])),))
    elif keyword == "required":
        for key in limit:
            yield Way((keyword, key), (Node(kinds=kinds), logic.absent(key)), (keyword, key))
    elif keyword == "dependentRequired":
        for key, other in ((name, each) for name, needs in limit.items() for each in needs):
            steps = (keyword, key, other)
            yield Way(steps, (logic.at(key, ANYTHING), logic.absent(other)), steps)
    else:
        kinds = Kind.TENSOR if keyword == "tensor" else kinds
        alone = logic.limit(kinds, keyword, limit)
        yield Way((keyword,), (_unlike(logic, kinds, alone, Unlike(keyword, limit)),), fact)


def _beyond(keyword: str, size: float) -> tuple[str, int] | None:
    if keyword.startswith("max"):
        return f"min{keyword[3:]}", int(size) + 1
    return (f"max{keyword[3:]}", int(size) - 1) if size > 0 else None


def _unlike(logic: Logic, kinds: Kind, node: Node, demand: Unlike | None = None) -> Node:
    """The value is of these kinds, and fails `node`."""
    kind = Node(kinds=kinds)

    def test(value: Unchecked) -> bool:
        return logic.meets(kind, value) and not logic.meets(node, value)

    return Condition(kinds=kinds, test=test, demand=demand)


def _in_place(logic: Logic, node: Node) -> Iterator[Way]:
    def failing(steps: tuple[Step, ...], inner: Node, *when: Node) -> Way:
        fact = (logic.twin(inner), *map(logic.twin, when))
        return Way(steps, (*when, logic.negated(inner)), fact, inner)

    for part in node.parts:
        yield failing((), part)
    if "not" in node.child:
        yield Way(("not",), (node.child["not"],))
    if "then" in node.child:
        yield failing(("then",), node.child["then"], node.child["if"])
    if "else" in node.child:
        yield failing(("else",), node.child["else"], logic.negated(node.child["if"]))
    for key, inner in node.dependent_schemas.items():
        yield failing(("dependentSchemas", key), inner, logic.at(key, ANYTHING))
    if not (choice := node.choice):
        return
    if selector := choice.selector:
        yield Way(("required", selector.key), (logic.absent(selector.key),))
        untagged = logic.at(selector.key, logic.other_than(list(selector.branches)))
        yield Way(("discriminator",), (untagged,))
        for index, branch in enumerate(choice.branches):
            yield failing(("discriminator",), branch, logic.taken(node, index)[0])
        return
    yield Way(
        ("oneOf" if choice.exclusive else "anyOf",), tuple(map(logic.negated, choice.branches))
    )
    for first, second in logic.overlaps(node) if choice.exclusive else ():
        both = (logic.twin(choice.branches[first]), logic.twin(choice.branches[second]))
        yield Way(("oneOf", second, first), both, ("oneOf", frozenset(both)))


def _undeclared(logic: Logic, names: list[str], patterns: list[str]) -> tuple[Node, ...]:
    return logic.other_than(sorted(names)), *(logic.negated(logic.matching(p)) for p in patterns)


def _properties(logic: Logic, node: Node) -> Iterator[Way]:
    def some(steps: tuple[Step, ...], name: tuple[Node, ...], inner: Node) -> Way:
        condition = logic.some_property(name, logic.negated(inner))
        return Way(steps, (condition,), (frozenset(name), logic.twin(inner)), inner)

    for key, inner in node.properties.items():
        steps = ("properties", key)
        yield Way(
            steps, (logic.at(key, logic.negated(inner)),), (steps, logic.twin(inner)), inner, key
        )
    for pattern, inner in node.pattern_properties.items():
        yield some(("patternProperties", pattern), (logic.matching(pattern),), inner)
    if rest := node.child.get("additionalProperties"):
        name = _undeclared(logic, list(node.properties), list(node.pattern_properties))
        yield some(("additionalProperties",), name, rest)
    if names := node.child.get("propertyNames"):
        condition = logic.some_property((logic.negated(names),), ANYTHING)
        yield Way(("propertyNames",), (condition,), ("propertyNames", logic.twin(names)))


def _items(logic: Logic, node: Node) -> Iterator[Way]:
    for index, inner in enumerate(node.prefix_items):
        steps = ("prefixItems", index)
        condition = logic.at(index, logic.negated(inner))
        yield Way(steps, (condition,), (steps, logic.twin(inner)), inner, index)
    if rest := node.child.get("items"):
        start = len(node.prefix_items)
        condition = logic.some_item(start, logic.negated(rest))
        yield Way(("items",), (condition,), ("items", start, logic.twin(rest)), rest)
    if (row := node.tuple_items) is not None:
        as_long = Node(kinds=Kind.TUPLE, tuple_items=(ANYTHING,) * len(row))
        yield Way(("tuple",), (_unlike(logic, Kind.TUPLE, as_long, Unlike("tuple", len(row))),))
        for index, inner in enumerate(row):
            condition = logic.at(index, logic.negated(inner), len(row))
            yield Way(("tuple", index), (condition,), None, inner, index)
    if "contains" in node.child:
        yield from _contains(logic, logic.twin(node.child["contains"]), node.limits)


def _contains(logic: Logic, wanted: Node, limits: dict[str, Unchecked]) -> Iterator[Way]:
    def counted(is_wrong: Callable[[int], bool]) -> Callable[[Unchecked], bool]:
        return lambda value: (
            type(value) is list and is_wrong(sum(logic.meets(wanted, each) for each in value))
        )

    fewest, most = limits.get("minContains", 1), limits.get("maxContains")
    some = logic.some_item(0, wanted)
    if fewest > 0:
        only_others = {"items": logic.negated(wanted)}
        none = Condition(kinds=Kind.ARRAY, child=only_others, test=counted(lambda n: n == 0))
        yield Way(("contains",), (none,), ("contains", wanted))
    if fewest > 1:
        too_few = Condition(test=counted(lambda n: n < fewest))
        yield Way(("minContains",), (some, too_few), ("minContains", wanted, fewest))
    if most is not None:
        too_many = Condition(limits={"minItems": most + 1}, test=counted(lambda n: n > most))
        yield Way(("maxContains",), (some, too_many), ("maxContains", wanted, most))


def _unevaluated(logic: Logic, node: Node) -> Iterator[Way]:
    """A part that fails evaluates nothing, but the node has then failed in another way too."""
    for kind, keyword in ((Kind.OBJECT, "unevaluatedProperties"), (Kind.ARRAY, "unevaluatedItems")):
        if keyword not in node.child or logic.views.evaluates_all(node, kind):
            continue
        rest, evaluators = node.child[keyword], list(logic.evaluators(node))
        sure = [each for each, when in evaluators if not when]
        # What is evaluated only on a condition may be missed below, so the node has the last word.
        fails = _unlike(logic, kind, node)
        if kind is Kind.ARRAY:
            start = max(len(each.prefix_items) for each in sure)
            yield Way((keyword,), (fails, logic.some_item(start, logic.negated(rest))), None, rest)
            continue
        totals = evaluating_all(logic, evaluators)
        fails = logic.every(fails, *(logic.negated(logic.every(*when)) for when in totals))
        declared = declarations(logic, evaluators)
        patterns = [pattern for each in sure for pattern in each.pattern_properties]
        name = _undeclared(logic, list(declared), patterns)
        yield Way((keyword,), (fails, logic.some_property(name, logic.negated(rest))), None, rest)
        for key, reasons in declared.items():
            if all(reasons) and logic.names(name[1:], key):
                unmet = (logic.negated(logic.every(*when)) for when in reasons)
                there = logic.at(key, logic.negated(rest))
                yield Way((keyword,), (fails, *unmet, there), None, rest, key)


def evaluating_all(
    logic: Logic, evaluators: list[tuple[Node, tuple[Node, ...]]]
) -> list[tuple[Node, ...]]:
    """The conditions on which one of them, other than the first, evaluates every property."""
    return [
        tuple(map(logic.twin, when))
        for node, when in evaluators[1:]
        if node.child.keys() & {"additionalProperties", "unevaluatedProperties"}
    ]


def declarations(
    logic: Logic, evaluators: list[tuple[Node, tuple[Node, ...]]]
) -> dict[str, list[tuple[Node, ...]]]:
    """For each property that any of them declares, the conditions on which one does."""
    declared: dict[str, list[tuple[Node, ...]]] = {}
    for node, when in evaluators:
        for key in node.properties:
            declared.setdefault(key, []).append(tuple(map(logic.twin, when)))
    return declared
