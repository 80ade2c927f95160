"""The compiler's reading of a schema, for code that samples, converts, encodes or compares.

- A `Resolved` is all that applies to one value. Its `forms` are what that value may be: one for
  each kind of value in each branch of its unions. References, anchors and `allOf` are gone.
- Every valid value fits a form. A value that fits a form's attributes is valid, unless the form
  has `other_keywords`; `accepts` has the last word.
- Both are worked out on demand and remembered, so a recursive schema is a cyclic graph: the same
  place is the same object each time that a walk reaches it.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import Literal, TypeAlias

from codegen._compilation import room_to_recurse
from codegen._emit.checker import checker_of
from codegen._nodes import KIND_OF_KEYWORD, NOTHING, Kind, Node, descendants, union
from codegen._tensors import Tensor, common_tensor
from codegen._views import UNEVALUATED, View, Views
from codegen.runtime import Check, Json, Unchecked

FormKind: TypeAlias = Literal[
    "enum", "null", "boolean", "integer", "number", "string", "array", "object", "bytes", "tensor",
    "tuple",
]  # fmt: skip

_Branch: TypeAlias = tuple[Node, ...]
"""Nodes that all apply, with one branch taken of each choice. The most specific comes last."""

_MOST_BRANCHES = 4096
_KINDS: tuple[FormKind, ...] = (
    *("null", "boolean", "number", "string", "array", "object"),
    *("bytes", "tensor", "tuple"),
)
_UNDESCRIBED = frozenset({"not", "if", "contains", "dependentRequired"})
_STRING = Node(kinds=Kind.STRING)


class Resolver:
    """Makes and remembers the resolved schemas of one compilation."""

    def __init__(self, views: Views) -> None:
        self.views = views
        self._resolved: dict[tuple[Node, ...], Resolved] = {}
        self._branches: dict[Node, list[_Branch]] = {}

    def of(self, nodes: Iterable[Node]) -> Resolved:
        key = tuple(dict.fromkeys(nodes))
        if key not in self._resolved:
            self._resolved[key] = Resolved(self, key)
        return self._resolved[key]

    def branches(self, nodes: Iterable[Node]) -> list[_Branch]:
        """Multiply out the unions. Past the limit it stops, and gives one branch too many."""
        product: list[_Branch] = [()]
        for options in map(self._branches_of, nodes):
            pairs = (tuple(dict.fromkeys(a + b)) for a in product for b in options)
            room = max(_MOST_BRANCHES + 1, len(product), len(options))
            product = list(islice(filter(self.kinds, pairs), room))
        return product

    def _branches_of(self, node: Node) -> list[_Branch]:
        if node not in self._branches:
            if node.choice:
                options = (each for b in node.choice.branches for each in self._branches_of(b))
                distinct: dict[object, _Branch] = {}
                for each in options:
                    distinct.setdefault((frozenset(_atoms(each)), self.kinds(each)), each)
                self._branches[node] = [(node, *each) for each in distinct.values()]
            else:
                self._branches[node] = [(*each, node) for each in self.branches(node.parts)]
        return self._branches[node]

    def kinds(self, branch: _Branch) -> Kind:
        kinds = self.views.universe
        for node in branch:
            kinds &= node.kinds
        return kinds


def _atoms(branch: _Branch) -> list[Node]:
    return [node for node in branch if node.constrains and not node.choice]


class _Described:
    """What a schema and its forms have in common."""

    _view: View
    _nearest_first: Sequence[Node]

    def _annotation(self, keyword: str) -> Unchecked:
        schemas = (node.site.schema for node in self._nearest_first if node.site)
        return next((schema[keyword] for schema in schemas if keyword in schema), None)

    @property
    def title(self) -> str | None:
        """The nearest title: one beside a reference comes before that of its target."""
        title: str | None = self._annotation("title")
        return title

    @property
    def description(self) -> str | None:
        """The nearest description, as for `title`."""
        description: str | None = self._annotation("description")
        return description

    @property
    def default(self) -> Json:
        """None also where there is none."""
        default: Json = self._annotation("default")
        return default

    @cached_property
    def write_only(self) -> bool | None:
        """The nearest `writeOnly`, as for `title`."""
        write_only: bool | None = self._annotation("writeOnly")
        return write_only

    @cached_property
    def examples(self) -> Sequence[Json]:
        """The nearest `examples`, as for `title`."""
        return tuple(self._annotation("examples") or ())

    @cached_property
    def _check(self) -> Check:
        with room_to_recurse("schema"):
            return checker_of(self._view)

    def accepts(self, value: object) -> bool:
        """Whether the compiled check passes `value`."""
        try:
            return self._check(value) is None
        except RecursionError:
            return False


class Resolved(_Described):
    """Everything that a schema asks of the value in one place."""

    def __init__(self, resolver: Resolver, nodes: tuple[Node, ...]) -> None:
        self._resolver = resolver
        self._nodes = nodes

    @cached_property
    def _view(self) -> View:  # type: ignore[override]
        with room_to_recurse("schema"):
            return self._resolver.views.of(self._nodes)

    @cached_property
    def _nearest_first(self) -> Sequence[Node]:  # type: ignore[override]
        found = list(reversed(self._nodes))
        for node in found:
            found += [part for part in reversed(node.parts) if part not in found]
        return found

    @cached_property
    def _branches(self) -> list[_Branch]:
        with room_to_recurse("schema"):
            return self._resolver.branches(self._nodes)

    @property
    def is_anything(self) -> bool:
        """Whether it asks nothing, as `true` and `{}` do."""
        return self._view.is_anything

    @property
    def is_complete(self) -> bool:
        """False if its unions combine in over 4,096 ways. Some forms may then be missing."""
        return len(self._branches) <= _MOST_BRANCHES

    @cached_property
    def forms(self) -> Sequence[Form]:
        """What the value may be, in the order written. There are none if nothing is valid."""
        return tuple(form for branch in self._branches for form in self._forms(branch, False))

    @cached_property
    def intended_forms(self) -> Sequence[Form]:
        """The forms as a person reads them, who takes `{minimum: 0}` to mean a number.

        Where no type is stated, only the kinds that a keyword speaks of are kept, or else null.
        """
        return tuple(form for branch in self._branches for form in self._forms(branch, True))

    def _forms(self, branch: _Branch, only_intended: bool) -> list[Form]:
        views = self._resolver.views
        view = views.combine(_atoms(branch), self._resolver.kinds(branch), 0, None)
        if view.enum is not None:
            return [Form(self, branch, view, "enum")] if view.enum else []
        if only_intended and view.kinds == views.universe:
            spoken = [KIND_OF_KEYWORD.get(word) for atom in view.atoms for word in atom.limits]
            spoken += [kind for kind in UNEVALUATED if view.looks_inside(kind)]
            view = view.only(union(filter(None, spoken)) or Kind.NULL)
        forms = []
        for kind in _in_written_order(branch):
            if (part := view.only(Kind[kind.upper()])).kinds:
                name: FormKind = "integer" if part.kinds is Kind.INTEGER else kind
                forms.append(Form(self, branch, part, name))
        return [form for form in forms if not form._is_empty]

    def asks_for(self, *kinds: Literal["tensor", "bytes", "tuple"]) -> bool:
        """Whether one of these keywords stands here, or anywhere inside."""
        wanted = [Kind[kind.upper()] for kind in kinds]
        return any(node.kinds in wanted for node in descendants(self._nodes))


def _in_written_order(branch: _Branch) -> Iterable[FormKind]:
    """Encodings number the alternatives, so `type: [integer, "null"]` must keep its order."""
    types = (node.site.schema.get("type") for node in reversed(branch) if node.site)
    written = next((each for each in types if isinstance(each, list)), [])
    order = [name.replace("integer", "number") for name in written]
    return sorted(_KINDS, key=lambda kind: order.index(kind) if kind in order else len(order))


class Form(_Described):
    """One kind of value, with its limits. Read only the attributes that concern its `kind`.

    A `number` may be whole; an `enum` has `values` of any kinds. The title and the description are
    those of the union's branch, or else of the schema around it.
    """

    def __init__(self, whole: Resolved, branch: _Branch, view: View, kind: FormKind) -> None:
        self.kind = kind
        self._of = whole._resolver.of
        self._view = view
        self._is_exclusive = any(node.choice and node.choice.exclusive for node in branch)
        shared = whole._nearest_first
        self._nearest_first = [*(n for n in reversed(branch) if n not in shared), *shared]

    @cached_property
    def values(self) -> Sequence[Json] | None:
        """Every value, if they can be listed: those of an enum, a constant, a boolean or null."""
        listed: dict[str, Unchecked] = {"null": [None], "boolean": [False, True]}
        values = listed.get(self.kind, self._view.enum)
        return values and tuple(filter(self.accepts, values))

    @cached_property
    def other_keywords(self) -> frozenset[str]:
        """The keywords that apply, but that no attribute describes: `not`, `if`, `contains`...

        With `oneOf`, a value must fit no other branch too. With an `unevaluated...` keyword,
        `items` or `others` covers only what no condition and no other branch has evaluated.
        """
        view = self._view
        words = {word for a in view.atoms for word in (*a.limits, *a.child)} & _UNDESCRIBED
        words |= {"dependentSchemas" for atom in view.atoms if atom.dependent_schemas}
        words |= {UNEVALUATED[kind] for kind in UNEVALUATED if self._unevaluated(kind)}
        words = {word for word in words if KIND_OF_KEYWORD.get(word, Kind.ALL) & view.kinds}
        return frozenset(words | {"oneOf"} if self._is_exclusive else words)

    def _unevaluated(self, kind: Kind) -> list[Node]:
        atoms = self._view.unevaluated(kind, static=False)
        return [atom.child[UNEVALUATED[kind]] for atom in atoms]

    @property
    def _is_empty(self) -> bool:
        if self.kind == "tensor":
            return bool(self._view.limits("tensor")) and self.tensor is None
        if self.kind == "object" and self._view.impossible_property is not None:
            return True
        low, high = self.bounds if self.kind in ("integer", "number") else self.length
        return low is not None and high is not None and low > high

    # Numbers, strings and tensors

    @cached_property
    def bounds(self) -> tuple[float | None, float | None]:
        """The least and the greatest number, both inclusive, where there is one."""

        def closed(edge: float, is_exclusive: bool) -> float:  # of a lower bound
            if self.kind == "integer":
                return math.floor(edge) + 1 if is_exclusive else math.ceil(edge)
            if abs(edge) > 2**53 and isinstance(edge, int):  # which a float may not hold
                return edge + is_exclusive
            return math.nextafter(edge, math.inf) if is_exclusive else float(edge)

        low, high = self._view.number_range
        return low and closed(*low), high and 0 - closed(-high.value, high.is_exclusive)

    @property
    def multiple_of(self) -> Sequence[float]:
        """The numbers that a value must be a multiple of, each one."""
        return self._view.limits("multipleOf")

    @property
    def patterns(self) -> Sequence[str]:
        """The ECMA-262 expressions that a string must all match."""
        return self._view.limits("pattern")

    @property
    def formats(self) -> Sequence[str]:
        """The formats that a string must all have. Those that only annotate are left out."""
        return self._view.limits("format")

    @cached_property
    def tensor(self) -> Tensor | None:
        """None where any tensor will do."""
        return common_tensor(self._view.limits("tensor"))

    @cached_property
    def length(self) -> tuple[int, int | None]:
        """The fewest and the most characters, bytes, items or properties, both inclusive."""
        view = self._view
        lows: list[int] = []
        highs: list[int] = []
        if self.kind == "bytes":
            lows = [int(rule.get("minLength", 0)) for rule in view.limits("bytes")]
            highs = [int(rule["maxLength"]) for rule in view.limits("bytes") if "maxLength" in rule]
        elif self.kind == "tuple":
            lows = highs = list(map(len, view.tuple_rows))
        elif self.kind == "array":
            low, high = view.length_range
            lows, highs = [low], [] if high is None else [high]
            highs += [len(self.prefix)] * (NOTHING in self._unevaluated(Kind.ARRAY))
        elif self.kind in ("string", "object"):
            return view.size_range("Length" if self.kind == "string" else "Properties")
        return max(lows, default=0), min(highs, default=None)

    # Arrays and tuples

    @cached_property
    def prefix(self) -> Sequence[Resolved]:
        """The items that have schemas of their own: a tuple's, or `prefixItems`."""
        if self.kind == "tuple":
            return tuple(map(self._of, zip(*self._view.tuple_rows, strict=False)))
        return tuple(self._of(self._view.item_nodes(at)) for at in range(len(self._view.prefix)))

    @cached_property
    def items(self) -> Resolved:
        """Each item after the prefix."""
        if self.kind == "tuple":
            return self._of([NOTHING] if self._view.tuple_rows else [])
        return self._of(self._view.item_nodes(len(self.prefix)) or self._unevaluated(Kind.ARRAY))

    def item(self, index: int) -> Resolved:
        """The item at `index` of an array or a tuple."""
        return self.prefix[index] if index < len(self.prefix) else self.items

    @property
    def has_unique_items(self) -> bool:
        """Whether no two items may be equal."""
        return bool(self._view.limits("uniqueItems"))

    # Objects

    @cached_property
    def properties(self) -> Mapping[str, Resolved]:
        """Those that are declared or required. One without forms must be absent."""
        return {key: self._of(nodes) for key, nodes in self._view.property_nodes.items()}

    @cached_property
    def required(self) -> Sequence[str]:
        """The keys that an object must have."""
        return tuple(self._view.required)

    @cached_property
    def pattern_properties(self) -> Sequence[tuple[str, Resolved]]:
        """Each pattern, with what it asks of the properties whose keys match it."""
        return tuple((pattern, self._of([node])) for pattern, node in self._view.patterns)

    @cached_property
    def others(self) -> Resolved:
        """Each property that is not declared and matches no pattern. It has no forms if closed."""
        stated = [rule.node for rule in self._view.leftovers]
        return self._of(stated or self._unevaluated(Kind.OBJECT))

    def at(self, key: str) -> Resolved:
        """The property of this name, whether or not it is declared."""
        if key in self.properties:
            return self.properties[key]
        nodes = self._view.covering_nodes(key)
        return self._of(nodes or self._unevaluated(Kind.OBJECT))

    @cached_property
    def keys(self) -> Resolved:
        """The strings that may be keys: `propertyNames`."""
        return self._of([_STRING, *self._view.children("propertyNames")])
