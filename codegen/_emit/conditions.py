"""Expressions for what a view says about a value itself: its type, size, bounds and pattern."""

from __future__ import annotations

import functools
import math

from codegen._drafts import Dialect
from codegen._emit.scope import Scope, stem
from codegen._emit.text import ALWAYS, NEVER, Test, all_of, any_of, literal
from codegen._nodes import KIND_GROUPS, NO_KIND, Kind, kind_of
from codegen._tensors import element_bounds
from codegen._views import Limit, View
from codegen.runtime import INT_MAX, INT_MIN, Unchecked

_CLASSES = {
    Kind.OBJECT: "dict",
    Kind.ARRAY: "list",
    Kind.TUPLE: "tuple",
    Kind.TENSOR: "TensorValue",
    Kind.BYTES: "bytes",
    Kind.STRING: "str",
    Kind.BOOLEAN: "bool",
}
_LONGEST_INLINE_SET = 60
_LARGEST_EXACT_FLOAT = 2**53


def size_test(subject: str, low: int, high: int | None) -> Test:
    if low == high:
        return Test.comparing(subject, "==", str(low))
    if high is None:
        return Test(f"{subject} >= {low}", f"{subject} < {low}") if low else ALWAYS
    if not low:
        return Test(f"{subject} <= {high}", f"{subject} > {high}")
    return Test.of(f"{low} <= {subject} <= {high}")


class Conditions:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self._dialect = scope.dialect
        self.is_kind = functools.cache(self._is_kind)
        self.holds = functools.cache(self._holds)

    def _is_kind(self, kinds: Kind, value: str) -> Test:
        """Tell groups of kinds apart by type alone."""
        classes = [_CLASSES[kind] for kind in _CLASSES if kind in kinds]
        tests = []
        if self._dialect is Dialect.JSON:
            # Loaders give subclasses of these, such as OrderedDict.
            loose = [name for name in classes if name != "bool"]
            classes = [name for name in classes if name == "bool"]
            if loose:
                tests.append(Test.instance(value, *loose))
        if kinds & Kind.NUMBER:
            classes = ["float", "int", *classes]
        if self.scope.in_memory and Kind.TENSOR in kinds:
            classes.remove("TensorValue")
            tests.append(Test.comparing(f"type({value}).__name__", "==", "'TensorValue'"))
        tests += [Test.comparing(f"type({value})", "is", name) for name in classes]
        if Kind.NULL in kinds:
            tests.append(Test.comparing(value, "is", "None"))
        return any_of(tests)

    def _holds(self, view: View, value: str, known: Kind = Kind.ALL) -> Test:
        """Test the view's own limits on a value whose type is one of the `known` kinds."""
        known &= view.views.universe
        groups = [group for group in KIND_GROUPS if group & known]
        limits = {
            group: self._limits(view, group, value, is_typed=len(groups) == 1)
            for group in groups
            if group & view.kinds
        }
        if len(groups) == 1:
            return limits.get(groups[0], NEVER)
        if len(limits) == len(groups) and view.enum is None:
            if Kind.NUMBER in limits:
                limits[Kind.NUMBER] = self._limits(view, Kind.NUMBER, value, is_typed=True)
            return all_of(
                any_of([self.is_kind(group, value).negated(), test])
                for group, test in limits.items()
                if not (group is Kind.NUMBER and self._is_any_number(view))
            )
        unlimited = NO_KIND
        tests = []
        for group, test in limits.items():
            if test == ALWAYS:
                unlimited |= group
            elif group is Kind.NUMBER or self._needs_no_type_test(view, group):
                tests.append(test)
            else:
                tests.append(all_of([self.is_kind(group, value), test]))
        return any_of([*tests, self.is_kind(unlimited, value)])

    def pattern(self, source: str, hint: str, text: str) -> Test:
        name = self.scope.constant(f"{hint}_pattern", f"runtime.ecma_pattern({source!r})")
        return Test.of(f"{name}({text})")

    def _format(self, name: str, text: str) -> Test:
        hint = f"{name.replace('-', '_')}_format"
        return Test.of(f"{self.scope.constant(hint, f'runtime.string_format({name!r})')}({text})")

    def _is_any_number(self, view: View) -> bool:
        return Kind.NUMBER in view.kinds and not (
            any(view.number_range) or view.limits("multipleOf")
        )

    def _needs_no_type_test(self, view: View, group: Kind) -> bool:
        if group is Kind.STRING and self._dialect is Dialect.JSON and len(view.atoms) == 1:
            return list(view.atoms[0].limits) == ["enum"] and len(view.enum or ()) == 1
        return group is Kind.BOOLEAN

    def _limits(self, view: View, group: Kind, value: str, is_typed: bool) -> Test:
        tests = []
        members = view.enum and [member for member in view.enum if kind_of(member) & group]
        if members == []:
            return NEVER
        if group is Kind.NUMBER:
            tests += self._number(view, value, is_typed)
        if members:
            tests.append(self._is_among(members, group, value, stem(view)))
        if group is Kind.STRING:
            tests.append(size_test(f"len({value})", *view.size_range("Length")))
            tests += [self.pattern(source, stem(view), value) for source in view.limits("pattern")]
            tests += [self._format(name, value) for name in view.limits("format")]
        elif group is Kind.ARRAY:
            tests.append(size_test(f"len({value})", *view.length_range))
        elif group is Kind.OBJECT:
            tests.append(size_test(f"len({value})", *view.size_range("Properties")))
        elif group is Kind.TUPLE and view.looks_inside(group):
            tests.append(Test.comparing(f"len({value})", "==", str(len(view.tuple_items))))
        elif group is Kind.BYTES:
            tests += [
                size_test(f"len({value})", rule.get("minLength", 0), rule.get("maxLength"))
                for rule in view.limits("bytes")
            ]
        elif group is Kind.TENSOR:
            tests += [self._tensor(rule, value) for rule in view.limits("tensor")]
        return all_of(tests)

    def _is_among(self, members: list[Unchecked], group: Kind, value: str, hint: str) -> Test:
        if group is Kind.NULL or (group is Kind.BOOLEAN and len(members) == 2):
            return ALWAYS
        if group is Kind.BOOLEAN:
            return Test.comparing(value, "is", literal(members[0]))
        if group in (Kind.ARRAY, Kind.OBJECT):
            return Test.of(f"runtime.is_among({value}, {literal(members)})")
        if len(members) == 1:
            return Test.comparing(value, "==", literal(members[0]))
        values = "{" + ", ".join(map(literal, members)) + "}"
        if len(values) > _LONGEST_INLINE_SET:
            values = self.scope.constant(f"{hint}_values", f"frozenset({values})")
        return Test.comparing(value, "in", values)

    def _number(self, view: View, value: str, is_typed: bool) -> list[Test]:
        low, high = view.number_range
        is_int = Test.comparing(f"type({value})", "is", "int")
        is_float = Test.comparing(f"type({value})", "is", "float")
        is_int64 = Test.of(f"runtime.is_int64({value})")
        whole_only = Kind.FRACTION not in view.kinds
        limited = self._dialect is not Dialect.JSON and view.enum is None
        fits = low and high and low.value >= INT_MIN and high.value <= INT_MAX
        if self._dialect is Dialect.RECORD:
            kind = is_int if whole_only else is_float
        elif view.enum is not None:
            kind = ALWAYS if is_typed else any_of([is_int, is_float])
        elif whole_only:
            kind = any_of([is_int, Test.of(f"runtime.is_whole({value})")])
        elif not (low or high):
            is_finite = all_of([is_float, Test.of(f"isfinite({value})")])
            kind = any_of([is_finite, is_int64 if limited else is_int])
        elif limited and not fits:
            kind = any_of([is_float, is_int64])
        else:
            kind = ALWAYS if is_typed else any_of([is_float, is_int])

        ends = ["", ""]
        if view.enum is None and not whole_only:
            if low or high or self._dialect is Dialect.RECORD:
                ends = ["-inf < ", " < inf"]
        elif limited and self._dialect is Dialect.SPACE:
            ends = ["runtime.INT_MIN <= ", " <= runtime.INT_MAX"]
            low = low if low and low.value >= INT_MIN else None
            high = high if high and high.value <= INT_MAX else None
        if low:
            ends[0] = f"{_bound(low, whole_only)} {'<' if low.is_exclusive else '<='} "
        if high:
            ends[1] = f" {'<' if high.is_exclusive else '<='} {_bound(high, whole_only)}"
        if low and not ends[1]:
            ends = ["", f" {'>' if low.is_exclusive else '>='} {_bound(low, whole_only)}"]
        tests = [kind, Test.of(value.join(ends)) if any(ends) else ALWAYS]
        for divisor in view.limits("multipleOf"):
            if type(divisor) is int:
                tests.append(Test.comparing(f"{value} % {divisor}", "==", "0"))
            else:
                tests.append(Test.of(f"runtime.is_multiple({value}, {divisor!r})"))
        return tests

    def _tensor(self, rule: dict[str, Unchecked], value: str) -> Test:
        tests = [
            Test.comparing(f"{value}.dtype", "==", literal(rule["dtype"])),
            Test.comparing(f"{value}.shape", "==", literal(tuple(map(int, rule["shape"])))),
        ]
        if bounds := element_bounds(rule):
            check = f"runtime.element_check{literal((rule['dtype'], *bounds))}"
            tests.append(Test.of(f"{self.scope.constant('in_bounds', check)}({value}.data)"))
        return all_of(tests)


def _bound(bound: Limit, whole_only: bool) -> str:
    """Python compares numbers of the same type fastest."""
    number = bound.value
    if abs(number) > _LARGEST_EXACT_FLOAT:
        return repr(number)
    return repr(int(number) if whole_only and number == math.floor(number) else float(number))
