"""How each property of an object becomes an attribute: its name, type and default."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from codegen._drafts import Dialect
from codegen._emit.annotations import Annotation, Annotations, either, named
from codegen._emit.checker import checker_of
from codegen._emit.classes import annotated, attribute_names
from codegen._emit.objects import constants
from codegen._emit.text import literal
from codegen._naming import snake_case
from codegen._nodes import Kind
from codegen._shapes import Field, class_content
from codegen._views import View

# An attribute with one of these names would hide it from the rest of the class body.
_RESERVED = (
    "attrs bool bytes classmethod cls dict extra float from_plain int list mro object property "
    "runtime self str super to_plain tuple"
)


class Attribute(NamedTuple):
    field: Field
    name: str
    type: Annotation
    """The type of a value that is present."""
    absent: str | None = None
    """None or ABSENT, if the attribute may hold that in place of a value."""
    default: str | None = None
    """An expression for a fresh default."""
    is_mutable_default: bool = False

    @property
    def key(self) -> str:
        return self.field.key

    @property
    def is_property(self) -> bool:
        """A default that must not be written back is given by a property, and never stored."""
        return self.absent is not None and self.default is not None

    @property
    def is_constant(self) -> bool:
        """Whether it always holds its default."""
        return len(self.field.view.enum or ()) == 1 and not (self.absent or self.default is None)

    @property
    def slot(self) -> str:
        return f"_{self.name}" if self.is_property else self.name

    @property
    def stored_type(self) -> Annotation:
        if self.absent is None:
            return self.type
        return either([self.type, named("None" if self.absent == "None" else "Absent")])

    @property
    def when_absent(self) -> str | None:
        return self.absent or self.default


def constant_run(view: View, attributes: list[Attribute]) -> list[Attribute]:
    """The attributes of the view's table of constants, if that table can stand for them."""
    table = constants(view)
    start = next((at for at, each in enumerate(attributes) if each.key in table), 0)
    run = attributes[start : start + len(table)]
    fits = all(
        each.name == key and each.is_constant and each.default == literal(constant)
        for each, (key, constant) in zip(run, table.items(), strict=False)
    )
    return run if fits and len(run) == len(table) else []


class Fields:
    def __init__(self, annotations: Annotations, fresh: Callable[[View, object], str]) -> None:
        self._annotations = annotations
        self._fresh = fresh
        self._attributes: dict[View, list[Attribute]] = {}

    def of(self, view: View) -> list[Attribute]:
        if view not in self._attributes:
            _, shape = class_content(view)
            name_of = attribute_names({f.key: snake_case(f.key) for f in shape.fields}, _RESERVED)
            self._attributes[view] = [self._attribute(f, name_of[f.key]) for f in shape.fields]
        return self._attributes[view]

    def _attribute(self, field: Field, name: str) -> Attribute:
        view = field.view
        in_space = view.views.dialect is not Dialect.JSON
        defaults = annotated(field.nodes, "default")
        if field.conditional or (field.required and not in_space):
            defaults = []
        if field.required and len(view.enum or ()) == 1:
            defaults = view.enum or []
        # Real schemas have defaults that break their own rules; a typed value must not.
        defaults = [value for value in defaults[:1] if checker_of(view)(value) is None]
        absent = None
        if not (field.required or (in_space and defaults)):
            absent = "ABSENT" if Kind.NULL in view.kinds else "None"
        attribute = Attribute(field, name, self._annotations.of(view), absent)
        if not defaults:
            return attribute
        value = defaults[0]
        if isinstance(value, list | dict):
            default = self._fresh(view, value)
            return attribute._replace(default=default, is_mutable_default=True)
        if type(value) in (int, float):
            is_float = any(term.head == "float" for term in self._annotations.leaf(view).terms)
            if is_float and in_space and float(value) == value:
                value = float(value)
            elif not is_float or value == int(value):
                value = value if in_space and is_float else int(value)
        return attribute._replace(default=literal(value))
