"""The class of a record, whose constructor takes Python values, converts them and checks them."""

from __future__ import annotations

from typing import NamedTuple

from codegen._emit.carriers import NULL, Carrier, Carriers, either
from codegen._emit.checks import Checks
from codegen._emit.classes import description
from codegen._emit.text import ALWAYS, Lines, block, docstring, literal, unless
from codegen._naming import Namespace, snake_case
from codegen._nodes import Kind, Node
from codegen._views import View
from codegen.runtime import Unchecked

# A parameter with one of these names would hide it from the constructor.
_RESERVED = "all bool bytes float inf int item len map mismatch runtime self str tuple type"


class _Member(NamedTuple):
    """One property: a field, a constant tag, or a key that is derived from the fields."""

    key: str
    name: str
    carrier: Carrier
    description: Lines
    role: str = "field"
    default: str | None = None
    is_omitted: bool = False


class Records:
    def __init__(self, checks: Checks, carriers: Carriers) -> None:
        self._checks = checks
        self._carriers = carriers
        self.type_variables: dict[str, str] = {}

    def define(self, name: str, view: View) -> Lines:
        options = self._carriers.wiring.at(view.site)
        members = [self._member(name, view, key, options) for key in view.property_nodes]
        fields = [member for member in members if member.role == "field"]
        if not options.get("keyword_only"):
            fields.sort(key=lambda field: field.default is not None)
        declarations: Lines = []
        for member in [*(member for member in members if member.role == "tag"), *fields]:
            kind = member.carrier.type
            default = f" = {member.default}" if member.default else ""
            kind = f"ClassVar[{kind}]" if member.role == "tag" else kind
            declarations += [f"{member.name}: {kind}{default}", *member.description]
        sections = [
            description(view),
            declarations,
            self._constructor(name, view, fields, options),
            _json_form(view, members),
        ]
        bases = (
            self._carriers.imported(options["rules"]) if "rules" in options else "runtime.Record"
        )
        decorator = f"@attrs.frozen(init=False{', kw_only=True' * options.get('keyword_only', 0)})"
        stems = [field.carrier.type.removesuffix(" | None") for field in fields]
        if variables := [stem for stem in stems if stem in self.type_variables]:
            decorator, bases = (
                "@runtime.generic_record",
                f"{bases}, Generic[{', '.join(variables)}]",
            )
        body = [line for section in sections if section for line in ("", *section)][1:]
        return [decorator, *block(f"class {name}({bases})", body)]

    def _member(self, record: str, owner: View, key: str, shared: dict[str, Unchecked]) -> _Member:
        nodes, view = owner.property_nodes[key], owner.properties[key]
        options = self._carriers.wiring.of(*nodes)
        name = Namespace(_RESERVED.split()).claim(options.get("name") or snake_case(key))
        carrier = self._carriers.of(view, nodes, f"{record}.{name}")
        texts, defaults = _annotations(nodes, "description"), _annotations(nodes, "default")
        member = _Member(key, name, carrier, docstring(next(iter(texts), None)))
        if any(_annotations(nodes, "readOnly")):
            return member._replace(role="derived")
        if key in owner.required and (constants := _annotations(nodes, "const")):
            return member._replace(role="tag", default=literal(constants[0]))
        if key in owner.required:
            defaults = []
        elif defaults:
            is_omitted = bool(options.get("omit_default", shared.get("omit_defaults")))
            member = member._replace(
                default=self._default(name, defaults[0]), is_omitted=is_omitted
            )
        else:
            member = member._replace(default="None", is_omitted=True)
            if Kind.NULL not in view.kinds:
                member = member._replace(carrier=either([carrier, NULL]))
        if variable := options.get("typevar"):
            self.type_variables[variable] = (
                f"{variable} = TypeVar({variable!r}, covariant=True, default={carrier.type})"
            )
            kind = f"{variable} | None" if member.default == "None" else variable
            member = member._replace(carrier=member.carrier._replace(type=kind, accepts=kind))
        return member

    def _default(self, name: str, value: object) -> str:
        if isinstance(value, dict):
            proxy = self._carriers.imported("types.MappingProxyType")
            shared = f"{proxy}[str, Unchecked]({literal(value)})"
            return self._checks.scope.constant(f"default_{name}", shared)
        return literal(tuple(value) if isinstance(value, list) else value)

    def _constructor(
        self, record: str, view: View, fields: list[_Member], options: dict[str, Unchecked]
    ) -> Lines:
        parameters = ["self", "*"] if options.get("keyword_only") and fields else ["self"]
        body = ["_set = _bind_setattr(self)"] if fields else []
        for _, name, carrier, _, _, default, _ in fields:
            parameters.append(f"{name}: {carrier.accepts}" + (f" = {default}" if default else ""))
            value = carrier.convert(name)
            if value != name and carrier.test(name) != ALWAYS:
                body.append(f"{name}_: Unchecked = {value}")
                value = f"{name}_"
            refusal = f"raise FieldError({f'{record}.{name}'!r}, {carrier.expected!r}, {name})"
            body += [*unless(carrier.test(value), refusal), f"_set({name!r}, {value})"]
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
            f"if mismatch := {self._checks.function(together)}({entries})",
            [f"raise FieldError({place}, mismatch.expectation(), mismatch.found)"],
        )


def _annotations(nodes: list[Node], keyword: str) -> list[Unchecked]:
    return [value for node in reversed(nodes) for value in node.annotations(keyword)]


def _json_form(view: View, members: list[_Member]) -> Lines:
    types = "{" + ", ".join(f"{each.key!r}: {each.carrier.json}" for each in members) + "}"
    particulars = {
        "names": {each.key: each.name for each in members if each.name != each.key},
        "omitted": tuple(each.key for each in members if each.is_omitted),
        "tags": tuple(each.key for each in members if each.role == "tag"),
        "is_open": not view.is_closed,
    }
    arguments = [types, *(f"{key}={value!r}" for key, value in particulars.items() if value)]
    body = [f"return JsonForm({', '.join(arguments)})"]
    return ["@staticmethod", *block("def _json_form() -> JsonForm", body)]
