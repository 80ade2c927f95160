"""Stage 3, merge: everything that applies to one value, seen as one schema.

A view is the conjunction of some nodes, with `$ref` and `allOf` flattened away. Later stages
rely on these invariants:

- A value meets a view exactly if it is of one of its `kinds` and meets each of its `atoms`. An
  atom is a node that says something of its own; its parts are atoms of the view too, or said
  only a type, which is in `kinds`. Nodes that merely refer or annotate are not kept.
- A choice (`anyOf`, `oneOf`) stays one atom until `alternatives` merges the other atoms into each
  branch. `merges` counts how often that happened, so that callers can stop the multiplication.
- Equal conjunctions are the same object: only `Views.combine` makes a view, once for each set of
  atoms, kinds and merges. So views are compared and hashed by identity, shared and recursive
  schemas are worked on once, and a walk ends by remembering what it has seen. Whoever came first
  decided the order of the atoms and the `site`, so these may affect names but never validity.
- Making a view reads only the nodes that apply to the same value, and the reader has broken every
  loop among those. The views of properties and items are made on demand, which is what lets a
  schema contain itself.
- `additionalProperties` and `items` see only their own node's declarations, and `unevaluated...`
  those of its node and that node's parts. Merging never widens that: each is kept as a rule with
  the names, patterns or position that it was written beside. An `unevaluated...` keyword whose
  reach depends on the value is not static, and is left to the emitted check.
- No kinds means no value. The converse does not hold: `is_impossible` finds only plain cases.
- What a view means never changes. `is_whole` and `memo` are the only things written later.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from codegen._drafts import Dialect
from codegen._nodes import KIND_OF_KEYWORD, NOTHING, Kind, Node, kind_of, union
from codegen._problems import SchemaError
from codegen._references import Site
from codegen.runtime import Unchecked, ecma_pattern, identity

MAX_VIEWS = 500_000

UNEVALUATED = {Kind.OBJECT: "unevaluatedProperties", Kind.ARRAY: "unevaluatedItems"}


class Leftovers(NamedTuple):
    """A schema for the properties that have none of these names and match no pattern."""

    names: frozenset[str]
    patterns: tuple[str, ...]
    node: Node


class Limit(NamedTuple):
    """One end of a range of numbers."""

    value: float
    is_exclusive: bool


class Views:
    """Makes and remembers the views of one run."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.universe = Kind.JSON if dialect is Dialect.JSON else Kind.ALL
        self._views: dict[tuple[frozenset[Node], Kind, int], View] = {}
        self._closures: dict[Node, tuple[tuple[Node, ...], Kind]] = {}

    def of(self, nodes: Sequence[Node], kinds: Kind = Kind.ALL) -> View:
        atoms: list[Node] = []
        is_whole = kinds is Kind.ALL and len(nodes) == 1
        for node in nodes:
            node_atoms, node_kinds = self.closure(node)
            atoms += node_atoms
            kinds &= node_kinds
        view = self.combine(atoms, kinds, 0, self._origin(nodes) if atoms else None)
        view.is_whole |= is_whole
        return view

    def combine(self, atoms: Iterable[Node], kinds: Kind, merges: int, site: Site | None) -> View:
        """The view of exactly these nodes, without their parts."""
        kinds &= self.universe
        distinct = tuple(dict.fromkeys(atoms)) if kinds else ()
        if merges and not any(atom.choice for atom in distinct):
            merges = 0
        key = (frozenset(distinct), kinds, merges)
        if key not in self._views:
            if len(self._views) >= MAX_VIEWS:
                cause = f"its schemas combine in more than {MAX_VIEWS:,} ways"
                raise SchemaError.about(site.document.name if site else "schema", cause)
            self._views[key] = View(self, distinct, kinds, merges, site if distinct else None)
        return self._views[key]

    def closure(self, node: Node) -> tuple[tuple[Node, ...], Kind]:
        """The constraining nodes among `node` and its parts, and the kinds that they allow."""
        if node not in self._closures:
            atoms: dict[Node, None] = {}
            kinds = node.kinds
            for part in node.parts:
                part_atoms, part_kinds = self.closure(part)
                atoms.update(dict.fromkeys(part_atoms))
                kinds &= part_kinds
            if node.choice:
                kinds &= union([self.closure(branch)[1] for branch in node.choice.branches])
            if node.constrains:
                atoms[node] = None
            self._closures[node] = tuple(atoms), kinds
        return self._closures[node]

    def _origin(self, nodes: Sequence[Node]) -> Site | None:
        """The site to name a view after: the most specific node, past mere references."""
        node = next(node for node in reversed(nodes) if self.closure(node)[0])
        while not node.constrains:
            parts = [part for part in node.parts if self.closure(part)[0]]
            is_wrapper = len(parts) == 1 and not (
                node.site and node.site.is_named and not _leads_to_a_name(parts[0])
            )
            if not is_wrapper:
                break
            node = parts[0]
        return node.site

    def is_static(self, node: Node, kind: Kind) -> bool:
        """Whether the schema alone tells which properties or items `node` evaluates."""
        return not any(
            atom.choice
            or "if" in atom.child
            or (atom.dependent_schemas if kind is Kind.OBJECT else "contains" in atom.child)
            for atom in self.closure(node)[0]
        )

    def evaluates_all(self, node: Node, kind: Kind) -> bool:
        """Whether nothing is left for the `unevaluated...` keyword of `node`."""
        keyword = "additionalProperties" if kind is Kind.OBJECT else "items"
        return any(
            keyword in atom.child or (atom is not node and UNEVALUATED[kind] in atom.child)
            for atom in self.closure(node)[0]
        )


def _leads_to_a_name(node: Node) -> bool:
    if node.choice:
        return False
    if node.site and node.site.is_named:
        return True
    return not node.constrains and len(node.parts) == 1 and _leads_to_a_name(node.parts[0])


class View:
    def __init__(
        self, views: Views, atoms: tuple[Node, ...], kinds: Kind, merges: int, site: Site | None
    ) -> None:
        self.views = views
        self.atoms = atoms
        self.kinds = kinds
        self.merges = merges
        """How many times other keywords were merged into a choice's branches to get here."""
        self.site = site
        self.is_whole = False
        """Whether it is all of one schema, rather than a part of one or a merger of several."""
        self.memo: dict[object, object] = {}
        """What later stages have worked out about this view."""

    @property
    def is_anything(self) -> bool:
        return not self.atoms and self.kinds == self.views.universe

    @property
    def is_impossible(self) -> bool:
        return not self.kinds or self.enum == []

    def only(self, kinds: Kind) -> View:
        return self.views.combine(self.atoms, self.kinds & kinds, self.merges, self.site)

    def alternatives(self, choice: Node) -> list[View]:
        """Each branch of one of its choices, merged with all its other keywords."""
        assert choice.choice
        rest = [atom for atom in self.atoms if atom is not choice]
        merges = self.merges + bool(rest)
        return [
            self.views.combine(
                [*rest, *branch.atoms], self.kinds & branch.kinds, merges, branch.site or self.site
            )
            for branch in (self.views.of([node]) for node in choice.choice.branches)
        ]

    def limits(self, keyword: str) -> list[Unchecked]:
        return [atom.limits[keyword] for atom in self.atoms if keyword in atom.limits]

    def children(self, keyword: str) -> list[Node]:
        return [atom.child[keyword] for atom in self.atoms if keyword in atom.child]

    def size_range(self, noun: str) -> tuple[int, int | None]:
        """The range that `minNOUN` and `maxNOUN` leave."""
        highest = min(self.limits(f"max{noun}"), default=None)
        return int(max([0, *self.limits(f"min{noun}")])), None if highest is None else int(highest)

    @cached_property
    def number_range(self) -> tuple[Limit | None, Limit | None]:
        """The tightest lower and upper limits."""

        def ends(inclusive: str, exclusive: str) -> list[Limit]:
            keywords = (inclusive, exclusive)
            return [Limit(end, word == exclusive) for word in keywords for end in self.limits(word)]

        highs = ends("maximum", "exclusiveMaximum")
        return (
            max(ends("minimum", "exclusiveMinimum"), default=None),
            min(highs, key=lambda end: (end.value, not end.is_exclusive), default=None),
        )

    @cached_property
    def enum(self) -> list[Unchecked] | None:
        if not (enums := self.limits("enum")):
            return None
        common = set.intersection(*(set(map(identity, values)) for values in enums))
        values = {identity(value): value for value in enums[0] if kind_of(value) & self.kinds}
        return [value for key, value in values.items() if key in common]

    @cached_property
    def choices(self) -> list[Node]:
        return [atom for atom in self.atoms if atom.choice]

    @cached_property
    def has_logic(self) -> bool:
        """Whether it has a choice, a `not` or an `if`."""
        return any(atom.choice or "not" in atom.child or "if" in atom.child for atom in self.atoms)

    def looks_inside(self, kind: Kind) -> bool:
        """Whether it says anything about the content of a container of this kind."""
        if kind not in self.kinds:
            return False
        if kind is Kind.TUPLE:
            return bool(self.tuple_rows)
        return any(
            kind in map(KIND_OF_KEYWORD.get, (*atom.limits, *atom.child))
            or (
                atom.prefix_items
                if kind is Kind.ARRAY
                else atom.properties or atom.pattern_properties or atom.dependent_schemas
            )
            for atom in self.atoms
        )

    def unevaluated(self, kind: Kind, *, static: bool) -> list[Node]:
        """The atoms whose `unevaluated...` keyword has work to do."""
        return [
            atom
            for atom in self.atoms
            if UNEVALUATED[kind] in atom.child
            and not self.views.evaluates_all(atom, kind)
            and self.views.is_static(atom, kind) is static
        ]

    # Arrays and tuples

    @cached_property
    def _item_rules(self) -> list[tuple[int, Node]]:
        rules = [(len(a.prefix_items), a.child["items"]) for a in self.atoms if "items" in a.child]
        for atom in self.unevaluated(Kind.ARRAY, static=True):
            start = max(len(part.prefix_items) for part in self.views.closure(atom)[0])
            rules.append((start, atom.child["unevaluatedItems"]))
        return rules

    @cached_property
    def prefix(self) -> list[View]:
        length = max((len(atom.prefix_items) for atom in self.atoms), default=0)
        return [self.views.of(self.item_nodes(index)) for index in range(length)]

    def item_nodes(self, index: int) -> list[Node]:
        own = [atom.prefix_items[index] for atom in self.atoms if index < len(atom.prefix_items)]
        return own + [node for start, node in self._item_rules if start <= index]

    @cached_property
    def items(self) -> View:
        """What the items after the prefix must meet."""
        return self.views.of([node for _, node in self._item_rules])

    @cached_property
    def length_range(self) -> tuple[int, int | None]:
        shortest, longest = self.size_range("Items")
        ends = [index for index, view in enumerate([*self.prefix, self.items]) if not view.kinds]
        return shortest, min(ends + ([] if longest is None else [longest]), default=None)

    @cached_property
    def tuple_rows(self) -> list[tuple[Node, ...]]:
        """The items that each `tuple` keyword lists."""
        return [atom.tuple_items for atom in self.atoms if atom.tuple_items is not None]

    @cached_property
    def tuple_items(self) -> list[View]:
        if len(set(map(len, self.tuple_rows))) > 1:
            return [self.views.of([NOTHING])]
        return [self.views.of(column) for column in zip(*self.tuple_rows, strict=True)]

    # Objects

    @cached_property
    def required(self) -> dict[str, None]:
        return dict.fromkeys(name for names in self.limits("required") for name in names)

    @cached_property
    def impossible_property(self) -> str | None:
        """A property that is required although no value is allowed for it."""
        return next((key for key in self.required if self.properties[key].is_impossible), None)

    @cached_property
    def declares_properties(self) -> bool:
        return any(atom.properties for atom in self.atoms)

    @cached_property
    def patterns(self) -> list[tuple[str, Node]]:
        return [item for atom in self.atoms for item in atom.pattern_properties.items()]

    @cached_property
    def leftovers(self) -> list[Leftovers]:
        owners = [([a], a.child.get("additionalProperties")) for a in self.atoms] + [
            (list(self.views.closure(atom)[0]), atom.child["unevaluatedProperties"])
            for atom in self.unevaluated(Kind.OBJECT, static=True)
        ]
        return [
            Leftovers(
                frozenset(name for atom in atoms for name in atom.properties),
                tuple(pattern for atom in atoms for pattern in atom.pattern_properties),
                node,
            )
            for atoms, node in owners
            if node and not self.views.of([node]).is_anything
        ]

    @cached_property
    def is_closed(self) -> bool:
        """Whether only the declared properties may be present."""
        return any(
            not rule.patterns and not self.views.of([rule.node]).kinds for rule in self.leftovers
        )

    @cached_property
    def property_nodes(self) -> dict[str, list[Node]]:
        """For each declared or required property, its declarations and what else covers it."""
        nodes: dict[str, list[Node]] = {}
        for atom in self.atoms:
            for name, node in atom.properties.items():
                nodes.setdefault(name, []).append(node)
        for name in self.required:
            nodes.setdefault(name, [])
        return {name: self.covering_nodes(name) + declared for name, declared in nodes.items()}

    def covering_nodes(self, name: str) -> list[Node]:
        """What applies to a property besides its declarations: leftover rules and patterns."""
        return [
            rule.node
            for rule in self.leftovers
            if name not in rule.names
            and not any(ecma_pattern(pattern)(name) for pattern in rule.patterns)
        ] + [node for pattern, node in self.patterns if ecma_pattern(pattern)(name)]

    @cached_property
    def properties(self) -> dict[str, View]:
        return {name: self.views.of(nodes) for name, nodes in self.property_nodes.items()}

    @cached_property
    def other_properties(self) -> View:
        """What a property must meet if it is not declared and matches no pattern."""
        return self.views.of([rule.node for rule in self.leftovers])

    @cached_property
    def has_only_simple_keywords(self) -> bool:
        """Whether checking each property or item, and the length, is all there is to do."""
        simple = {"required", "additionalProperties", "minItems", "maxItems", "items"}
        return not (
            self.patterns
            or any(self.unevaluated(kind, static=False) for kind in UNEVALUATED)
            or any(
                atom.choice
                or atom.dependent_schemas
                or {*atom.limits, *atom.child} - simple - set(UNEVALUATED.values())
                for atom in self.atoms
            )
        )
