"""The part of a check function that looks at an object's properties."""

from __future__ import annotations

import re

from codegen._drafts import Dialect
from codegen._emit.inline import Inliner
from codegen._emit.scope import stem, variables
from codegen._emit.text import (
    ALWAYS,
    Lines,
    Test,
    any_of,
    block,
    literal,
    mismatch,
    pass_on,
    reachable,
    unless,
    when,
)
from codegen._emit.wording import matching
from codegen._naming import snake_case
from codegen._nodes import Kind
from codegen._shapes import Struct, Union, is_scalar, is_simple_list, shape_of
from codegen._views import View

_MOST_OPTIONAL_PROBES = 10
"""Beyond this it is quicker to visit the properties that are present than to probe for each.
That is so for settings and messages, which are sparse; a space's values seldom are."""
_FEWEST_TABLED_CONSTANTS = 5
_MOST_COUNTED = 2


def has(key: str) -> Test:
    return Test.comparing(repr(key), "in", "value")


def constants(view: View) -> dict[str, object]:
    """The optional properties that have one possible value, if they are enough to make a table."""
    found = {
        key: child.enum[0]
        for key, child in view.properties.items()
        if key not in view.required
        and is_scalar(child)
        and [list(atom.limits) for atom in child.atoms] == [["enum"]]
        and child.enum
        and len(child.enum) == 1
        and not isinstance(child.enum[0], list | dict)
    }
    is_space = view.views.dialect is not Dialect.JSON
    return found if is_space and len(found) >= _FEWEST_TABLED_CONSTANTS else {}


def parts(view: View) -> list[str]:
    """The properties that hold instances, where an instance of the right class is a valid value.

    A constructor has its check pass over them: `deep=False`.
    """

    def is_instance(child: View) -> bool:
        shape = shape_of(child)
        if not isinstance(shape, Union):
            return isinstance(shape, Struct)
        members = [m for m in shape.members if m.kinds is not Kind.NULL or m.atoms]
        is_ambiguous = any(arm.is_ambiguous for arm in shape.arms)
        overlaps = shape.is_selected or (shape.exclusive and is_ambiguous)
        return bool(members and not overlaps) and all(
            isinstance(shape_of(member), Struct) for member in members
        )

    shape = shape_of(view)
    if not isinstance(shape, Struct) or shape.is_row or not view.has_only_simple_keywords:
        return []
    is_sparse = _is_sparse(view)
    return [
        key
        for key, child, *_ in shape.fields
        if is_instance(child.items if is_simple_list(child) else child)
        # A table of checks can pass over a list, but not over its items alone.
        and not (is_sparse and is_simple_list(child) and child.length_range != (0, None))
    ]


class ObjectChecks:
    def __init__(self, checks: Inliner) -> None:
        self._checks = checks
        self._scope = checks.scope
        self._conditions = checks.conditions

    def statements(self, view: View) -> Lines:
        if (key := view.impossible_property) is not None:
            return [mismatch(f"no object, since {key!r} is both required and forbidden", "value")]
        return self._declared(view) + self._undeclared(view) + self._dependencies(view)

    def key_set(self, view: View, keys: list[str]) -> str:
        table = constants(view)
        members = [repr(key) for key in keys if key not in table]
        if table:
            members.insert(0, f"*{self.constant_table(view)}")
        listed = "frozenset({" + ", ".join(members) + "})" if keys else "frozenset[str]()"
        return self._scope.constant(f"{stem(view)}_keys", listed)

    def constant_table(self, view: View) -> str:
        return self._scope.constant(f"{stem(view)}_constants", literal(constants(view)))

    def _has_only_allowed_keys(self, view: View) -> Test:
        """For a closed object whose required properties are known to be present."""
        optional = [key for key in _allowed_keys(view) if key not in view.required]
        if not optional or (view.required and len(optional) <= _MOST_COUNTED):
            count = [str(len(view.required)), *(f"({has(key).yes})" for key in optional)]
            return Test.comparing("len(value)", "==", " + ".join(count))
        return Test.of(f"{self.key_set(view, _allowed_keys(view))}.issuperset(value)")

    def _declared(self, view: View) -> Lines:
        table, instances, names = constants(view), parts(view), variables()
        checked = [
            key
            for key, child in view.properties.items()
            if not (child.is_anything or key in table or (child.is_impossible and view.is_closed))
        ]
        optional = [key for key in checked if key not in view.required]
        is_sparse = _is_sparse(view)
        # A table of every allowed key tells the unexpected ones too.
        is_all_tabled = is_sparse and view.is_closed and optional == _allowed_keys(view)
        required = [key for key in checked if key in view.required]
        fetched: dict[str, str] = {}
        tests: Lines = []
        for key in checked:
            if is_sparse and key in optional:
                continue
            descend = Test.of("deep") if key in instances else ALWAYS
            if key in view.required and len(required) > 1:
                variable = names.claim(snake_case(key))
                if body := self._statements(view, key, variable, descend):
                    fetched[key] = variable
            else:
                body = self._read(view, key, descend)
            tests += when(ALWAYS if key in view.required else has(key), body)

        is_closed = view.is_closed and not is_all_tabled
        allowed = f", {self.key_set(view, _allowed_keys(view))}" if is_closed else ""
        lines: Lines = []
        if fetched:  # A subscript is quicker than a test followed by one.
            lines += block("try", [f"{name} = value[{key!r}]" for key, name in fetched.items()])
            missing = f"return runtime.missing(value, error.args[0]{allowed})"
            lines += block("except KeyError as error", [missing])
        for key in view.required:
            if key not in fetched:
                lines += unless(has(key), f"return runtime.missing(value, {key!r}{allowed})")
        if is_closed:
            unexpected = f"return runtime.unexpected(value{allowed})"
            lines += unless(self._has_only_allowed_keys(view), unexpected)
        if table:
            lines += pass_on(f"runtime.wrong_constant(value, {self.constant_table(view)})")
        return lines + tests + (self._by_table(view, optional, is_all_tabled) if is_sparse else [])

    def _statements(self, view: View, key: str, value: str, descend: Test) -> Lines:
        return self._checks.statements(view.properties[key], value, (repr(key),), 0, descend)

    def _read(self, view: View, key: str, descend: Test) -> Lines:
        """Check a property that is present. It gets a variable if the test names it twice."""
        item = "items" if is_simple_list(view.properties[key]) else "item"
        body = self._statements(view, key, item, descend)
        if len(body) == 2 and len(re.findall(rf"\b{item}\b", body[0])) <= 1:
            return self._statements(view, key, f"value[{key!r}]", descend)
        return body and [f"{item} = value[{key!r}]", *body]

    def _by_table(self, view: View, keys: list[str], is_closed: bool) -> Lines:
        entries = (f"{key!r}: {self._checks.function(view.properties[key])}" for key in keys)
        table = self._scope.table(
            f"{stem(view)}_checks".upper(),
            "dict[str, runtime.Check]",
            "{" + ", ".join(entries) + "}",
        )
        known = Test.comparing("key", "in", table)
        lines = pass_on(f"{table}[key](item)", ("key",))
        if not set(parts(view)).isdisjoint(keys):
            lines = when(
                any_of([Test.of("deep"), Test.of("runtime.is_built(item)").negated()]), lines
            )
        if is_closed:
            lines = unless(known, f"return runtime.unexpected(value, {table})") + lines
        return block("for key, item in value.items()", lines if is_closed else when(known, lines))

    def _undeclared(self, view: View) -> Lines:
        views = view.views
        rules: Lines = []
        reads_item = False
        last: tuple[Test, Lines] | None = None
        for source, node in [] if view.is_closed else view.patterns:
            if body := self._checks.statements(views.of([node]), "item", ("key",)):
                last = self._conditions.pattern(source, stem(view), "key"), body
                rules += when(*last)
                reads_item = True
        for rule in [] if view.is_closed else view.leftovers:
            child = views.of([rule.node])
            matched = any_of(self._conditions.pattern(p, stem(view), "key") for p in rule.patterns)
            if child.kinds:
                body = self._checks.statements(child, "item", ("key",))
                reads_item |= bool(body)
            else:
                expected = "a known property, or one " + " or ".join(map(matching, rule.patterns))
                body = [mismatch(expected, "key", ("key",))]
            if last and last[0] == matched and body and rules == when(*last):
                rules = block(f"if {matched.no}", body) + block("else", last[1])  # one search
            else:
                rules += when(matched.negated(), body)
        if rules and view.properties:
            declared = Test.comparing("key", "in", self.key_set(view, list(view.properties)))
            rules = when(declared.negated(), rules)
        if not (rules or view.children("propertyNames")):
            return []
        key_view = views.of(view.children("propertyNames"), Kind.STRING)
        body = self._checks.statements(key_view, "key", ("key",)) + rules
        reads_item &= not key_view.is_impossible
        header = "for key, item in value.items()" if reads_item else "for key in value"
        return block(header, reachable(body))

    def _dependencies(self, view: View) -> Lines:
        lines: Lines = []
        for dependencies in view.limits("dependentRequired"):
            for key, needed in dependencies.items():
                for other in needed:
                    expected = f"an object with the property {other!r}, which {key!r} needs"
                    lines += when(has(key), unless(has(other), mismatch(expected, "value")))
        return lines


def _is_sparse(view: View) -> bool:
    optional = [key for key in view.properties if key not in view.required]
    count = sum(not view.properties[key].is_anything for key in optional)
    return count > _MOST_OPTIONAL_PROBES and view.views.dialect is Dialect.JSON


def _allowed_keys(view: View) -> list[str]:
    return [key for key, child in view.properties.items() if not child.is_impossible]
