"""A schema's keywords in one form, whichever draft they were written in."""

from __future__ import annotations

import enum
import functools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import attrs

from codegen._references import Site
from codegen.runtime import Unchecked


class Kind(enum.Flag):
    """Sets of kinds of value. A number is an INTEGER (2 or 2.0) or a FRACTION."""

    NULL = 1
    BOOLEAN = 2
    INTEGER = 4
    FRACTION = 8
    STRING = 16
    ARRAY = 32
    OBJECT = 64
    BYTES = 128
    TENSOR = 256
    TUPLE = 512

    NUMBER = INTEGER | FRACTION
    JSON = NULL | BOOLEAN | NUMBER | STRING | ARRAY | OBJECT
    ALL = JSON | BYTES | TENSOR | TUPLE

    # Emitting is mostly such set arithmetic, and Flag's own operators are slow.
    def __and__(self, other: Kind) -> Kind:
        return _kind(self._value_ & other._value_)

    def __or__(self, other: Kind) -> Kind:
        return _kind(self._value_ | other._value_)


_kind = functools.cache(Kind)


NO_KIND = Kind(0)
KIND_GROUPS = (
    Kind.OBJECT,
    Kind.ARRAY,
    Kind.TUPLE,
    Kind.TENSOR,
    Kind.BYTES,
    Kind.STRING,
    Kind.NUMBER,
    Kind.BOOLEAN,
    Kind.NULL,
)
"""The kinds that a test of a value's type can tell apart."""

KIND_OF_KEYWORD = {
    keyword: kind
    for kind, keywords in {
        Kind.NUMBER: "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf",
        Kind.STRING: "minLength maxLength pattern format",
        Kind.ARRAY: "prefixItems items contains unevaluatedItems minItems maxItems uniqueItems",
        Kind.OBJECT: "properties patternProperties additionalProperties unevaluatedProperties "
        "propertyNames required dependentRequired dependentSchemas minProperties maxProperties",
    }.items()
    for keyword in keywords.split()
}
"""The one kind of value that a keyword says something about."""

_KIND_OF_TYPE = {bool: Kind.BOOLEAN, str: Kind.STRING, list: Kind.ARRAY, dict: Kind.OBJECT}


def kind_of(value: object) -> Kind:
    if type(value) in (int, float):
        return Kind.FRACTION if type(value) is float and not value.is_integer() else Kind.INTEGER
    return _KIND_OF_TYPE.get(type(value), Kind.NULL)


@functools.cache
def is_one_group(kinds: Kind) -> bool:
    return any(kinds in group for group in KIND_GROUPS)


def union(kinds: Iterable[Kind]) -> Kind:
    total = NO_KIND
    for kind in kinds:
        total |= kind
    return total


class Selector(NamedTuple):
    """OpenAPI's discriminator: a property, and the index of the branch for each of its values."""

    key: str
    branches: dict[str, int]


class Choice(NamedTuple):
    """An `anyOf`, or a `oneOf` if it is exclusive."""

    branches: tuple[Node, ...]
    exclusive: bool
    selector: Selector | None = None
    """With this, a value must meet the branch that it names, whatever the others say."""


@attrs.define(eq=False, repr=False)
class Node:
    """One schema object. A value must meet its own keywords and those of all its parts."""

    site: Site | None = None
    kinds: Kind = Kind.ALL
    limits: dict[str, Unchecked] = attrs.Factory(dict)
    """The keywords that hold no schema, such as `minimum`, `required` and `enum`."""
    child: dict[str, Node] = attrs.Factory(dict)
    """The keywords that hold one schema, such as `items` and `not`."""
    properties: dict[str, Node] = attrs.Factory(dict)
    pattern_properties: dict[str, Node] = attrs.Factory(dict)
    dependent_schemas: dict[str, Node] = attrs.Factory(dict)
    prefix_items: tuple[Node, ...] = ()
    tuple_items: tuple[Node, ...] | None = None
    parts: tuple[Node, ...] = ()
    """The target of `$ref`, the members of `allOf`, and a node for each choice."""
    choice: Choice | None = None

    @property
    def constrains(self) -> bool:
        """Whether it says anything of its own beyond `type`."""
        return self.tuple_items is not None or bool(
            self.limits
            or self.child
            or self.properties
            or self.pattern_properties
            or self.dependent_schemas
            or self.prefix_items
            or self.choice
        )

    def in_place(self) -> list[Node]:
        """The nodes that apply to the same value as this one."""
        conditional = [
            self.child[key] for key in ("not", "if", "then", "else") if key in self.child
        ]
        branches = self.choice.branches if self.choice else ()
        return [*self.parts, *branches, *conditional, *self.dependent_schemas.values()]

    def subschemas(self) -> list[Node]:
        return [
            *self.in_place(),
            *self.child.values(),
            *self.properties.values(),
            *self.pattern_properties.values(),
            *self.prefix_items,
            *(self.tuple_items or ()),
        ]

    def annotations(self, keyword: str) -> list[Unchecked]:
        """An annotation's values here and behind the references, nearest first."""
        found, node = [], self
        while node.site and not node.choice:
            if keyword in node.site.schema:
                found.append(node.site.schema[keyword])
            if not node.parts:
                break
            node = node.parts[0]
        return found


def descendants(nodes: Iterable[Node]) -> Iterator[Node]:
    """These nodes and all that they lead to, each once."""
    pending = list(dict.fromkeys(nodes))
    seen = set(pending)
    for node in pending:
        yield node
        fresh = [each for each in dict.fromkeys(node.subschemas()) if each not in seen]
        pending += fresh
        seen.update(fresh)


ANYTHING = Node()
NOTHING = Node(kinds=NO_KIND)
