"""How a value inside a record is typed, converted, checked and taken by cattrs."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from codegen._emit import wording
from codegen._emit.conditions import size_test
from codegen._emit.module import Module
from codegen._emit.text import ALWAYS, Test, all_of, any_of
from codegen._naming import pascal_case
from codegen._nodes import Kind, Node
from codegen._problems import SchemaError
from codegen._views import View
from codegen._wiring import Wiring

_DOTTED_NAME = re.compile(r"\b(?:[A-Za-z_]\w*\.)+[A-Za-z_]\w*")


class FieldType(NamedTuple):
    type: str
    accepts: str
    """The type of the constructor's argument."""
    json: str
    """The type that cattrs takes the value as."""
    test: Callable[[str], Test]
    expected: str
    convert: Callable[[str], str] = str
    """Gives an expression for the converted value."""


class FieldTypes:
    def __init__(
        self, module: Module, name: str, wiring: Wiring, homes: Mapping[View, str]
    ) -> None:
        """`name` is the module's dotted name, and `homes` has that of every named type."""
        self._module = module
        self._name = name
        self.wiring = wiring
        self._homes = homes
        self._hidden = {key for view in homes for key in view.properties}

    def imported(self, text: str) -> str:
        """Shorten the dotted names in `text`, and import them."""

        def shorten(match: re.Match[str]) -> str:
            module, _, name = match.group().rpartition(".")
            if module == self._name:
                return name
            alias = f"_{name}" if name in self._hidden else name
            if self._module.imports.get(alias, match.group()) != match.group():
                alias = f"_{module.rpartition('.')[2].strip('_')}_{name}"
            self._module.imports[alias] = match.group()
            return alias

        return _DOTTED_NAME.sub(shorten, text)

    def of(self, view: View, nodes: list[Node], field: str) -> FieldType:
        options = self.wiring.of(*nodes)
        if "type" in options:
            name = self.imported(options["type"])
            json = "" if "to_json" in options else self.described(view, field).json
            field_type = _instance(name)._replace(json=json)
            if "converter" in options:
                field_type = field_type._replace(test=lambda _: ALWAYS)
        else:
            field_type = self.described(view, field)
        if "converter" in options:
            converter = self.imported(options["converter"])
            field_type = field_type._replace(convert=lambda value: f"{converter}({value})")
        if "to_json" in options:
            functions = self.imported(f"{options['to_json']}, {options['from_json']}")
            annotated = self.imported("typing.Annotated")
            alias = f"{annotated}[{field_type.type}, Codec({functions})]"
            hint = f"Json{pascal_case(field_type.type.partition('[')[0])}"
            field_type = field_type._replace(
                json=self._module.scope.table(hint, "TypeAlias", alias)
            )
        if "accepts" in options:
            field_type = field_type._replace(accepts=self.imported(options["accepts"]))
        return field_type

    def described(self, view: View, field: str) -> FieldType:
        """The field type that the schema alone gives."""
        if view not in self._homes:
            return self.spelt(view, field)
        name = self.imported(self._homes[view])
        if view.declares_properties:
            return _instance(name)
        return self.spelt(view, field)._replace(type=name, accepts=name)

    def spelt(self, view: View, field: str) -> FieldType:
        """The field type of a view, without the name that it may have."""
        if view.is_anything:
            return FieldType("Json", "Json", "object", lambda _: ALWAYS, "anything")
        if len(view.atoms) == 1 and (choice := view.atoms[0].choice):
            return either([self.of(view.views.of([n]), [n], field) for n in choice.branches])
        for container in (Kind.ARRAY, Kind.OBJECT):
            if view.kinds == container | Kind.NULL:
                return either([self.described(view.only(container), field), NULL])
        if view.kinds is Kind.ARRAY:
            return self._tuple(view, field)
        if view.kinds is Kind.OBJECT:
            return self._mapping(view, field)
        name = str(self._module.annotations.leaf(view))
        json = self.imported(self._homes[view]) if view in self._homes else name
        field_type = FieldType(
            name,
            name,
            json,
            lambda value: self._module.checks.test(view, value),
            wording.describe(view),
        )
        if Kind.FRACTION not in view.kinds:
            return field_type
        return field_type._replace(
            accepts=name.replace("float", "SupportsFloat"), convert="runtime.to_real({})".format
        )

    def _tuple(self, view: View, field: str) -> FieldType:
        item = self.of(view.items, view.children("items"), field)
        is_distinct = bool(view.limits("uniqueItems"))

        def convert(value: str) -> str:
            items, each = f"runtime.to_tuple({field!r}, {value})", item.convert("item")
            return items if each == "item" else f"tuple({each} for item in {items})"

        def test(value: str) -> Test:
            distinct = Test.of(f"runtime.all_unique({value})") if is_distinct else ALWAYS
            size = size_test(f"len({value})", *view.length_range)
            return all_of([size, _every(item, value), distinct])

        amount = wording.amount(*view.length_range, "item") or "items"
        return FieldType(
            f"tuple[{item.type}, ...]",
            f"Iterable[{item.accepts}]",
            f"tuple[{item.json}, ...]",
            test,
            f"{amount}{' without duplicates' * is_distinct}, each {item.expected}",
            convert,
        )

    def _mapping(self, view: View, field: str) -> FieldType:
        if view.declares_properties:
            assert view.site
            cause = (
                "a record inside a record stands under `$defs`, and is used through a bare `$ref`"
            )
            raise SchemaError([view.site.problem(cause)])
        item = self.of(view.other_properties, view.children("additionalProperties"), field)
        mapping = self.imported("collections.abc.Mapping")

        def convert(value: str) -> str:
            entries, each = f"to_dict({field!r}, {value})", item.convert("item")
            return (
                entries if each == "item" else f"{{key: {each} for key, item in {entries}.items()}}"
            )

        return FieldType(
            f"{mapping}[str, {item.type}]",
            f"{mapping}[str, {item.accepts}]",
            f"{mapping}[str, {item.json}]",
            lambda value: _every(item, f"{value}.values()"),
            f"an object whose values are each {item.expected}",
            convert,
        )


NULL = FieldType("None", "None", "None", lambda value: Test.comparing(value, "is", "None"), "null")


def either(members: list[FieldType]) -> FieldType:
    converting = [each for each in members if each.convert is not str]
    is_optional = any(each.type == "None" for each in members)

    def convert(value: str) -> str:
        converted = converting[0].convert(value)
        return f"None if {value} is None else {converted}" if is_optional else converted

    cheapest_first = sorted(members, key=lambda each: each.type != "None")
    return FieldType(
        " | ".join(each.type for each in members),
        " | ".join(each.accepts for each in members),
        " | ".join(each.json for each in members),
        lambda value: any_of(each.test(value) for each in cheapest_first),
        " or ".join(each.expected for each in members),
        convert if converting else str,
    )


def _instance(name: str) -> FieldType:
    return FieldType(
        name, name, name, lambda value: Test.comparing(f"type({value})", "is", name), name
    )


def _every(item: FieldType, items: str) -> Test:
    test = item.test("item")
    return ALWAYS if test == ALWAYS else Test.of(f"all({test.yes} for item in {items})")
