"""Small numbers, texts, bytes and tensors."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import chain, islice

from codegen._nodes import Kind, Node
from codegen._targets.benchmark_file import TensorValue
from codegen._tensors import common_tensor
from codegen._views import View
from codegen.changes._automata import shortest_text
from codegen.changes._logic import Demand, Logic, Unlike
from codegen.changes._outcomes import LONGEST, TOO_LARGE, Found, Outcome, Undecided
from codegen.runtime import Unchecked, ecma_pattern, is_multiple

_TRIES = 64
_MALFORMED = ("?", "\\", "(", "{ }")


def scalar(
    kind: Kind,
    view: View,
    demands: Sequence[Demand],
    logic: Logic,
    draw: Callable[[list[Node]], Iterable[object]],
) -> Outcome:
    def unlike(keyword: str) -> list[Unchecked]:
        return [each.limit for each in demands if isinstance(each, Unlike) and each[0] == keyword]

    listed = [value for values in unlike("enum") for value in values]
    if kind is Kind.STRING:
        excluded = {value for value in listed if isinstance(value, str)}
        return _text(view, unlike("pattern"), unlike("format"), excluded, logic, draw)
    if kind is Kind.BYTES:
        rules = view.limits("bytes")
        length = int(max([0, *(rule.get("minLength", 0) for rule in rules)]))
        if any(rule.get("maxLength", length) < length for rule in rules):
            return None
        return TOO_LARGE if length > LONGEST else Found(bytes(length))
    if kind is Kind.TENSOR:
        return _tensor(view.limits("tensor"), unlike("tensor"))
    numbers = {value for value in listed if type(value) in (int, float)}
    return _number(view, kind is Kind.INTEGER, unlike("multipleOf"), numbers)


def _number(view: View, is_whole: bool, divisors: list[float], excluded: set[float]) -> Outcome:
    low, high = view.number_range
    if low and high and (low.value, low.is_exclusive or high.is_exclusive) > (high.value, False):
        return None

    def fits(number: float) -> bool:
        return (
            (number % 1 == 0) is is_whole
            and not (low and (number, False) < low)
            and not (high and (high.value, False) < (number, high.is_exclusive))
            and all(is_multiple(number, each) for each in view.limits("multipleOf"))
            and not any(is_multiple(number, each) for each in divisors)
            and number not in excluded
        )

    def multiples(step: Fraction) -> tuple[list[float], bool]:
        """Those nearest to zero, and whether they are all that the range has."""
        first = math.floor(Fraction(low.value) / step) if low else -math.inf
        last = math.ceil(Fraction(high.value) / step) if high else math.inf
        start, reach = int(min(max(0, first), last)), len(excluded) + _TRIES
        counts = range(int(max(first, start - reach)), int(min(last, start + reach)) + 1)
        exact = (n * step for n in sorted(counts, key=lambda n: (abs(n), n < 0)))
        numbers = [int(x) if x.denominator == 1 else float(x) for x in exact if abs(x) < 2**1000]
        is_all = len(counts) == last - first + 1 and max(-first, last) * step < 2**53
        return numbers, is_all

    units = [Fraction(str(each)) for each in (*view.limits("multipleOf"), *[1] * is_whole)]
    candidates: Iterable[float]
    if units:
        step = Fraction(
            math.lcm(*(unit.numerator for unit in units)),
            math.gcd(*(unit.denominator for unit in units)),
        )
        if any(step % Fraction(str(each)) == 0 for each in (*divisors, *[1] * (not is_whole))):
            return None
        candidates, is_all = multiples(step)
    else:
        ends = [end.value for end in (low, high) if end]
        is_all = len(ends) == 2 and ends[0] == ends[1]
        finer = (multiples(Fraction(1, n))[0] for n in (2, 10, 100, 10**4, 10**8))
        middle = [ends[0] / 2 + ends[-1] / 2] if ends and max(map(abs, ends)) < 2**53 else []
        candidates = chain(chain.from_iterable(finer), ends, middle)
    # Past 64 bits a space has only floats, which are also shorter to write.
    huge = [end.value for end in (low, high) if end and 2**63 <= abs(end.value) < 1e308]
    floats = (math.nextafter(end, side) for end in huge for side in (math.inf, -math.inf))
    ordered = sorted([*floats, *candidates], key=lambda each: abs(each) >= 2**63)
    found = next(map(Found, filter(fits, ordered)), None)
    return found or (None if is_all else Undecided("no number was found between its limits"))


def _text(
    view: View,
    wrong_patterns: list[str],
    wrong_formats: list[str],
    excluded: set[str],
    logic: Logic,
    draw: Callable[[list[Node]], Iterable[object]],
) -> Outcome:
    patterns, formats = view.limits("pattern"), view.limits("format")
    shortest, longest = view.size_range("Length")
    if {*patterns} & {*wrong_patterns} or {*formats} & {*wrong_formats}:
        return None
    first = shortest_text(patterns, wrong_patterns, excluded, shortest, longest)
    if first is None:
        return None

    def has_format(text: str, name: str) -> bool:
        return logic.meets(logic.limit(Kind.STRING, "format", name), text)

    def fits(text: object) -> bool:
        return (
            isinstance(text, str)
            and shortest <= len(text) <= (len(text) if longest is None else longest)
            and text not in excluded
            and all(ecma_pattern(each)(text) for each in patterns)
            and not any(ecma_pattern(each)(text) for each in wrong_patterns)
            and all(has_format(text, each) for each in formats)
            and not any(has_format(text, each) for each in wrong_formats)
        )

    def candidates() -> Iterator[object]:
        if isinstance(first, Found):
            if not first.value:  # a letter is easier to see than no text
                yield "a"
            yield first.value
        for atom in view.atoms:
            yield from (*atom.annotations("default"), *chain(*_examples(atom)))
        limits = [logic.limit(Kind.STRING, "format", each) for each in formats]
        for text in islice(draw(limits), _TRIES) if formats else ():
            yield from (text, str(text).ljust(shortest, "a"), str(text).rjust(shortest, "a"))
        yield from (each.ljust(shortest, each[0]) for each in _MALFORMED if shortest <= LONGEST)
        # What the automata leave out, such as a lookahead, often turns on one kind of character.
        for hint in ("^a", "^0", "^A", "[^a-zA-Z0-9]", "^[^a-zA-Z0-9]", "[^a-zA-Z0-9]$", "..."):
            other = shortest_text([*patterns, hint], wrong_patterns, excluded, shortest, longest)
            if isinstance(other, Found):
                yield other.value

    if found := next(map(Found, filter(fits, candidates())), None):
        return found
    return first if isinstance(first, Undecided) else Undecided("patterns or formats are too hard")


def _examples(node: Node) -> list[list[object]]:
    return [each for each in node.annotations("examples") if isinstance(each, list)]


def _tensor(rules: list[Unchecked], wrong: list[Unchecked]) -> Outcome:
    import numpy

    def type_of(rule: Unchecked) -> tuple[str, tuple[int, ...]]:
        return rule["dtype"], tuple(map(int, rule["shape"]))

    if not rules:
        longer = 1 + max([0, *(math.prod(rule["shape"]) for rule in wrong)])
        rules = [{"dtype": "uint8", "shape": [int(longer)]}]
    if len(set(map(type_of, rules))) > 1:
        return None
    name, shape = type_of(rules[0])
    dtype: Unchecked = numpy.dtype("uint8" if name == "bool" else name).newbyteorder("<")
    widest: Unchecked = (numpy.finfo if dtype.kind == "f" else numpy.iinfo)(dtype)

    def bounds(rule: Unchecked) -> list[Unchecked]:
        """In the tensor's own type, as its check compares them."""
        tensor = common_tensor([rule])
        assert tensor
        ends = (numpy.array(end, dtype) for end in (tensor.minimum, tensor.maximum))
        return [
            numpy.broadcast_to(end.clip(widest.min, widest.max), math.prod(shape)) for end in ends
        ]

    lows, highs = zip(*map(bounds, rules), strict=True)
    low, high = numpy.max(lows, axis=0), numpy.min(highs, axis=0)
    others = [bounds(rule) for rule in wrong if type_of(rule) == (name, shape)]
    if (low > high).any() or any(((a <= low) & (high <= b)).all() for a, b in others):
        return None
    values = numpy.zeros(low.shape, dtype).clip(low, high)
    for least, most in others:
        if ((least <= values) & (values <= most)).all():
            at = numpy.flatnonzero((low < least) | (high > most))[0]
            edge, limit, sign = (
                (most[at], high[at], 1) if high[at] > most[at] else (least[at], low[at], -1)
            )
            near = edge.item() + sign * max(1, abs(edge.item()) // 2)
            values[at] = near if sign * near < sign * limit.item() else limit
    if any(((a <= values) & (values <= b)).all() for a, b in others):
        return Undecided("several tensors of one shape overlap")
    return Found(TensorValue(name, shape, values.tobytes()))
