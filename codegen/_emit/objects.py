"""The part of a check function that looks at an object's properties."""

from __future__ import annotations

from typing import TYPE_CHECKING

from codegen._drafts import Dialect
from codegen._emit.scope import stem, variables
from codegen._emit.text import ALWAYS, Lines, Test, any_of, block, mismatch, reachable, unless, when
from codegen._emit.wording import matching
from codegen._naming import snake_case
from codegen._nodes import Kind
from codegen._views import View

if TYPE_CHECKING:
    from codegen._emit.checks import Checks

_MOST_OPTIONAL_PROBES = 10
"""Beyond this it is quicker to visit the properties that are present than to probe for each.
That is so for settings and messages, which are sparse; a space's values seldom are."""


def has(key: str) -> Test:
    return Test.comparing(repr(key), "in", "value")


def fetch(variables_by_key: dict[str, str], handler: str, failure: str) -> Lines:
    """Read required properties. A subscript is quicker than a test followed by one."""
    if not variables_by_key:
        return []
    reads = [f"{variable} = value[{key!r}]" for key, variable in variables_by_key.items()]
    return block("try", reads) + block(handler, [failure])


class ObjectChecks:
    def __init__(self, checks: Checks) -> None:
        self._checks = checks
        self._scope = checks.scope
        self._conditions = checks.conditions

    def statements(self, view: View) -> Lines:
        if (key := view.impossible_property) is not None:
            return [mismatch(f"no object, since {key!r} is both required and forbidden", "value")]
        return self._declared(view) + self._undeclared(view) + self._dependencies(view)

    def key_set(self, view: View, keys: list[str]) -> str:
        members = "frozenset({" + ", ".join(map(repr, keys)) + "})" if keys else "frozenset[str]()"
        return self._scope.constant(f"{stem(view)}_keys", members)

    def has_only_allowed_keys(self, view: View) -> Test:
        """For a closed object whose required properties are known to be present."""
        if set(_allowed_keys(view)) == set(view.required):
            return Test.comparing("len(value)", "==", str(len(view.required)))
        return Test.of(f"{self.key_set(view, _allowed_keys(view))}.issuperset(value)")

    def _declared(self, view: View) -> Lines:
        names = variables()
        checked = [
            key
            for key, child in view.properties.items()
            if not (child.is_anything or (child.is_impossible and view.is_closed))
        ]
        optional = [key for key in checked if key not in view.required]
        by_table = len(optional) > _MOST_OPTIONAL_PROBES and self._scope.dialect is Dialect.JSON
        bodies: dict[str, tuple[str, Lines]] = {}
        for key in (key for key in checked if key in view.required or not by_table):
            variable = names.claim(snake_case(key))
            if body := self._checks.statements(view.properties[key], variable, (repr(key),), names):
                bodies[key] = variable, body
        fetched = {key: variable for key, (variable, _) in bodies.items() if key in view.required}
        if len(fetched) < 2:
            fetched = {}
        allowed = f", {self.key_set(view, _allowed_keys(view))}" if view.is_closed else ""
        missing = f"return runtime.missing(value, error.args[0]{allowed})"
        lines = fetch(fetched, "except KeyError as error", missing)
        for key in view.required:
            if key not in fetched:
                lines += unless(has(key), f"return runtime.missing(value, {key!r}{allowed})")
        if view.is_closed:
            unexpected = f"return runtime.unexpected(value{allowed})"
            lines += unless(self.has_only_allowed_keys(view), unexpected)
        for key, (variable, body) in bodies.items():
            if key not in fetched:
                body.insert(0, f"{variable} = value[{key!r}]")
            lines += when(ALWAYS if key in view.required else has(key), body)
        return lines + (self._by_table(view, optional) if by_table else [])

    def _by_table(self, view: View, keys: list[str]) -> Lines:
        entries = (f"{key!r}: {self._checks.function(view.properties[key])}" for key in keys)
        table = self._scope.table(
            f"{stem(view)}_checks".upper(),
            "dict[str, Callable[[Unchecked], Mismatch | None]]",
            "{" + ", ".join(entries) + "}",
        )
        failed = f"if key in {table} and (mismatch := {table}[key](value[key]))"
        return block("for key in value", block(failed, ["return mismatch.under(key)"]))

    def _undeclared(self, view: View) -> Lines:
        views, names = view.views, variables()
        item = names.claim("item")
        rules: Lines = []
        reads_item = False
        for source, node in [] if view.is_closed else view.patterns:
            if body := self._checks.statements(views.of([node]), item, ("key",), names):
                rules += when(self._conditions.pattern(source, stem(view), "key"), body)
                reads_item = True
        for rule in [] if view.is_closed else view.leftovers:
            child = views.of([rule.node])
            matched = any_of(self._conditions.pattern(p, stem(view), "key") for p in rule.patterns)
            if child.kinds:
                body = self._checks.statements(child, item, ("key",), names)
                reads_item |= bool(body)
            else:
                expected = "a known property, or one " + " or ".join(map(matching, rule.patterns))
                body = [mismatch(expected, "key", ("key",))]
            rules += when(matched.negated(), body)
        if rules and view.properties:
            declared = Test.comparing("key", "in", self.key_set(view, list(view.properties)))
            rules = when(declared.negated(), rules)
        if not (rules or view.children("propertyNames")):
            return []
        key_view = views.of(view.children("propertyNames"), Kind.STRING)
        body = self._checks.statements(key_view, "key", ("key",), names) + rules
        reads_item &= not key_view.is_impossible
        header = f"for key, {item} in value.items()" if reads_item else "for key in value"
        return block(header, reachable(body))

    def _dependencies(self, view: View) -> Lines:
        lines: Lines = []
        for dependencies in view.limits("dependentRequired"):
            for key, needed in dependencies.items():
                for other in needed:
                    expected = f"an object with the property {other!r}, which {key!r} needs"
                    lines += when(has(key), unless(has(other), mismatch(expected, "value")))
        return lines


def _allowed_keys(view: View) -> list[str]:
    return [key for key, child in view.properties.items() if not child.is_impossible]
