"""The body of a model: a class that is built from a checked plain value, and gives it back."""

from __future__ import annotations

from codegen._drafts import Dialect
from codegen._emit.annotations import Annotations
from codegen._emit.builders import Builders, is_json_model
from codegen._emit.checks import Checks
from codegen._emit.classes import Body, Declaration, annotated
from codegen._emit.fields import Attribute, constant_run
from codegen._emit.objects import parts
from codegen._emit.text import Lines, block, docstring
from codegen._nodes import Kind
from codegen._shapes import Struct, class_content, is_simple_list, shape_of, tool_of
from codegen._views import View


class ModelBodies:
    def __init__(self, checks: Checks, builders: Builders, annotations: Annotations) -> None:
        self._checks = checks
        self._builders = builders
        self._annotations = annotations
        self.copy = "runtime.to_json" if checks.scope.dialect is Dialect.JSON else "runtime.plain"

    def body(self, view: View) -> Body:
        _, shape = class_content(view)
        attributes = self._builders.fields.of(view)
        self._builders.draft(view)
        methods = [self._property(attribute) for attribute in attributes if attribute.is_property]
        if is_json_model(view):
            return Body("runtime.JsonModel", self._declarations(shape, attributes), methods)
        methods += self._to_plain(view, shape, attributes)
        return Body("runtime.Model", self._declarations(shape, attributes), methods)

    def _declarations(self, shape: Struct, attributes: list[Attribute]) -> list[Declaration]:
        declarations = []
        for each in attributes:
            default = each.when_absent
            if each.is_mutable_default and not each.absent:
                default = f"attrs.Factory(lambda: {default})"
            if each.is_property:  # Only mypy knows that attrs drops the underscore.
                default = f"attrs.field(default={default}, alias={each.name!r})"
            text = [] if each.is_property else _field_description(each)
            declarations.append(Declaration(each.slot, str(each.stored_type), default, text))
        if shape.extra:
            annotation = str(self._annotations.entries(shape.extra))
            text = docstring("The properties that have no attribute of their own.")
            default = "attrs.field(factory=dict, kw_only=True, hash=False)"
            declarations.append(Declaration("extra", annotation, default, text))
        return declarations

    def _property(self, attribute: Attribute) -> Lines:
        slot = f"self.{attribute.slot}"
        result = f"return {attribute.default} if {slot} is {attribute.absent} else {slot}"
        header = f"def {attribute.name}(self) -> {attribute.type}"
        return ["@property", *block(header, [*_field_description(attribute), result])]

    def _to_plain(self, view: View, shape: Struct, attributes: list[Attribute]) -> list[Lines]:
        """`to_plain`, and for the constructor `__outline__`, which leaves instances as they are."""
        wide = self._annotations.wide
        if shape.is_row:
            items = ", ".join(map(self._plain, attributes))
            return [block(f"def to_plain(self) -> list[{wide}]", [f"return [{items}]"])]
        header = f"def to_plain(self) -> dict[str, {wide}]"
        if (tool := tool_of(view)) is not None:
            *lines, result = self._outline(class_content(view)[0], shape, attributes, [])
            call = f"return {{'name': {tool!r}, 'arguments': {result.removeprefix('return ')}}}"
            return [block(header, [*lines, call])]
        instances = parts(view)
        outline = self._outline(view, shape, attributes, instances)
        if not instances:
            return [block(header, outline)]
        outlined = block("def __outline__(self) -> dict[str, Unchecked]", outline)
        lines = ["plain = self.__outline__()"]
        for attribute in attributes:
            if attribute.key in instances:
                lines += _store(attribute, self._plain(attribute))
        return [block(header, [*lines, "return plain"]), outlined]

    def _outline(
        self, view: View, shape: Struct, attributes: list[Attribute], instances: list[str]
    ) -> Lines:
        constants = constant_run(view, attributes)
        always: list[str] = []
        lines: Lines = []
        for each in attributes:
            value = f"self.{each.slot}" if each.key in instances else self._plain(each)
            if each.absent:
                lines += _store(each, value)
            elif each not in constants:
                always.append(f"{each.key!r}: {value}")
            elif each is constants[0]:
                table = self._checks.objects.constant_table(view)
                always.append(f"**runtime.values_of(self, {table})")
        mapping = "{" + ", ".join(always) + "}"
        if constants and len(always) == 1:
            mapping = always[0].removeprefix("**")
        if not (lines or shape.extra):
            return [f"return {mapping}"]
        result = (
            f"{self.copy}(self.extra) | plain if self.extra else plain" if shape.extra else "plain"
        )
        return [f"plain: dict[str, Unchecked] = {mapping}", *lines, f"return {result}"]

    def _plain(self, attribute: Attribute) -> str:
        slot, view = f"self.{attribute.slot}", attribute.field.view
        if isinstance(shape_of(view), Struct):
            return f"{slot}.to_plain()"
        if is_simple_list(view) and isinstance(shape_of(view.items), Struct):
            return f"[item.to_plain() for item in {slot}]"
        is_container = view.kinds & (Kind.ARRAY | Kind.OBJECT | Kind.TUPLE)
        return f"{self.copy}({slot})" if is_container else slot


def _store(attribute: Attribute, value: str) -> Lines:
    store = [f"plain[{attribute.key!r}] = {value}"]
    present = f"if self.{attribute.slot} is not {attribute.absent}"
    return block(present, store) if attribute.absent else store


def _field_description(attribute: Attribute) -> Lines:
    """A class describes itself, so its description is not repeated on the field."""
    is_class = isinstance(shape_of(attribute.field.view), Struct)
    own = attribute.field.view.site.schema.get("description") if attribute.field.view.site else None
    text = next(iter(annotated(attribute.field.nodes, "description")), None)
    return [] if is_class and text == own else docstring(text)
