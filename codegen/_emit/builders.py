"""Build functions: the typed form of a plain value that has passed its check.

They refuse nothing. One asks a check only to tell apart the members of a union that neither a
type nor a tag does.
"""

from __future__ import annotations

from codegen._drafts import Dialect
from codegen._emit.annotations import Annotations
from codegen._emit.checks import Checks
from codegen._emit.dispatch import by_tag, table_by_tag, telling_key
from codegen._emit.fields import Attribute, Fields, constant_run
from codegen._emit.objects import has, parts
from codegen._emit.scope import element_of, stem
from codegen._emit.text import ALWAYS, NEVER, Lines, Test, any_of, block, literal, reachable, when
from codegen._nodes import Kind
from codegen._shapes import (
    Entries,
    Field,
    Items,
    Leaf,
    Struct,
    Union,
    changes_form,
    class_content,
    parts_of,
    scalar_members,
    shape_of,
)
from codegen._views import View
from codegen.runtime import Unchecked

_DEEPEST_INLINE_LIST = 2
_CONTAINERS = Kind.ARRAY | Kind.OBJECT | Kind.TUPLE


def is_json_model(view: View) -> bool:
    """Whether the runtime derives the class's plain form. Those of spaces and rows are written."""
    return view.views.dialect is Dialect.JSON and not class_content(view)[1].is_row


class Builders:
    def __init__(self, checks: Checks, annotations: Annotations) -> None:
        self._scope = checks.scope
        self._checks = checks
        self._annotations = annotations
        self._in_space = checks.scope.dialect is not Dialect.JSON
        self._drafts: dict[View, str] = {}
        self.fields = Fields(annotations, self._default)

    def function(self, view: View) -> str:
        def write(name: str) -> Lines:
            return block(f"def {name}(value: Unchecked) -> Unchecked", reachable(self._body(view)))

        return self._scope.function_of("build", view, write)

    def _body(self, view: View) -> Lines:
        match shape := shape_of(view):
            case Union():
                return self._union(view, shape)
            case Struct():
                return self._struct(view)
            case Items():
                return self._items(shape)
            case Entries():
                return self._entries(view, shape)
        return [f"return {self._typed(view, 'value')}"]

    def _typed(self, view: View, value: str, depth: int = 0) -> str:
        """An expression for the typed form of `value`, which it evaluates once."""
        if (simple := self._simple(view, value)) is not None:
            return simple
        shape = shape_of(view)
        if isinstance(shape, Items) and depth < _DEEPEST_INLINE_LIST:
            if not (shape.prefix or shape.is_tuple):
                return self._each(shape.rest, value, depth)
        elif isinstance(shape, Entries) and not any(map(self._changes, parts_of(shape))):
            return f"dict({value})"
        return f"{self.function(view)}({value})"

    def _default(self, view: View, value: Unchecked) -> str:
        """An expression for a fresh list or object of the view's type."""
        is_ready = not changes_form(view) and all(type(each) is str for each in value)
        if is_ready and (isinstance(value, list) or not value):
            return literal(value)
        return f"{self.function(view)}({literal(value)})"

    def _changes(self, view: View) -> bool:
        return self._simple(view, "value") != "value"

    def _simple(self, view: View, value: str) -> str | None:
        """The typed form where there is nothing to build. It leaves None and ABSENT as they are.

        2.0 as an integer becomes 2; in a space, 2 as a number becomes 2.0.
        """
        shape = shape_of(view)
        if isinstance(shape, Union) and all(isinstance(shape_of(m), Leaf) for m in shape.members):
            forms = {self._simple(member, value) for member in shape.members} - {value}
            is_clear = not forms or (len(forms) == 1 and scalar_members(view))
            return next(iter(forms), value) if is_clear else None
        if not isinstance(shape, Leaf):
            return None
        if self._in_space and view.kinds & _CONTAINERS:
            return f"runtime.plain({value})"
        members = view.enum or ()
        if not view.kinds & Kind.NUMBER or (
            members and {int, float}.isdisjoint(map(type, members))
        ):
            return value
        name, named = (value, value) if value.isidentifier() else ("n", f"n := {value}")
        if not (float in map(type, members) if members else Kind.FRACTION in view.kinds):
            return f"int({name}) if type({named}) is float else {name}"
        if self._in_space:
            return f"runtime.to_float({name}) if type({named}) is int else {name}"
        return value

    def _each(self, child: View, items: str, depth: int = 0) -> str:
        item = element_of(items)
        typed = self._typed(child, item, depth + 1) if child.kinds else item
        if child.kinds is Kind.INTEGER and typed.startswith("int("):
            return f"runtime.integers({items})"
        return f"list({items})" if typed == item else f"[{typed} for {item} in {items}]"

    def _union(self, view: View, shape: Union) -> Lines:
        def typed(member: View, known: Kind) -> str:
            is_leaf = isinstance(shape_of(member), Leaf)
            return self._typed(member.only(known) if is_leaf else member, "value")

        def choose(members: list[View], known: Kind) -> Lines:
            # A class says more about a value than a wide type that also admits it.
            *others, last = sorted(members, key=lambda member: member.is_anything)
            results = {member: [f"return {typed(member, known)}"] for member in members}
            while others and results[others[-1]] == results[last]:
                others.pop()
            tests = {
                member: has(key)
                if (key := telling_key(member, [*others[at + 1 :], last], known)) is not None
                else self._checks.test_again(member, known)
                for at, member in enumerate(others)
            }
            lines = [line for member in others for line in when(tests[member], results[member])]
            return reachable(lines + results[last])

        kinds_by_body: dict[tuple[str, ...], Kind] = {}
        for arm in shape.arms:
            if table := table_by_tag(self._scope, "build", view, arm, self.function):
                body = [f"return {table}[value[{arm.tag!r}]](value)"]
            elif arm.tag is not None:
                *cases, (_, last) = by_tag(arm, f"value[{arm.tag!r}]")
                body = [
                    line for test, each in cases for line in when(test, choose(each, arm.kinds))
                ]
                body += choose(last, arm.kinds)
            else:
                body = choose(arm.members, arm.kinds)
            kinds_by_body[*body,] = kinds_by_body.get((*body,), arm.kinds) | arm.kinds
        *tested, otherwise = sorted(kinds_by_body, key=lambda body: body == ("return value",))
        lines: Lines = []
        for each in tested:
            is_kind = self._checks.conditions.is_kind(kinds_by_body[each], "value")
            is_short = tested == [each] and len(each) == 1 and " if " not in each[0]
            if is_short and otherwise == ("return value",):
                return [f"{each[0]} if {is_kind.yes} else value"]
            lines += block(f"if {is_kind.yes}", list(each))
        return [*lines, *otherwise]

    def _items(self, shape: Items) -> Lines:
        result = "tuple({})" if shape.is_tuple else "{}"
        if not shape.prefix:
            return [f"return {result.format(self._each(shape.rest, 'value'))}"]
        lines: Lines = []
        for index, child in enumerate(shape.prefix):
            if child.kinds and (typed := self._typed(child, item := f"items[{index}]")) != item:
                lines += when(Test.of(f"len(items) > {index}"), [f"{item} = {typed}"])
        rest = f"items[{len(shape.prefix)}:]"
        if (typed := self._each(shape.rest, rest)) != f"list({rest})":
            lines.append(f"{rest} = {typed}")
        if not lines:
            return [f"return {'tuple' if shape.is_tuple else 'list'}(value)"]
        return ["items = list(value)", *lines, f"return {result.format('items')}"]

    def _entry(self, view: View, shape: Entries) -> str:
        """The typed form of `item`, which is the property `key`."""
        typed = self._typed(shape.rest, "item", 1) if shape.rest.kinds else None
        for source, child in reversed(shape.by_pattern):
            if child.kinds and (own := self._typed(child, "item", 1)) != typed:
                matches = self._checks.conditions.pattern(source, stem(view), "key")
                operand = f"({own})" if " if " in own else own
                typed = f"{operand} if {matches.yes} else {typed}" if typed else own
        return typed or "item"

    def _entries(self, view: View, shape: Entries) -> Lines:
        if (typed := self._entry(view, shape)) == "item":
            return ["return dict(value)"]
        return [f"return {{key: {typed} for key, item in value.items()}}"]

    def draft(self, view: View) -> str:
        """Bind a class to its functions, and name the writable twin that its builder fills."""
        if view not in self._drafts:
            name = self._annotations.of(view)
            arguments = [str(name), self._checks.function(view), self.function(view)]
            attributes = self.fields.of(view) if is_json_model(view) else []
            if keys := {each.name: each.key for each in attributes if each.name != each.key}:
                arguments.append(f"keys={literal(keys)}")
            instances = set(parts(view))
            if names := " ".join(each.name for each in attributes if each.key in instances):
                arguments.append(f"parts={literal(names, wrap=True)}")
            bound = f"runtime.bind({', '.join(arguments)})"
            self._drafts[view] = self._scope.table(f"{name}Draft", "", bound)
        return self._drafts[view]

    def _struct(self, whole: View) -> Lines:
        attributes = self.fields.of(whole)
        view, shape = class_content(whole)
        lines = [f"draft = {self.draft(whole)}()"]
        if view is not whole and (attributes or shape.extra):
            lines.append("value = value['arguments']")
        if shape.extra:
            keys = self._checks.objects.key_set(view, [each.key for each in attributes])
            extra = f"runtime.others(value, {keys})"
            if (typed := self._entry(view, shape.extra)) != "item":
                extra = f"{{key: {typed} for key, item in {extra}.items()}}"
            if all(each.field.required for each in attributes):
                extra += f" if len(value) > {len(attributes)} else {{}}"
            lines.append(f"draft.extra = {extra}")
        if constants := constant_run(view, attributes):
            lines.append(f"runtime.fill(draft, {self._checks.objects.constant_table(view)})")
        for index, attribute in enumerate(attributes):
            if attribute not in constants:
                place = index if shape.is_row else attribute.key
                lines += self._attribute(attribute, f"value[{place!r}]")
        return [*lines, f"draft.__class__ = {self._annotations.of(whole)}", "return draft"]

    def _by_condition(self, field: Field, target: str, value: str) -> Lines:
        """Where an `if` that is quick to test declares the property, its `then` gives the class."""
        shape = shape_of(field.view)
        members = shape.members if isinstance(shape, Union) else []
        tests: dict[View, list[Test]] = {}
        for condition, member in field.conditions:
            if member in members and changes_form(member) and self._checks.is_inline(condition):
                tests.setdefault(member, []).append(
                    self._checks.test(condition, "value", Kind.OBJECT)
                )
        lines: Lines = []
        for member, each in tests.items():
            if (test := any_of(each)) not in (ALWAYS, NEVER):
                store = [f"{target} = {self._typed(member, value)}"]
                lines += block(f"{'elif' if lines else 'if'} {test.yes}", store)
        return lines

    def _attribute(self, attribute: Attribute, value: str) -> Lines:
        field, target, absent = attribute.field, f"draft.{attribute.slot}", attribute.when_absent
        if field.conditional:
            fits = self._checks.test(field.view, value)
            store = [f"{target} = {self._typed(field.view, value)}"]
            keep = [f"draft.extra[{field.key!r}] = {value}"]
            if fits not in (ALWAYS, NEVER):
                store = block(f"if {fits.yes}", store) + block("else", keep)
            store = keep if fits == NEVER else store
            if cases := self._by_condition(field, target, value):
                store = [*cases, *block("else", store)]
            return [f"{target} = {absent}", *when(has(field.key), store)]
        if attribute.is_constant:
            return [f"{target} = {attribute.default}"]
        if field.required:
            return [f"{target} = {self._typed(field.view, value)}"]
        fallback = "" if absent == "None" else f", {absent}"
        if simple := self._simple(field.view, f"value.get({field.key!r}{fallback})"):
            return [f"{target} = {simple}"]
        typed = self._typed(field.view, value)
        return [f"{target} = {typed} if {has(field.key).yes} else {absent}"]
