"""Stage 4, model: the Python type that stands for each view."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import NamedTuple, TypeAlias

import attrs

from codegen._drafts import Dialect
from codegen._nodes import KIND_GROUPS, Choice, Kind, Node, union
from codegen._views import View
from codegen.runtime import identity

_MOST_MERGES = 2
"""Merging keywords into branches multiplies classes, so nested choices stop at this depth."""
_CONTAINERS = (Kind.OBJECT, Kind.ARRAY, Kind.TUPLE)


@attrs.frozen
class Leaf:
    """A scalar, or a container whose content the schema does not describe."""


@attrs.frozen
class Items:
    """A list, or a tuple where positions matter."""

    prefix: list[View]
    rest: View
    is_tuple: bool


@attrs.frozen
class Entries:
    """A dict: the view for the keys that match each pattern, and that for all other keys."""

    by_pattern: list[tuple[str, View]]
    rest: View
    keys: View | None = None
    """An enum of the keys, if there is one."""


class Field(NamedTuple):
    key: str
    view: View
    nodes: list[Node]
    required: bool
    conditional: bool = False
    """Declared only under a condition: a value that does not fit it is an extra property."""
    conditions: tuple[tuple[View, View], ...] = ()
    """Each `if` whose `then` declares it, with what the property is then known to meet."""


@attrs.frozen
class Struct:
    """A class. `extra` describes the properties that are not fields, if there may be any."""

    fields: list[Field]
    extra: Entries | None
    is_row: bool = False
    """The plain form is a list, with an item for each field."""


class Arm(NamedTuple):
    """The members of a union that a value of these kinds could belong to."""

    kinds: Kind
    members: list[View]
    tag: str | None = None
    by_tag: tuple[tuple[Hashable, list[View]], ...] = ()

    @property
    def is_ambiguous(self) -> bool:
        groups = [members for _, members in self.by_tag] or [self.members]
        return any(len(members) > 1 for members in groups)


@attrs.frozen
class Union:
    """A value is valid if it is valid for a member or, if exclusive, for exactly one."""

    members: list[View]
    exclusive: bool
    arms: list[Arm]
    is_choice: bool
    """False where one schema merely allows several kinds."""
    is_selected: bool = False
    """A tag picks the member, although the members themselves may allow any tag."""


Shape: TypeAlias = Leaf | Items | Entries | Struct | Union


def shape_of(view: View) -> Shape:
    if not isinstance(shape := view.memo.get(shape_of), Shape):
        shape = view.memo[shape_of] = _split_choice(view) or _split_kinds(view)
    return shape


def mark_tool_call(view: View, name: str) -> None:
    """Have the class of `{"name": name, "arguments": ...}` take the arguments as its fields."""
    view.memo[tool_of] = name


def tool_of(view: View) -> str | None:
    name = view.memo.get(tool_of)
    return name if isinstance(name, str) else None


def class_content(view: View) -> tuple[View, Struct]:
    """The object whose properties are the fields of this view's class."""
    content = view if tool_of(view) is None else view.properties["arguments"]
    shape = shape_of(content)
    assert isinstance(shape, Struct)
    return content, shape


def _split_choice(view: View) -> Union | None:
    if len(view.choices) != 1 or view.enum is not None or view.merges >= _MOST_MERGES:
        return None
    choice = view.choices[0]
    exclusive = bool(choice.choice and choice.choice.exclusive)
    if choice.choice and (selector := choice.choice.selector):
        branches = view.alternatives(choice)
        cases = {tag: branches[at] for tag, at in selector.branches.items() if branches[at].kinds}
        members = list(dict.fromkeys(cases.values()))
        by_tag = tuple((tag, [member]) for tag, member in cases.items())
        arm = Arm(Kind.OBJECT, members, selector.key, by_tag)
        return Union(members, True, [arm], is_choice=True, is_selected=True) if members else None
    members = [member for member in view.alternatives(choice) if member.kinds]
    if not exclusive:
        members = list(dict.fromkeys(members))
    members = _join_constants(members, exclusive, view)
    shape = Union(members, exclusive, _arms(members), is_choice=True)
    # Untagged branches beside `properties` are rules about one class, not classes of their own.
    if view.declares_properties and any(arm.is_ambiguous for arm in shape.arms):
        return None
    return shape if members else None


def _join_constants(members: list[View], exclusive: bool, parent: View) -> list[View]:
    """Documented enums are written as a choice of constants. Make them one enum again."""
    constants = [m for m in members if len(m.atoms) == 1 and _is_bare_enum(m.atoms[0])]
    values = [value for member in constants for value in member.enum or ()]
    if len(constants) < 2 or (exclusive and len(set(map(identity, values))) < len(values)):
        return members
    kinds = union(member.kinds for member in constants)
    joined = parent.views.combine([Node(limits={"enum": values})], kinds, 0, parent.site)
    replaced = set(constants)
    return [joined, *(member for member in members if member not in replaced)]


def _is_bare_enum(atom: Node) -> bool:
    return list(atom.limits) == ["enum"] and not attrs.evolve(atom, limits={}).constrains


def _split_kinds(view: View) -> Shape:
    containers = [kind for kind in _CONTAINERS if view.looks_inside(kind)]
    if Kind.OBJECT in view.kinds and Kind.OBJECT not in containers and _conditional_nodes(view):
        containers.insert(0, Kind.OBJECT)
    if not containers:
        return Leaf()
    if view.kinds is Kind.OBJECT:
        return _object(view)
    if view.kinds is Kind.ARRAY:
        if row := _row(view):
            return row
        positional = bool(view.prefix) and view.views.dialect is Dialect.JSON
        return Items(view.prefix, view.items, is_tuple=positional)
    if view.kinds is Kind.TUPLE:
        return Items(view.tuple_items, view.only(Kind(0)), is_tuple=True)
    parts = [*containers, view.kinds & ~union(containers)]
    members = [view.only(kinds) for kinds in parts if kinds]
    return Union(members, False, _arms(members), is_choice=False)


def _row(view: View) -> Struct | None:
    """A list of fixed length whose items all have titles is a class with those fields."""
    nodes = max((atom.prefix_items for atom in view.atoms), key=len)
    titles = [str(title) for node in nodes for title in node.annotations("title")[:1]]
    if not nodes or len(set(titles)) < len(nodes) or view.length_range != (len(nodes),) * 2:
        return None
    columns = zip(titles, view.prefix, nodes, strict=True)
    return Struct([Field(title, item, [node], True) for title, item, node in columns], None, True)


def _object(view: View) -> Struct | Entries:
    views = view.views
    by_pattern = [(pattern, views.of([node])) for pattern, node in view.patterns]
    entries = Entries(by_pattern, view.other_properties)
    conditional = {} if view.leftovers or view.patterns else _conditional_nodes(view)
    if not (view.declares_properties or view.is_closed or conditional):
        keys = views.of(view.children("propertyNames"), Kind.STRING)
        return attrs.evolve(entries, keys=keys) if keys.enum else entries
    fields = [
        Field(key, child, view.property_nodes[key], key in view.required)
        for key, child in view.properties.items()
        if (not child.is_impossible or key in view.required)
        and (view.property_nodes[key] or key not in conditional)
    ]
    taken = {field.key for field in fields}
    for key, nodes in conditional.items():
        if key not in taken and not view.property_nodes.get(key):
            choice = Node(nodes[0].site, choice=Choice(tuple(nodes), exclusive=False))
            child = views.of([choice] if len(nodes) > 1 else nodes)
            fields.append(Field(key, child, nodes, False, True, _conditions(view, key)))
    return Struct(fields, None if view.is_closed else entries)


def _conditions(view: View, key: str) -> tuple[tuple[View, View], ...]:
    views = view.views
    return tuple(
        (views.of([atom.child["if"]], Kind.OBJECT), views.of([inner.properties[key]]))
        for atom in view.atoms
        if "then" in atom.child
        for inner in views.closure(atom.child["then"])[0]
        if key in inner.properties
    )


def _conditional_nodes(view: View) -> dict[str, list[Node]]:
    """The properties that only `then`, `else`, a branch or a dependent schema declares."""
    declared: dict[str, list[Node]] = {}
    seen = set(view.atoms)
    pending = list(view.atoms)
    for atom in pending:
        branches = atom.choice.branches if atom.choice else ()
        outcomes = [atom.child[key] for key in ("then", "else") if key in atom.child]
        for node in (*branches, *outcomes, *atom.dependent_schemas.values()):
            for inner in view.views.closure(node)[0]:
                if inner not in seen:
                    seen.add(inner)
                    pending.append(inner)
                    for key, child in inner.properties.items():
                        child_view = view.views.of([child])
                        if child_view.kinds and not child_view.is_anything:
                            declared.setdefault(key, []).append(child)
    return declared


def _arms(members: list[View]) -> list[Arm]:
    arms: dict[tuple[View, ...], Kind] = {}
    for group in KIND_GROUPS:
        if candidates := tuple(member for member in members if member.kinds & group):
            arms[candidates] = arms.get(candidates, Kind(0)) | group
    result = []
    for candidates, kinds in arms.items():
        if Kind.OBJECT in kinds and len(candidates) > 1 and (tagged := _by_tag(list(candidates))):
            result.append(tagged)
            kinds &= ~Kind.OBJECT
        if kinds:
            result.append(Arm(kinds, list(candidates)))
    return result


def _by_tag(members: list[View]) -> Arm | None:
    """Find the required constant property that tells the most objects apart."""
    arms = []
    for tag in members[0].required:
        groups: dict[Hashable, list[View]] = {}
        for member in members:
            values = member.properties[tag].enum if tag in member.required else None
            if not values or any(isinstance(value, list | dict) for value in values):
                break
            for value in dict.fromkeys(values):
                groups.setdefault(value, []).append(member)
        else:
            if (largest := max(map(len, groups.values()))) < len(members):
                arms.append((largest, Arm(Kind.OBJECT, members, tag, tuple(groups.items()))))
    return min(arms, key=lambda pair: pair[0])[1] if arms else None


def parts_of(shape: Shape) -> Iterator[View]:
    """The views that a shape is made of."""
    match shape:
        case Items():
            yield from (*shape.prefix, shape.rest)
        case Entries():
            yield from (*(view for _, view in shape.by_pattern), shape.rest)
        case Struct():
            yield from (field.view for field in shape.fields)
            yield from parts_of(shape.extra) if shape.extra else ()
        case Union():
            yield from shape.members


def changes_form(view: View) -> bool:
    """Whether a typed value differs from the plain one by holding instances or tuples."""
    if changes_form not in view.memo:
        seen, pending = {view}, [view]
        for current in pending:
            shape = shape_of(current)
            is_array_tuple = (
                isinstance(shape, Items) and shape.is_tuple and Kind.ARRAY in current.kinds
            )
            if isinstance(shape, Struct) or is_array_tuple or current.memo.get(changes_form):
                view.memo[changes_form] = True
                return True
            if changes_form not in current.memo:
                fresh = [part for part in parts_of(shape) if part not in seen]
                seen.update(fresh)
                pending += fresh
        for current in pending:
            current.memo[changes_form] = False
    return bool(view.memo[changes_form])


def is_scalar(view: View) -> bool:
    """Whether one expression decides it."""
    return not view.has_logic and isinstance(shape_of(view), Leaf)


def scalar_members(view: View) -> list[View]:
    """The members of a short union of scalars of different kinds, such as an enum or null."""
    shape = shape_of(view)
    if not isinstance(shape, Union) or any(arm.is_ambiguous for arm in shape.arms):
        return []
    return shape.members if all(map(is_scalar, shape.members)) else []


def is_simple_list(view: View) -> bool:
    shape = shape_of(view)
    is_list = isinstance(shape, Items) and view.kinds is Kind.ARRAY and not shape.prefix
    return is_list and view.has_only_simple_keywords
