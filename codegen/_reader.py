"""Reads sites into a graph of nodes, with every reference resolved."""

from __future__ import annotations

import graphlib
import json
from collections import deque
from collections.abc import Hashable
from typing import TypeAlias

import attrs

from codegen._drafts import Dialect
from codegen._locating import Unresolved
from codegen._nodes import ANYTHING, NOTHING, Choice, Kind, Node, Selector, kind_of, union
from codegen._openapi import Discriminators
from codegen._references import Index, Site
from codegen._tensors import tensor_mistake
from codegen.runtime import Unchecked, ecma_pattern, is_among

_Scope: TypeAlias = frozenset[tuple[str, Site]]
"""The outermost site of each dynamic anchor. A schema is read once for each scope that it is
met in, which turns `$dynamicRef` into an ordinary reference."""

_LIMITS = frozenset(
    {
        *("multipleOf", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
        *("minLength", "maxLength", "pattern", "minItems", "maxItems"),
        *("minContains", "maxContains", "minProperties", "maxProperties", "tensor", "bytes"),
    }
)
_CHILDREN = (
    *("not", "if", "then", "else", "additionalProperties", "propertyNames"),
    *("unevaluatedProperties", "items", "contains", "unevaluatedItems"),
)
_NULL = Node(kinds=Kind.NULL)


class Reader:
    def __init__(self, index: Index, *, joins_copies: bool) -> None:
        """With `joins_copies`, a schema that is written out many times gives one type."""
        self.index = index
        self._originals: dict[Hashable, Site] | None = {} if joins_copies else None
        self._copies: list[tuple[Site, _Scope]] = []
        self._nodes: dict[tuple[Site, _Scope], Node] = {}
        self._discriminators = Discriminators(index)
        self._selections: dict[Node, Node] = {}
        self._unread: deque[tuple[Node, Site, _Scope]] = deque()

    def read(self, start: Site | bool) -> Node:
        """Read a schema and all that it refers to. Mistakes go to the index's problems."""
        root = self._node(start, frozenset())
        fresh = []
        while self._unread:
            node, site, scope = self._unread.popleft()
            self._fill(node, site, scope)
            fresh.append(node)
            if self.index.problems and self._originals is not None:
                # A mistake is reported in each of its copies.
                self._originals = None
                for copy in self._copies:
                    self._node(*copy)
        self._break_endless_loops(fresh)
        return root

    def _node(self, site: Site | bool, scope: _Scope) -> Node:
        """A schema with a discriminator stands for the member that a value names."""
        own = self._own_node(site, scope)
        if not (own.site and (members := self._discriminators.members(own.site))):
            return own
        if own not in self._selections:
            site = own.site
            is_parent = site in members.values()
            whole = attrs.evolve(site, name=f"Any{site.name}") if is_parent else site
            selection = self._selections[own] = Node(whole)
            branches = list(dict.fromkeys(members.values()))
            indices = {tag: branches.index(member) for tag, member in members.items()}
            selector = Selector(site.schema["discriminator"]["propertyName"], indices)
            nodes = [self._member(each, selector.key, scope) for each in branches]
            choice = Node(whole, Kind.OBJECT, choice=Choice(tuple(nodes), True, selector))
            selection.parts = (own, choice)
            if self._is_nullable(site):
                selection.parts = _or_null(Node(whole, parts=selection.parts))
        return self._selections[own]

    def _member(self, site: Site, key: str, scope: _Scope) -> Node:
        """A parent that `key` has named is itself. Any other discriminator chooses further."""
        is_parent = site in self._discriminators.members(site).values()
        is_decided = is_parent and site.schema["discriminator"]["propertyName"] == key
        return (self._own_node if is_decided else self._node)(site, scope)

    def _is_nullable(self, site: Site) -> bool:
        return _modernise(site, self.index.keywords(site)).get("nullable") is True

    def _own_node(self, site: Site | bool, scope: _Scope) -> Node:
        if isinstance(site, bool):
            return ANYTHING if site else NOTHING
        if (original := self._original(site)) is not site:
            self._copies.append((site, scope))
            site = original
        if anchors := self.index.dynamic_anchors.get(site.base):
            scope = frozenset((anchors | dict(scope)).items())
        if (site, scope) not in self._nodes:
            node = self._nodes[site, scope] = Node(site)
            self._unread.append((node, site, scope))
        return self._nodes[site, scope]

    def _original(self, site: Site) -> Site:
        # In OpenAPI, a reference by which one schema extends another means more than its copies.
        may_extend = "discriminator" in site.draft.keywords and site.location[-2:-1] == ("allOf",)
        if self._originals is None or site.is_named or may_extend:
            return site
        text = json.dumps(site.schema)
        # Classes that merely look alike stay apart unless they also go by the same name.
        stem = site.stem if '"properties"' in text else ""
        key = (text, stem, site.document, site.base, site.draft.uri)
        original = self._originals.setdefault(key, site)
        if original.name != site.name and original.stem == site.stem:
            original.name = original.stem
        return original

    def _fill(self, node: Node, site: Site, scope: _Scope) -> None:
        def child(schema: object) -> Node:
            return self._node(self.index.sites.get(id(schema)) or schema is not False, scope)

        def children(keyword: str) -> dict[str, Node]:
            return {name: child(schema) for name, schema in keywords.get(keyword, {}).items()}

        keywords = _modernise(site, self.index.keywords(site))
        if self._discriminators.members(site):
            keywords.pop("oneOf" if "oneOf" in keywords else "anyOf", None)
        node.limits = {key: value for key, value in keywords.items() if key in _LIMITS}
        if keywords.get("format") in site.draft.formats:
            node.limits["format"] = keywords["format"]
        for keyword in ("required", "uniqueItems", "dependentRequired"):
            if keywords.get(keyword):
                node.limits[keyword] = keywords[keyword]
        node.child = {key: child(keywords[key]) for key in _CHILDREN if key in keywords}
        if "if" not in node.child:
            node.child.pop("then", None)
            node.child.pop("else", None)
        node.properties = children("properties")
        node.pattern_properties = children("patternProperties")
        node.dependent_schemas = children("dependentSchemas")
        node.prefix_items = tuple(map(child, keywords.get("prefixItems", ())))
        if "tuple" in keywords:
            node.tuple_items = tuple(map(child, keywords["tuple"]))
        node.parts = (
            *(
                self._follow(site, keyword, scope)
                for keyword in ("$ref", "$dynamicRef", "$recursiveRef")
                if keyword in keywords
            ),
            *map(child, keywords.get("allOf", ())),
            *(
                Node(site, choice=Choice(tuple(map(child, keywords[key])), key == "oneOf"))
                for key in ("anyOf", "oneOf")
                if key in keywords
            ),
        )
        _read_kinds(node, keywords)
        follows = site.schema.get("x-follows") if self.index.dialect is Dialect.SPACE else None
        if isinstance(follows, dict) and "tensor" in follows:  # its shape follows a parameter
            node.kinds &= Kind.TENSOR
        self._drop_bad_limits(node, site)
        if keywords.get("nullable") is True and node.parts:
            # The parts would refuse null, so it becomes an alternative to the whole.
            whole = Node(site, parts=_or_null(attrs.evolve(node)))
            for field in attrs.fields(Node):
                setattr(node, field.name, getattr(whole, field.name))

    def _follow(self, site: Site, keyword: str, scope: _Scope) -> Node:
        reference = site.schema[keyword]
        try:
            target = self.index.resolve(site, str(reference))
        except Unresolved as reason:
            cause = f"cannot resolve {reference!r}: {reason}"
            self.index.problems.append(problem := site.problem(cause, keyword))
            if str(reference).startswith("#"):
                self.index.dangling[site] = problem
            return ANYTHING
        if keyword != "$ref" and isinstance(target, Site):
            anchor = reference.partition("#")[2]
            if self.index.dynamic_anchors.get(target.base, {}).get(anchor) is target:
                target = dict(scope).get(anchor, target)
        self.index.referenced.add(target)
        if isinstance(target, Site) and self._discriminators.inherits(site, target):
            return self._own_node(target, scope)
        return self._node(target, scope)

    def _drop_bad_limits(self, node: Node, site: Site) -> None:
        """Report what a metaschema cannot see, and go on without it."""
        if "pattern" in node.limits and self._is_bad(node.limits["pattern"], site, "pattern"):
            del node.limits["pattern"]
        for pattern in list(node.pattern_properties):
            if self._is_bad(pattern, site, "patternProperties", pattern):
                del node.pattern_properties[pattern]
        if "tensor" in node.limits and (mistake := tensor_mistake(node.limits["tensor"])):
            self.index.problems.append(site.problem(mistake, "tensor"))
            del node.limits["tensor"]

    def _is_bad(self, pattern: str, site: Site, *steps: str) -> bool:
        try:
            ecma_pattern(pattern)
        except ValueError as error:
            cause = f"{pattern!r} is not an ECMA-262 regular expression: {error}"
            self.index.problems.append(site.problem(cause, *steps))
            return True
        return False

    def _drop_repetition(self, loop: list[Node]) -> bool:
        """An `allOf` that lists its own schema beside others asks nothing more by that."""
        owners = [n for n in loop if n.constrains or len(n.parts) != 1 or n.kinds is not Kind.ALL]
        if len(owners) != 1 or not (site := (owner := owners[0]).site):
            return False
        others = tuple(part for part in owner.parts if part not in loop)
        if not others or others == owner.parts:
            return False
        owner.parts = others
        self.index.warnings.append(site.problem("includes itself, which is ignored"))
        return True

    def _break_endless_loops(self, nodes: list[Node]) -> None:
        """A schema that applies itself to the same value can never be decided."""
        while True:
            graph = {node: after for node in nodes if (after := node.in_place())}
            pending = list(graph)
            for each in pending:  # choices and selections are nodes that were never queued
                fresh = [part for part in graph[each] if part not in graph and part.in_place()]
                graph |= {part: part.in_place() for part in fresh}
                pending += fresh
            try:
                graphlib.TopologicalSorter(graph).prepare()
                return
            except graphlib.CycleError as error:
                loop: list[Node] = error.args[1][1:]
            if self._drop_repetition(loop):
                continue
            node = loop[-1]
            assert node.site
            cause = "refers to itself without stepping into a property or an item"
            self.index.problems.append(node.site.problem(cause))
            node.parts, node.choice, node.child, node.dependent_schemas = (), None, {}, {}


def _or_null(node: Node) -> tuple[Node]:
    return (Node(node.site, choice=Choice((node, _NULL), exclusive=False)),)


def _modernise(site: Site, known: frozenset[str]) -> dict[str, Unchecked]:
    """The keywords that count, spelt as draft 2020-12 spells them."""
    if site.draft.legacy and "$ref" in site.schema:
        return {"$ref": site.schema["$ref"]}
    keywords = {key: value for key, value in site.schema.items() if key in known}
    if isinstance(keywords.get("items"), list):
        keywords["prefixItems"] = keywords.pop("items")
        if "additionalItems" in keywords:
            keywords["items"] = keywords["additionalItems"]
    for name, dependency in keywords.get("dependencies", {}).items():
        keyword = "dependentRequired" if isinstance(dependency, list) else "dependentSchemas"
        keywords.setdefault(keyword, {})[name] = dependency
    for flag, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(keywords.get(flag), bool) and keywords.pop(flag) and bound in keywords:
            keywords[flag] = keywords.pop(bound)
    return keywords


def _read_kinds(node: Node, keywords: dict[str, Unchecked]) -> None:
    if "type" in keywords:
        names = keywords["type"] if isinstance(keywords["type"], list) else [keywords["type"]]
        names = [*names, "null"] if keywords.get("nullable") is True else names
        node.kinds &= union(Kind[name.upper()] for name in names)
    for carrier in ("tensor", "bytes", "tuple"):
        if carrier in keywords:
            node.kinds &= Kind[carrier.upper()]
    values = keywords.get("enum")
    if "const" in keywords:
        constant = keywords["const"]
        values = [constant] if values is None or is_among(constant, values) else []
    if values is not None:
        node.limits["enum"] = values
        node.kinds &= union(map(kind_of, values))
