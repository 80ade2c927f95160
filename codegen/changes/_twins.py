"""Joins the schemas that say the same, so that what has not changed is known at once."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable

from codegen._nodes import ANYTHING, NOTHING, Choice, Kind, Node, descendants
from codegen.runtime import identity

_UNORDERED = ("enum", "required")


def twins(
    roots: Iterable[Node], label: Callable[[Node], Hashable] = lambda node: None
) -> dict[Node, Node]:
    """For each node that `roots` lead to, one that stands for all that are built like it.

    Annotations, names, places and mere references make no difference, and recursion is followed.
    Nodes with different labels stay apart. The twins refer only to each other.
    """

    def core(node: Node) -> Node:
        while len(node.parts) == 1 and node.kinds is Kind.ALL and not node.constrains:
            if label(node):
                break
            node = node.parts[0]
        return node

    everything = {node: core(node) for node in (ANYTHING, NOTHING, *descendants(roots))}
    nodes = list(dict.fromkeys(everything.values()))
    links = {node: [[everything[each] for each in row] for row in _links(node)] for node in nodes}
    groups = _numbered(nodes, lambda node: (_own_words(node), label(node)))

    def signature(node: Node) -> Hashable:
        ordered, *unordered = ([groups[each] for each in row] for row in links[node])
        return groups[node], tuple(ordered), *(tuple(sorted(row)) for row in unordered)

    while max((finer := _numbered(nodes, signature)).values()) > max(groups.values()):
        groups = finer
    first = {groups[node]: node for node in reversed(nodes)}
    made = {group: Node(node.site, node.kinds, node.limits) for group, node in first.items()}
    made |= {groups[ANYTHING]: ANYTHING, groups[NOTHING]: NOTHING}
    found = {node: made[groups[inner]] for node, inner in everything.items()}
    for group, node in first.items():
        _link(made[group], node, found)
    return found


def _numbered(nodes: list[Node], key: Callable[[Node], Hashable]) -> dict[Node, int]:
    numbers: dict[Hashable, int] = {}
    return {node: numbers.setdefault(key(node), len(numbers)) for node in nodes}


def _named(node: Node) -> tuple[dict[str, Node], ...]:
    return node.child, node.properties, node.pattern_properties, node.dependent_schemas


def _own_words(node: Node) -> Hashable:
    limits = frozenset(
        (keyword, frozenset(map(identity, value)) if keyword in _UNORDERED else identity(value))
        for keyword, value in node.limits.items()
    )
    selector = node.choice and node.choice.selector
    return (
        node.kinds,
        limits,
        *map(frozenset, _named(node)),
        len(node.prefix_items),
        None if node.tuple_items is None else len(node.tuple_items),
        node.choice and node.choice.exclusive,
        selector and (selector.key, frozenset(selector.branches)),
    )


def _links(node: Node) -> list[list[Node]]:
    """The subschemas whose order matters, and then each list of those whose order does not."""
    ordered = [each[key] for each in _named(node) for key in sorted(each)]
    ordered += [*node.prefix_items, *(node.tuple_items or ())]
    branches = node.choice.branches if node.choice else ()
    if node.choice and (selector := node.choice.selector):
        ordered += [branches[selector.branches[tag]] for tag in sorted(selector.branches)]
    return [ordered, list(node.parts), list(branches)]


def _link(twin: Node, node: Node, found: dict[Node, Node]) -> None:
    def each(nodes: Iterable[Node]) -> tuple[Node, ...]:
        return tuple(found[inner] for inner in nodes)

    for ours, theirs in zip(_named(twin), _named(node), strict=True):
        ours.update(zip(theirs, each(theirs.values()), strict=True))
    twin.parts, twin.prefix_items = each(node.parts), each(node.prefix_items)
    if node.tuple_items is not None:
        twin.tuple_items = each(node.tuple_items)
    if choice := node.choice:
        twin.choice = Choice(each(choice.branches), choice.exclusive, choice.selector)
