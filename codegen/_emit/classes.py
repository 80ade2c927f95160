"""The attrs class for an object."""

from __future__ import annotations

from codegen._drafts import Dialect
from codegen._emit.annotations import Annotations, either
from codegen._emit.checks import Checks
from codegen._emit.fields import Attribute
from codegen._emit.scope import stem, variables
from codegen._emit.structures import Structures
from codegen._emit.text import (
    ALWAYS,
    Lines,
    Test,
    all_of,
    any_of,
    block,
    docstring,
    mismatch,
    reachable,
    unless,
    when,
)
from codegen._nodes import Kind, is_one_group
from codegen._shapes import (
    Entries,
    Items,
    Struct,
    Union,
    changes_form,
    is_simple_list,
    parts_of,
    shape_of,
)
from codegen._views import View

_DEEPEST_TYPE_TEST = 4
_MOST_TYPE_TESTS = 64


def description(view: View) -> Lines:
    return docstring(view.site.schema.get("description")) if view.site else []


def guarded_structure(structure: str, check: str) -> Lines:
    """Structure `value`, or raise the error that its check finds."""
    return block("try", [f"return {structure}(value)"]) + block(
        "except (Rejected, RecursionError)", [f"raise runtime.explain({check}, value) from None"]
    )


class Classes:
    def __init__(self, checks: Checks, structures: Structures, annotations: Annotations) -> None:
        self._checks = checks
        self._structures = structures
        self._annotations = annotations
        self.copy = "runtime.to_json" if checks.scope.dialect is Dialect.JSON else "runtime.plain"

    def define(self, view: View) -> Lines:
        shape = shape_of(view)
        assert isinstance(shape, Struct)
        name = self._annotations.names[view]
        attributes = self._structures.fields.of(view)
        structure = guarded_structure(self._structures.function(view), self._checks.function(view))
        sections = [
            description(view),
            self._declarations(shape, attributes),
            block("def __attrs_post_init__(self) -> None", self._post_init(view, shape)),
            *(self._property(attribute) for attribute in attributes if attribute.is_property),
            ["@classmethod", *block(f"def from_plain(cls, value: object) -> {name}", structure)],
            self._to_plain(shape, attributes),
        ]
        body = [line for section in sections if section for line in ("", *section)][1:]
        return ["@attrs.frozen", *block(f"class {name}(runtime.Model)", body)]

    def _declarations(self, shape: Struct, attributes: list[Attribute]) -> Lines:
        lines: Lines = []
        for attribute in sorted(attributes, key=lambda attribute: bool(attribute.when_absent)):
            default = attribute.when_absent
            if attribute.is_mutable_default and not attribute.absent:
                default = f"attrs.Factory(lambda: {default})"
            lines.append(
                f"{attribute.slot}: {attribute.stored_type}" + (f" = {default}" if default else "")
            )
            if not attribute.is_property:
                lines += _field_description(attribute)
        if shape.extra:
            annotation = self._annotations.entries(shape.extra)
            lines.append(f"extra: {annotation} = attrs.field(factory=dict, kw_only=True)")
            lines.append('"""The properties that have no attribute of their own."""')
        return lines

    def _property(self, attribute: Attribute) -> Lines:
        slot = f"self.{attribute.slot}"
        result = f"return {attribute.default} if {slot} is {attribute.absent} else {slot}"
        header = f"def {attribute.name}(self) -> {attribute.type}"
        return ["@property", *block(header, [*_field_description(attribute), result])]

    def _to_plain(self, shape: Struct, attributes: list[Attribute]) -> Lines:
        always: list[str] = []
        lines: Lines = []
        for attribute in attributes:
            slot, view = f"self.{attribute.slot}", attribute.field.view
            value = slot
            if isinstance(shape_of(view), Struct):
                value = f"{slot}.to_plain()"
            elif is_simple_list(view) and isinstance(shape_of(view.items), Struct):
                value = f"[item.to_plain() for item in {slot}]"
            elif view.kinds & (Kind.ARRAY | Kind.OBJECT | Kind.TUPLE):
                value = f"{self.copy}({slot})"
            if attribute.absent:
                lines += block(
                    f"if {slot} is not {attribute.absent}", [f"plain[{attribute.key!r}] = {value}"]
                )
            else:
                always.append(value if shape.is_row else f"{attribute.key!r}: {value}")
        if shape.is_row:
            header = f"def to_plain(self) -> list[{self._annotations.wide}]"
            return block(header, [f"return [{', '.join(always)}]"])
        if shape.extra:
            lines += block("if self.extra", [f"plain = {self.copy}(self.extra) | plain"])
        mapping = "{" + ", ".join(always) + "}"
        header = f"def to_plain(self) -> dict[str, {self._annotations.wide}]"
        if not lines:
            return block(header, [f"return {mapping}"])
        return block(header, [f"plain: dict[str, Unchecked] = {mapping}", *lines, "return plain"])

    # What calling the class checks. An instance inside it was checked when it was made.

    def _post_init(self, view: View, shape: Struct) -> Lines:
        verdict = self._verification(view, shape)
        if self._checks.scope.dialect is Dialect.JSON:
            return [f"runtime.require({verdict})"]
        return block(f"if mismatch := {verdict}", ["runtime.unbox_or_refuse(self, mismatch)"])

    def _verification(self, view: View, shape: Struct) -> str:
        if not (shape.is_row or any(map(changes_form, parts_of(shape)))):
            return f"{self._checks.function(view)}(self.to_plain())"
        name = self._annotations.names[view]

        def write(function: str) -> Lines:
            header = f"def {function}(self: {name}) -> Mismatch | None"
            return block(header, reachable(self._verify(view, shape)))

        function = self._checks.scope.function(
            ("verify", view), lambda: f"verify_{stem(view)}", write
        )
        return f"{function}(self)"

    def _verify(self, view: View, shape: Struct) -> Lines:
        is_enough = view.has_only_simple_keywords
        names = variables()
        lines: Lines = []
        for attribute in self._structures.fields.of(view):
            child, path = attribute.field.view, (repr(attribute.key),)
            variable = names.claim(attribute.name.rstrip("_"))
            body: Lines = []
            if changes_form(child):
                test, is_exact = self._is_typed(child, variable, 0)
                body = unless(test, mismatch(str(attribute.type), variable, path))
                if is_enough and not is_exact:
                    body.append(f"{variable} = {self.copy}({variable})")
                    body += self._checks.statements(child, variable, path, names)
            elif is_enough:
                body = self._checks.statements(child, variable, path, names)
            if body:
                present = (
                    Test.comparing(variable, "is", attribute.absent).negated()
                    if attribute.absent
                    else ALWAYS
                )
                lines += [f"{variable}: Unchecked = self.{attribute.slot}", *when(present, body)]
        whole = [f"return {self._checks.function(view)}(self.to_plain())"]
        if not is_enough:
            return lines + whole
        return [*lines, *(block("if self.extra", whole) if shape.extra else []), "return None"]

    def _is_typed(self, view: View, value: str, depth: int) -> tuple[Test, bool]:
        """Test that a value has the view's type, and say whether that proves it valid."""
        shape = shape_of(view)
        if not changes_form(view):
            is_inline = is_one_group(view.kinds) or not view.atoms
            return (self._checks.test if is_inline else self._checks.passes)(view, value), True
        if isinstance(shape, Struct):
            return Test.instance(value, str(self._annotations.of(view))), True
        if depth >= _DEEPEST_TYPE_TEST:
            return ALWAYS, False
        if isinstance(shape, Union):
            classes = [m for m in shape.members if isinstance(shape_of(m), Struct)]
            others = [m for m in shape.members if not isinstance(shape_of(m), Struct)]
            if len(others) > _MOST_TYPE_TESTS >> (2 * depth):
                return ALWAYS, False
            results = [self._is_typed(member, value, depth + 1) for member in others]
            if classes:
                names = either(map(self._annotations.of, classes)).terms
                results.insert(0, (Test.instance(value, *(term.head for term in names)), True))
            overlaps = shape.exclusive and any(arm.is_ambiguous for arm in shape.arms)
            return any_of(test for test, _ in results), all(
                exact for _, exact in results
            ) and not overlaps
        item = f"item_{depth}" if depth else "item"
        if is_simple_list(view):
            test, is_exact = self._is_typed(view.items, item, depth + 1)
            every = ALWAYS if test == ALWAYS else Test.of(f"all({test.yes} for {item} in {value})")
            return all_of([self._checks.conditions.holds(view, value), every]), is_exact
        if isinstance(shape, Entries) and not shape.by_pattern:
            test, _ = self._is_typed(shape.rest, item, depth + 1)
            every = (
                ALWAYS
                if test == ALWAYS
                else Test.of(f"all({test.yes} for {item} in {value}.values())")
            )
            return all_of([Test.instance(value, "dict"), every]), False
        container = (
            "dict" if not isinstance(shape, Items) else "tuple" if shape.is_tuple else "list"
        )
        return Test.instance(value, container), False


def _field_description(attribute: Attribute) -> Lines:
    """A class describes itself, so its description is not repeated on the field."""
    is_class = isinstance(shape_of(attribute.field.view), Struct)
    own = attribute.field.view.site.schema.get("description") if attribute.field.view.site else None
    for node in reversed(attribute.field.nodes):
        for text in node.annotations("description"):
            return [] if is_class and text == own else docstring(text)
    return []
