"""What a check says that it expected."""

from __future__ import annotations

from codegen._nodes import KIND_GROUPS, Kind
from codegen._views import View
from codegen.runtime import Unchecked, show

_MOST_VALUES_SHOWN = 12
_NOUNS = {
    Kind.OBJECT: "an object",
    Kind.ARRAY: "a list",
    Kind.TUPLE: "a tuple",
    Kind.TENSOR: "a tensor",
    Kind.BYTES: "bytes",
    Kind.STRING: "a string",
    Kind.NUMBER: "a number",
    Kind.BOOLEAN: "a boolean",
    Kind.NULL: "null",
}


def describe(view: View) -> str:
    """The view's own limits in words, leaving out what is inside containers."""
    if view.is_impossible:
        return "no value here"
    limits = _either([_describe(view, kind) for kind in KIND_GROUPS if kind & view.kinds])
    if not view.enum:
        return limits
    # Other limits may rule out a listed value, which must not be told that it is not listed.
    is_narrowed = limits != describe_kinds(view.kinds)
    return one_of(view.enum) + f" that is also {limits}" * is_narrowed


def describe_kinds(kinds: Kind) -> str:
    return _either([_noun(kinds, kind) for kind in KIND_GROUPS if kind & kinds]) or "no value here"


def one_of(values: list[Unchecked]) -> str:
    if len(values) == 1:
        return show(values[0])
    more = len(values) - _MOST_VALUES_SHOWN
    shown = ", ".join(map(show, values[:_MOST_VALUES_SHOWN]))
    return f"one of {shown}" + (f" and {more} more" if more > 0 else "")


def matching(pattern: str) -> str:
    return f"matching {pattern if pattern.isprintable() else repr(pattern)}"


def amount(low: int, high: int | None, noun: str, plural: str = "") -> str:
    """Such as "1 to 5 items"; empty if any number will do."""
    plural = plural or f"{noun}s"
    if high is None:
        return f"at least {low} {noun if low == 1 else plural}" if low else ""
    count = str(high) if low == high else f"{low} to {high}" if low else f"at most {high}"
    return f"{count} {noun if high == 1 else plural}"


def _either(phrases: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(phrases[:-1]), *phrases[-1:]]))


def _noun(kinds: Kind, group: Kind) -> str:
    return "an integer" if group is Kind.NUMBER and Kind.FRACTION not in kinds else _NOUNS[group]


def _describe(view: View, kind: Kind) -> str:
    words = [_noun(view.kinds, kind)]
    size = ""
    if kind is Kind.NUMBER:
        words += _numbers(view)
    elif kind is Kind.STRING:
        size = amount(*view.size_range("Length"), "character")
    elif kind is Kind.ARRAY:
        size = amount(*view.length_range, "item")
    elif kind is Kind.OBJECT:
        size = amount(*view.size_range("Properties"), "property", "properties")
    elif kind is Kind.TUPLE and view.looks_inside(kind):
        size = amount(len(view.tuple_items), len(view.tuple_items), "item")
    elif kind is Kind.BYTES:
        for rule in view.limits("bytes"):
            return amount(rule.get("minLength", 0), rule.get("maxLength"), "byte") or "bytes"
    elif kind is Kind.TENSOR:
        return " and ".join(map(_tensor, view.limits("tensor"))) or words[0]
    if size:
        words.append(f"of {size}")
    if kind is Kind.STRING:
        words += [f"in the format {name!r}" for name in dict.fromkeys(view.limits("format"))]
        words += [matching(pattern) for pattern in view.limits("pattern")]
    return " ".join(words)


def _numbers(view: View) -> list[str]:
    low, high = view.number_range
    if low and high and not (low.is_exclusive or high.is_exclusive):
        limits = [f"from {low.value} to {high.value}"]
    else:
        limits = [
            f"{exclusive if bound.is_exclusive else inclusive} {bound.value}"
            for bound, exclusive, inclusive in (
                (low, "above", "of at least"),
                (high, "below", "of at most"),
            )
            if bound
        ]
    limits += [f"divisible by {divisor}" for divisor in view.limits("multipleOf")]
    return [" and ".join(limits)] if limits else []


def _tensor(rule: dict[str, Unchecked]) -> str:
    bounds = [f"{key} {show(rule[key])}" for key in ("minimum", "maximum") if key in rule]
    text = f"a tensor of {rule['dtype']} with shape {tuple(rule['shape'])}"
    return ", ".join([text, *bounds])
