"""The body of a record: a class whose constructor converts and checks Python values."""

from __future__ import annotations

from typing import NamedTuple

from codegen._emit.classes import Body, Declaration, annotated, attribute_names, required_first
from codegen._emit.module import Module
from codegen._emit.record_fields import NULL, FieldType, FieldTypes, either
from codegen._emit.text import ALWAYS, Lines, block, docstring, literal, unless
from codegen._naming import snake_case
from codegen._nodes import Kind, Node
from codegen._views import View
from codegen.runtime import Unchecked

# A parameter with one of these names would hide it from the constructor.
_RESERVED = "all bool bytes float inf int item len map mismatch runtime self str tuple type"


class _Member(NamedTuple):
    """One property: a field, a constant tag, or a key that is derived from the fields."""

    key: str
    name: str
    field_type: FieldType
    description: Lines
    role: str = "field"
    default: str | None = None
    is_omitted: bool = False


class RecordBodies:
    def __init__(self, module: Module, field_types: FieldTypes) -> None:
        self._module = module
        self._field_types = field_types
        self._type_variables: set[str] = set()
        module.preamble.append("_bind_setattr = object.__setattr__.__get__")

    def body(self, view: View) -> Body:
        record, wiring = self._module.annotations.names[view], self._field_types.wiring
        options = wiring.at(view.site)
        wanted = {
            key: wiring.of(*nodes).get("name") or snake_case(key)
            for key, nodes in view.property_nodes.items()
        }
        names = attribute_names(wanted, _RESERVED)
        members = [self._member(record, view, key, names[key]) for key in wanted]
        fields = [member for member in members if member.role == "field"]
        is_keyword_only = options.get("keyword_only", False)
        bases = self._field_types.imported(options.get("rules", "")) or "runtime.Record"
        decorator = f"attrs.frozen(init=False{', kw_only=True' * is_keyword_only})"
        stems = [field.field_type.type.removesuffix(" | None") for field in fields]
        if variables := [stem for stem in stems if stem in self._type_variables]:
            decorator, bases = "runtime.generic_record", f"{bases}, Generic[{', '.join(variables)}]"
        declarations = [self._declaration(member) for member in members if member.role != "derived"]
        methods = [self._constructor(record, view, fields, options), _json_form(view, members)]
        return Body(bases, declarations, methods, decorator, is_keyword_only)

    def _declaration(self, member: _Member) -> Declaration:
        kind = member.field_type.type
        if member.role == "tag":
            kind = f"{self._field_types.imported('typing.ClassVar')}[{kind}]"
        return Declaration(member.name, kind, member.default, member.description)

    def _member(self, record: str, owner: View, key: str, name: str) -> _Member:
        nodes, view = owner.property_nodes[key], owner.properties[key]
        options, shared = (
            self._field_types.wiring.of(*nodes),
            self._field_types.wiring.at(owner.site),
        )
        field_type = self._field_types.of(view, nodes, f"{record}.{name}")
        texts, defaults = annotated(nodes, "description"), annotated(nodes, "default")
        member = _Member(key, name, field_type, docstring(next(iter(texts), None)))
        if any(annotated(nodes, "readOnly")):
            return member._replace(role="derived")
        if key in owner.required and (constants := annotated(nodes, "const")):
            return member._replace(role="tag", default=literal(constants[0]))
        if key not in owner.required and defaults:
            is_omitted = bool(options.get("omit_default", shared.get("omit_defaults")))
            member = member._replace(
                default=self._default(name, defaults[0]), is_omitted=is_omitted
            )
        elif key not in owner.required:
            member = member._replace(default="None", is_omitted=True)
            if Kind.NULL not in view.kinds:
                member = member._replace(field_type=either([field_type, NULL]))
        if variable := options.get("typevar"):
            self._type_variables.add(variable)
            self._module.preamble.append(
                f"{variable} = TypeVar({variable!r}, covariant=True, default={field_type.type})"
            )
            kind = f"{variable} | None" if member.default == "None" else variable
            member = member._replace(field_type=member.field_type._replace(type=kind, accepts=kind))
        return member

    def _default(self, name: str, value: object) -> str:
        if isinstance(value, dict):
            proxy = self._field_types.imported("types.MappingProxyType")
            constant = self._module.annotations.namespace.claim(f"_DEFAULT_{name.upper()}")
            self._module.preamble.append(f"{constant} = {proxy}[str, Unchecked]({literal(value)})")
            return constant
        return literal(tuple(value) if isinstance(value, list) else value)

    def _constructor(
        self, record: str, view: View, fields: list[_Member], options: dict[str, Unchecked]
    ) -> Lines:
        arguments = [Declaration(f.name, f.field_type.accepts, f.default, []) for f in fields]
        parameters = ["self", "*"] if options.get("keyword_only") and fields else ["self"]
        for name, kind, default, _ in arguments if "*" in parameters else required_first(arguments):
            parameters.append(f"{name}: {kind}" + (f" = {default}" if default else ""))
        body = ["_set = _bind_setattr(self)"] if fields else []
        for _, name, field_type, *_ in fields:
            value = field_type.convert(name)
            if value != name and field_type.test(name) != ALWAYS:
                body.append(f"{name}_: Unchecked = {value}")
                value = f"{name}_"
            refusal = (
                f"raise runtime.FieldError({f'{record}.{name}'!r}, {field_type.expected!r}, {name})"
            )
            body += [*unless(field_type.test(value), refusal), f"_set({name!r}, {value})"]
        body += self._conditions(record, view, fields)
        if "rules" in options:
            body.append("self._check()")
        return block(f"def __init__({', '.join(parameters)}) -> None", body)

    def _conditions(self, record: str, view: View, fields: list[_Member]) -> Lines:
        """Check what the schema says of several fields together."""
        logic = ("if", "then", "else", "not")
        rules = [
            Node(a.site, child={k: a.child[k] for k in logic if k in a.child}, choice=a.choice)
            for a in view.atoms
        ]
        together = view.views.of(rules, Kind.OBJECT)
        if not together.atoms:
            return []
        entries = "{" + ", ".join(f"{field.key!r}: self.{field.name}" for field in fields) + "}"
        place = f'".".join([{record!r}, *map(str, mismatch.path)])'
        return block(
            f"if mismatch := {self._module.checks.function(together)}({entries})",
            [f"raise runtime.FieldError({place}, mismatch.expectation(), mismatch.found)"],
        )


def _json_form(view: View, members: list[_Member]) -> Lines:
    types = "{" + ", ".join(f"{each.key!r}: {each.field_type.json}" for each in members) + "}"
    particulars = {
        "names": {each.key: each.name for each in members if each.name != each.key},
        "omitted": tuple(each.key for each in members if each.is_omitted),
        "tags": tuple(each.key for each in members if each.role == "tag"),
        "is_open": not view.is_closed,
    }
    arguments = [types, *(f"{key}={value!r}" for key, value in particulars.items() if value)]
    body = [f"return JsonForm({', '.join(arguments)})"]
    return ["@staticmethod", *block("def _json_form() -> JsonForm", body)]
