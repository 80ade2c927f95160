"""Finds the parts of a space that put no limit on a value's size."""

from __future__ import annotations

from collections.abc import Iterator

from codegen._nodes import Kind, Node
from codegen._problems import Problem
from codegen._references import Site
from codegen._shapes import Struct, shape_of
from codegen._views import View
from codegen.runtime import suggestion


def unbounded_parts(view: View, nodes: list[Node], site: Site) -> list[Problem]:
    return _Search().visit(view, nodes, site)


def _has_crossed_bounds(view: View) -> bool:
    low, high = view.number_range
    ranges = [view.size_range(noun) for noun in ("Length", "Properties")] + [view.length_range]
    return bool(low and high and low.value > high.value) or any(
        longest is not None and shortest > longest for shortest, longest in ranges
    )


class _Search:
    def __init__(self) -> None:
        self._found: dict[View, list[Problem]] = {}
        self._in_progress: set[View] = set()

    def visit(self, view: View, nodes: list[Node], outer: Site) -> list[Problem]:
        """`outer` is where to point if the schema is a bare `true`, or is not written at all."""
        here = next((node.site for node in reversed(nodes) if node.site), outer)
        if view in self._in_progress:
            return [
                here.problem("a space cannot contain itself, since it would have no greatest depth")
            ]
        if not view.atoms:
            return list(self._own(view, here))
        if view not in self._found:
            self._in_progress.add(view)
            self._found[view] = list(dict.fromkeys(self._problems(view, view.site or here)))
            self._in_progress.remove(view)
        return self._found[view]

    def _problems(self, view: View, site: Site) -> Iterator[Problem]:
        if view.enum is not None or not view.choices:
            yield from self._own(view, site)
        elif list(self._own(view, site)):
            choice = view.choices[0]
            assert choice.choice
            for member, node in zip(view.alternatives(choice), choice.choice.branches, strict=True):
                if member.kinds:
                    yield from self.visit(member, [node], site)

    def _own(self, view: View, site: Site) -> Iterator[Problem]:
        def lacks(what: str, line: str) -> Problem:
            return site.problem(f"{what}, but a space must be bounded: add `{line}`")

        if view.is_impossible or _has_crossed_bounds(view):
            yield site.problem("no value can meet this schema")
        if view.enum is not None:
            return
        if view.kinds == view.views.universe:
            kind = "object" if view.looks_inside(Kind.OBJECT) else "number"
            kind = "array" if view.looks_inside(Kind.ARRAY) else kind
            yield lacks("this allows a value of any type", f"type: {kind}")
            return
        if Kind.STRING in view.kinds and view.size_range("Length")[1] is None:
            yield lacks("this string may have any length", "maxLength: 256")
        if Kind.BYTES in view.kinds and not any("maxLength" in r for r in view.limits("bytes")):
            yield lacks("these bytes may have any length", "bytes: {maxLength: 256}")
        if Kind.TUPLE in view.kinds:
            for item, node in zip(view.tuple_items, *view.tuple_rows[:1], strict=False):
                yield from self.visit(item, [node], site)
        if Kind.ARRAY in view.kinds:
            longest = view.length_range[1]
            if longest is None:
                yield lacks("this array may have any length", "maxItems: 256")
            for index, item in enumerate(view.prefix[:longest]):
                nodes_here = [
                    a.prefix_items[index] for a in view.atoms if index < len(a.prefix_items)
                ]
                yield from self.visit(item, nodes_here, site)
            if longest is None or longest > len(view.prefix):
                if view.children("items"):
                    yield from self.visit(view.items, view.children("items"), site)
                elif longest is not None:
                    yield lacks("this array may hold anything", "items: {type: number}")
        if Kind.OBJECT in view.kinds:
            yield from self._object(view.only(Kind.OBJECT), site)

    def _object(self, view: View, site: Site) -> Iterator[Problem]:
        views, shape = view.views, shape_of(view)
        children = [(view.properties[key], nodes) for key, nodes in view.property_nodes.items()]
        if isinstance(shape, Struct):
            children += [(field.view, field.nodes) for field in shape.fields if field.conditional]
        if (key := view.impossible_property) is not None:
            hint = suggestion(key, (name for name in view.properties if name != key))
            yield site.problem(f"{key!r} is required, but is not allowed{hint}", "required")
        unevaluated = views.of(view.children("unevaluatedProperties"))
        if not view.is_closed and (unevaluated.kinds or view.patterns):
            keys = views.of(view.children("propertyNames"), Kind.STRING)
            has_few_keys = keys.enum is not None or (
                view.size_range("Properties")[1] is not None
                and keys.size_range("Length")[1] is not None
            )
            if not view.leftovers:
                line = "additionalProperties: false"
                yield site.problem(
                    f"this object is open, but a space must be bounded: add `{line}`"
                )
            elif not has_few_keys:
                yield site.problem(
                    "this object may have any keys, but a space must be bounded: "
                    "add `maxProperties: 256` and `propertyNames: {maxLength: 256}`"
                )
            if view.leftovers:
                children.append((view.other_properties, [rule.node for rule in view.leftovers]))
            children += [(views.of([node]), [node]) for _, node in view.patterns]
        for child, nodes in children:
            if child.kinds or any(node.site for node in nodes):
                yield from self.visit(child, nodes, site)
