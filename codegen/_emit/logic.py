"""The part of a check function that applies other schemas to the same value."""

from __future__ import annotations

from codegen._emit import wording
from codegen._emit.inline import Inliner
from codegen._emit.objects import has
from codegen._emit.text import (
    ALWAYS,
    NEVER,
    Lines,
    Test,
    all_of,
    any_of,
    block,
    mismatch,
    pass_on,
    unless,
    when,
)
from codegen._naming import snake_case
from codegen._nodes import Choice, Kind, Node
from codegen._shapes import is_scalar
from codegen._views import UNEVALUATED, View

_LONGEST_INLINE_SET = 60


def _selects(choice: Choice | None, branch: int) -> Test:
    if not (choice and choice.selector):
        return ALWAYS
    key, branches = choice.selector
    tags = tuple(tag for tag, at in branches.items() if at == branch)
    return Test.comparing(f"value.get({key!r})", "in", repr(tags))


def _only_requires(view: View) -> bool:
    """Whether all that it asks of an object is to have some properties."""
    is_simple = view.has_only_simple_keywords and not view.leftovers
    return (
        bool(view.required) and is_simple and all(p.is_anything for p in view.properties.values())
    )


def _some_keys(branches: list[View], is_exclusive: bool) -> Lines:
    """A choice whose branches only name the properties that they need."""
    tests = [all_of(map(has, branch.required)) for branch in branches]
    test = any_of(tests)
    if is_exclusive and len(tests) > 1:
        test = Test.comparing(" + ".join(f"({each.yes})" for each in tests), "==", "1")
    options = ", ".join(" with ".join(map(repr, branch.required)) for branch in branches)
    amount = "exactly" if is_exclusive else "at least"
    return unless(test, mismatch(f"an object with {amount} one of: {options}", "value"))


class Logic:
    def __init__(self, checks: Inliner) -> None:
        self._checks = checks

    def statements(self, view: View) -> Lines:
        lines: Lines = []
        for atom in view.atoms:
            if atom.choice:
                lines += self._choice(view, atom.choice)
            if "not" in atom.child:
                lines += self._not(view, atom.child["not"])
            if "then" in atom.child or "else" in atom.child:
                lines += self._conditional(view, atom)
            if view.kinds is Kind.OBJECT:
                for key, node in atom.dependent_schemas.items():
                    lines += when(has(key), self._apply(view, node))
        if view.kinds in UNEVALUATED:
            for atom in view.unevaluated(view.kinds, static=False):
                lines += self._unevaluated(view, atom)
        return lines

    def _test(self, parent: View, node: Node) -> Test:
        return self._checks.test_again(parent.views.of([node], parent.kinds), parent.kinds)

    def _apply(self, parent: View, node: Node | None) -> Lines:
        if node is None:
            return []
        view = parent.views.of([node], parent.kinds)
        if not view.atoms and view.kinds == parent.kinds:
            return []
        if is_scalar(view):
            expected = wording.describe(view if view.kinds else parent.views.of([node]))
            return unless(self._test(parent, node), mismatch(expected, "value"))
        return pass_on(f"{self._checks.function(view)}(value)")

    def _choice(self, parent: View, choice: Choice) -> Lines:
        branches = [parent.views.of([node], parent.kinds) for node in choice.branches]
        if selector := choice.selector:
            tags = Test.of(f"value.get({selector.key!r}) in {tuple(selector.branches)!r}")
            expected = wording.one_of(list(selector.branches))
            lines = unless(tags, f"return runtime.wrong_tag(value, {selector.key!r}, {expected!r})")
            for at, branch in enumerate(choice.branches):
                lines += when(_selects(choice, at), self._apply(parent, branch))
            return lines
        branches = [branch for branch in branches if branch.kinds]
        if not choice.exclusive:
            branches = list(dict.fromkeys(branches))
        if not branches:
            return [mismatch("a value of another type", "value")]
        if parent.kinds is Kind.OBJECT and all(map(_only_requires, branches)):
            return _some_keys(branches, choice.exclusive)
        functions = ", ".join(map(self._checks.function, branches))
        call = f"runtime.{'one_of' if choice.exclusive else 'any_of'}(value, {functions})"
        return pass_on(call)

    def _not(self, parent: View, node: Node) -> Lines:
        view = parent.views.of([node])
        if view.is_anything:
            expected = "no value here"
        elif is_scalar(view):
            expected = f"anything but {wording.describe(view)}"
        elif _only_requires(view):
            together = " together with ".join(map(repr, view.required))
            expected = f"an object without {together}"
        else:
            expected = "a value that the schema under `not` refuses"
        return unless(self._test(parent, node).negated(), mismatch(expected, "value"))

    def _conditional(self, view: View, atom: Node) -> Lines:
        test = self._test(view, atom.child["if"])
        then, otherwise = (self._apply(view, atom.child.get(key)) for key in ("then", "else"))
        if then and otherwise and test not in (ALWAYS, NEVER):
            return block(f"if {test.yes}", then) + block("else", otherwise)
        return when(test, then) + when(test.negated(), otherwise)

    # `unevaluatedProperties` and `unevaluatedItems`, where the answer depends on the value

    def _unevaluated(self, view: View, atom: Node) -> Lines:
        child = view.views.of([atom.child[UNEVALUATED[view.kinds]]])
        if view.kinds is Kind.OBJECT and not child.kinds:
            body = [mismatch("a property that the schema allows here", "key", ("key",))]
        elif body := self._checks.statements(child, "item", ("key",)):
            body.insert(0, "item = value[key]")
        else:
            return []
        keys = "value" if view.kinds is Kind.OBJECT else "range(len(value))"
        return [
            f"evaluated = {self._evaluated(view, atom, is_owner=True)}",
            *block(
                f"for key in {keys}", when(Test.comparing("key", "in", "evaluated").negated(), body)
            ),
        ]

    def _evaluated(self, view: View, node: Node, is_owner: bool = False) -> str:
        """An expression for the keys or indices which `node` evaluates in a valid `value`."""
        if view.views.is_static(node, view.kinds):
            first, *rest = self._evaluated_body(view, node, is_owner)
            if not rest:
                return first.removeprefix("return ")
        name = snake_case(node.site.name) if node.site else "value"

        def write(name: str) -> Lines:
            header = f"def {name}(value: Unchecked) -> set[object]"
            return block(header, self._evaluated_body(view, node, is_owner))

        key = ("evaluated", node, view.kinds, is_owner)
        return self._checks.scope.function(key, lambda: f"evaluated_by_{name}", write) + "(value)"

    def _evaluated_body(self, view: View, node: Node, is_owner: bool) -> Lines:
        kind, views = view.kinds, view.views
        if views.evaluates_all(node, kind) or (not is_owner and UNEVALUATED[kind] in node.child):
            return [f"return set({'value' if kind is Kind.OBJECT else 'range(len(value))'})"]
        atoms = views.closure(node)[0]
        if kind is Kind.OBJECT:
            names = dict.fromkeys(repr(name) for atom in atoms for name in atom.properties)
            start = "{" + ", ".join(names) + "}" if names else "set()"
            if len(start) > _LONGEST_INLINE_SET:
                start = f"set({self._checks.scope.constant('evaluated', f'frozenset({start})')})"
            found = any_of(
                self._checks.conditions.pattern(source, "key", "str(key)")
                for atom in atoms
                for source in atom.pattern_properties
            )
            search = f"key for key in value if {found.yes}"
        else:
            start = f"set(range({max((len(atom.prefix_items) for atom in atoms), default=0)}))"
            found = any_of(
                self._checks.test(views.of([atom.child["contains"]]), "item")
                for atom in atoms
                if "contains" in atom.child
            )
            search = f"index for index, item in enumerate(value) if {found.yes}"
        lines = [f"evaluated: set[object] = {start}"]
        if found != NEVER:
            lines.append(f"evaluated.update({search})")

        def add(test: Test, *nodes: Node | None) -> Lines:
            kept = [node for node in nodes if node and views.closure(node)[0]]
            return when(test, [f"evaluated |= {self._evaluated(view, each)}" for each in kept])

        for atom in atoms:
            for at, branch in enumerate(atom.choice.branches if atom.choice else ()):
                lines += add(all_of([_selects(atom.choice, at), self._test(view, branch)]), branch)
            if condition := atom.child.get("if"):
                test = self._test(view, condition)
                lines += add(test, condition, atom.child.get("then"))
                lines += add(test.negated(), atom.child.get("else"))
            if kind is Kind.OBJECT:
                for key, dependent in atom.dependent_schemas.items():
                    lines += add(has(key), dependent)
        return [*lines, "return evaluated"] if lines[1:] else [f"return {start}"]
