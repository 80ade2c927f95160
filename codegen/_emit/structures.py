"""Structure functions: they check a plain value while they build its typed form.

They raise Rejected without saying why; the check function is asked afterwards. Where a view
has keywords that building does not pass by, its check function runs first.
"""

from __future__ import annotations

from codegen._drafts import Dialect
from codegen._emit.annotations import Annotations
from codegen._emit.checks import Checks
from codegen._emit.dispatch import Outcomes, dispatch
from codegen._emit.fields import Attribute, Fields
from codegen._emit.objects import fetch, has
from codegen._emit.scope import stem, variables
from codegen._emit.text import (
    ALWAYS,
    NEVER,
    Lines,
    Test,
    any_of,
    block,
    literal,
    reachable,
    unless,
    when,
)
from codegen._naming import Namespace, snake_case
from codegen._nodes import Kind, is_one_group
from codegen._shapes import (
    Entries,
    Items,
    Leaf,
    Struct,
    Union,
    is_scalar,
    is_simple_list,
    parts_of,
    scalar_members,
    shape_of,
)
from codegen._views import View

_REJECT = "raise Rejected"
_DEEPEST_INLINE_LIST = 2


class Structures:
    def __init__(self, checks: Checks, annotations: Annotations) -> None:
        self._scope = checks.scope
        self._checks = checks
        self._conditions = checks.conditions
        self._annotations = annotations
        self.fields = Fields(annotations, self.function)

    def function(self, view: View) -> str:
        def write(name: str) -> Lines:
            header = f"def {name}(value: Unchecked) -> {self._annotations.returned(view)}"
            return block(header, reachable(self._body(view)))

        return self._scope.function(("structure", view), lambda: f"structure_{stem(view)}", write)

    def _body(self, view: View) -> Lines:
        shape = shape_of(view)
        if isinstance(shape, Union):
            return self._union(view, shape)
        if isinstance(shape, Leaf):
            return self._leaf(view, Kind.ALL)
        if view.has_only_simple_keywords:
            lines = unless(self._conditions.holds(view, "value"), _REJECT)
        else:
            lines = self._require(view)
        if isinstance(shape, Struct):
            return lines + self._struct(view, shape)
        if isinstance(shape, Items):
            return lines + self._items(shape)
        if view.has_only_simple_keywords:
            for key in view.required:
                lines += unless(has(key), _REJECT)
        return [*lines, *self._entries(view, shape, "entries", None), "return entries"]

    def _require(self, view: View) -> Lines:
        return block(f"if {self._checks.function(view)}(value)", [_REJECT])

    def _convert(
        self, view: View, value: str, names: Namespace, depth: int = 0
    ) -> tuple[Lines, str]:
        """Statements that reject an invalid `value`, and an expression for its typed form."""
        if is_scalar(view):
            if (
                view.kinds is Kind.INTEGER
                and {int}.issuperset(map(type, view.enum or ()))
                and view.enum != []
            ):
                is_int = Test.comparing(f"type({value})", "is", "int")
                lines = unless(is_int, f"{value} = runtime.to_int({value})")
                return lines + unless(self._conditions.holds_for_int(view, value), _REJECT), value
            lines = unless(self._conditions.holds(view, value), _REJECT)
            return lines, self._normalised(view, value)
        members = scalar_members(view)
        if members and all(self._normalised(member, value) == value for member in members):
            test = any_of(self._conditions.holds(member, value) for member in members)
            return unless(test, _REJECT), value
        if depth >= _DEEPEST_INLINE_LIST or not is_simple_list(view):
            return [], f"{self.function(view)}({value})"
        lines = unless(self._conditions.holds(view, value), _REJECT)
        loop, result = self._each_item(view.items, value, names, depth + 1)
        return lines + loop, result

    def _normalised(self, view: View, value: str, known: Kind = Kind.ALL) -> str:
        """2.0 as an integer becomes 2; in a space, 2 as a number becomes 2.0."""
        in_space = self._scope.dialect is not Dialect.JSON
        kinds = view.kinds & known
        if in_space and kinds & (Kind.ARRAY | Kind.OBJECT | Kind.TUPLE):
            return f"runtime.plain({value})"
        if not kinds & Kind.NUMBER:
            return value
        if len(view.enum or ()) == 1 and in_space:
            return literal((view.enum or [])[0])
        is_number = not kinds & ~Kind.NUMBER
        if Kind.FRACTION in view.kinds or any(type(member) is float for member in view.enum or ()):
            return (
                f"runtime.to_float({value}) if type({value}) is int else {value}"
                if in_space
                else value
            )
        if is_number:
            return f"{value} if type({value}) is int else int({value})"
        return f"int({value}) if type({value}) is float else {value}"

    def _each_item(
        self, child: View, value: str, names: Namespace, depth: int
    ) -> tuple[Lines, str]:
        prefix = "" if value == "value" else f"{value.rstrip('_')}_"
        item = names.claim(f"{prefix}item")
        if not child.kinds:  # so the length, which is checked, is 0
            return [], f"list({value})"
        lines, result = self._convert(child, item, names, depth)
        if result == item and Kind.INTEGER is not child.kinds:
            return (block(f"for {item} in {value}", lines) if lines else []), f"list({value})"
        if not lines:
            return [], f"[{result} for {item} in {value}]"
        items = names.claim(f"{prefix}items")
        loop = block(f"for {item} in {value}", reachable([*lines, f"{items}.append({result})"]))
        return [f"{items}: list[Unchecked] = []", *loop], items

    def _leaf(self, view: View, known: Kind, *, is_checked: bool = False) -> Lines:
        lines: Lines = []
        if not is_checked:
            test = self._conditions.holds(view, "value", known)
            lines = unless(test, _REJECT) if is_scalar(view) else self._require(view)
        result = self._normalised(view, "value", known)
        # After a test of its type alone, mypy knows the value's type too.
        is_tested_here = is_scalar(view) and not is_checked
        exact = view.kinds if is_tested_here and not is_one_group(known) else known
        if not (view.enum is None and exact in (Kind.STRING, Kind.BOOLEAN, Kind.NULL)):
            result = f"runtime.trusted({result})"
        return reachable([*lines, f"return {result}"])

    def _union(self, view: View, shape: Union) -> Lines:
        def build(member: View, known: Kind, is_checked: bool = False) -> Lines:
            if isinstance(shape_of(member), Leaf):
                return self._leaf(member, known, is_checked=is_checked)
            call = f"{self.function(member)}(value)"
            is_untyped = self._annotations.returned(member) == "Unchecked"
            return [f"return runtime.trusted({call})" if is_untyped else f"return {call}"]

        def candidates(members: list[View], known: Kind) -> Lines:
            lines = self._require(view) if shape.exclusive and len(members) > 1 else []
            # A class says more about a value than a wide type that also admits it.
            members = sorted(members, key=lambda member: member.is_anything)
            for member in members[:-1]:
                matches = self._checks.test_again(member, known)
                lines += when(matches, build(member, known, is_checked=True))
            return reachable(lines + build(members[-1], known))

        returns = self._annotations.returned(view)
        outcomes = Outcomes(
            "structure", returns, self.function, candidates, lambda _: [_REJECT], [_REJECT]
        )
        return dispatch(self._conditions, view, shape, outcomes)

    def _items(self, shape: Items) -> Lines:
        names = variables()
        if not shape.prefix:
            lines, result = self._each_item(shape.rest, "value", names, 1)
        else:
            item, result = names.claim("item"), names.claim("items")
            lines = [f"{result}: list[Unchecked] = []"]
            for index, child in enumerate(shape.prefix):
                checks, typed = self._convert(child, item, names)
                body = [f"{item} = value[{index}]", *checks, f"{result}.append({typed})"]
                lines += when(Test.of(f"len(value) > {index}"), body if child.kinds else [_REJECT])
            if shape.rest.kinds:
                rest = names.claim("rest")
                loop, typed = self._each_item(shape.rest, rest, names, 1)
                lines += [f"{rest} = value[{len(shape.prefix)}:]", *loop, f"{result} += {typed}"]
        return [
            *lines,
            f"return runtime.trusted(tuple({result}))" if shape.is_tuple else f"return {result}",
        ]

    def _entries(self, view: View, shape: Entries, target: str, skipped: str | None) -> Lines:
        """Fill the dict `target` with the properties whose keys are not in the set `skipped`."""
        names = variables()
        item = names.claim("item")

        def store(child: View) -> Lines:
            checks, typed = self._convert(child, item, names, _DEEPEST_INLINE_LIST)
            return reachable([*checks, f"{target}[key] = {typed}"])

        body: Lines = []
        for source, child in shape.by_pattern:
            matches = self._conditions.pattern(source, stem(view), "key")
            body += when(matches, reachable([*store(child), "continue"]))
        if view.leftovers and view.has_only_simple_keywords:
            body += unless(self._conditions.is_kind(Kind.STRING, "key"), _REJECT)
        body += store(shape.rest)
        if skipped:
            body = when(Test.comparing("key", "in", skipped).negated(), body)
        reads_item = not all(part.is_impossible for part in parts_of(shape))
        loop = block(
            f"for key, {item} in value.items()" if reads_item else "for key in value", body
        )
        return loop if skipped else [f"{target}: dict[Unchecked, Unchecked] = {{}}", *loop]

    def _struct(self, view: View, shape: Struct) -> Lines:
        if view.impossible_property is not None:
            return [_REJECT]
        names = variables()
        attributes = self.fields.of(view)
        variable_of = {a.key: names.claim(a.name.rstrip("_")) for a in attributes}
        required = {a.key: variable_of[a.key] for a in attributes if a.field.required}
        lines = fetch(required, "except KeyError", f"{_REJECT} from None")
        if shape.is_row:
            lines = [f"[{', '.join(required.values())}] = value"]
        elif view.has_only_simple_keywords:
            if view.is_closed:
                lines += unless(self._checks.objects.has_only_allowed_keys(view), _REJECT)
            for key, child in view.properties.items():
                if child.is_impossible and not view.is_closed:
                    lines += unless(has(key).negated(), _REJECT)
        name = str(self._annotations.of(view))
        draft = self._scope.table(f"draft_{snake_case(name)}", "", f"runtime.draft_of({name})")
        lines.append(f"draft = {draft}()")
        if shape.extra:
            lines += ["extra: dict[str, Unchecked] = {}", "draft.extra = extra"]
            keys = self._checks.objects.key_set(view, list(variable_of))
            if len(required) == len(attributes):
                has_more = Test.of(f"len(value) > {len(required)}")
            else:
                has_more = Test.of(f"{keys}.issuperset(value)").negated()
            lines += when(has_more, self._entries(view, shape.extra, "extra", keys))
        for attribute in attributes:
            lines += self._attribute(attribute, variable_of[attribute.key], names)
        return [*lines, f"draft.__class__ = {name}", f"frozen: {name} = draft", "return frozen"]

    def _attribute(self, attribute: Attribute, variable: str, names: Namespace) -> Lines:
        field, target = attribute.field, f"draft.{attribute.slot}"
        checks, typed = self._convert(field.view, variable, names)
        store = reachable([*checks, f"{target} = {typed}"])
        if field.required:
            return store
        read = f"{variable} = value[{field.key!r}]"
        absent = f"{target} = {attribute.when_absent}"
        if not field.conditional:
            return block(f"if {has(field.key).yes}", [read, *store]) + block("else", [absent])
        fits = self._checks.test(field.view, variable)
        keep = [f"extra[{field.key!r}] = {variable}"]
        if fits in (ALWAYS, NEVER):
            body = store if fits == ALWAYS else keep
        else:
            if is_scalar(field.view):
                store = [f"{target} = {self._normalised(field.view, variable)}"]
            body = block(f"if {fits.yes}", store) + block("else", keep)
        return [absent, *when(has(field.key), [read, *body])]
