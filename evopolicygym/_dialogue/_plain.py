"""Spaces and values in the plain JSON that a model reads and writes.

A tensor is nested arrays, a tuple is an array, and bytes are base64. The schemas keep to what chat
servers accept, so they may allow more than the space does. Servers ignore or refuse some limits,
so the descriptions say them in words.
"""

from __future__ import annotations

import base64
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Final, TypeAlias

from msgspec import json

from evopolicygym.policy import PolicyValue, TensorValue

if TYPE_CHECKING:
    from codegen import Form, Resolved

Object: TypeAlias = dict[str, Any]

# A server that compiles a schema to a grammar unrolls each count, and fails on a large one.
_LARGEST_COUNT: Final = 256
_MOST_PLACES: Final = 2000
_DEEPEST: Final = 12
_TYPES: Final = {str: "string", bool: "boolean", int: "integer", float: "number"}
_ELEMENTS: Final[dict[str, set[type]]] = {"b": {bool}, "f": {int, float}}


def json_text(value: object) -> str:
    return json.encode(value).decode()


def to_plain(value: PolicyValue) -> Any:
    match value:
        case dict():
            return {key: to_plain(item) for key, item in value.items()}
        case list() | tuple():
            return [to_plain(item) for item in value]
        case bytes():
            return base64.b64encode(value).decode()
        case TensorValue():
            array = value.to_numpy()
            if array.dtype.kind == "f":  # the fewest digits that name the same element
                array = array.astype(str).astype(float)
            return array.tolist()
    return value


def from_plain(value: Any, place: Resolved) -> Any:
    """`value` with the tensors, tuples and bytes that `place` wants, wherever it can have them."""
    if not place.asks_for("tensor", "bytes", "tuple"):
        return value
    readings = [each for form in place.forms for each in _readings(value, form)]
    return next(filter(place.accepts, readings), readings[0] if readings else value)


def _readings(value: Any, form: Form) -> Iterator[Any]:
    try:
        match form.kind, value:
            case "object", dict():
                yield {key: from_plain(item, form.at(key)) for key, item in value.items()}
            case "array" | "tuple", list():
                items = [from_plain(item, form.item(at)) for at, item in enumerate(value)]
                yield tuple(items) if form.kind == "tuple" else items
            case "bytes", str():
                yield base64.b64decode(value, validate=True)
            case "tensor", list() | int() | float():
                yield _tensor(value, form.tensor.dtype if form.tensor else "float64")
            case kind, _ if kind not in ("object", "array", "tuple", "bytes", "tensor"):
                if form.accepts(value):
                    yield value
    except (ValueError, ArithmeticError):
        return


def _tensor(value: Any, dtype: str) -> TensorValue:
    """Floats are rounded to the dtype. Nothing else may change, and nothing is coerced."""
    import numpy

    given = numpy.array(value, dtype=object)
    allowed = _ELEMENTS.get(numpy.dtype(dtype).kind, {int})
    if not set(map(type, given.flat)) <= allowed:
        raise ValueError(f"it is no array of {dtype}")
    with numpy.errstate(over="raise"):
        array = given.astype(dtype)
    if array.dtype.kind != "f" and array.tolist() != given.tolist():
        raise ValueError(f"it is out of the range of {dtype}")
    return TensorValue.from_numpy(array)


def enum_schema(values: Iterable[Any]) -> Object:
    listed = list(values)
    types = {_TYPES.get(type(value)) for value in listed}
    return ({"type": types.pop()} if len(types) == 1 and None not in types else {}) | {
        "enum": listed
    }


class Simplifier:
    """Writes a space out with no references. Where it recurs, or grows huge, anything is allowed."""

    def __init__(self) -> None:
        self._path: list[Resolved] = []
        self._room = _MOST_PLACES

    def schema(self, place: Resolved) -> Object:
        self._room -= 1
        is_too_much = self._room < 0 or len(self._path) > _DEEPEST or not place.is_complete
        if place.is_anything or place in self._path or is_too_much:
            return _described({}, place.description or place.title)
        self._path.append(place)
        options = _distinct(map(self.of_form, place.intended_forms))
        self._path.pop()
        return options[0] if len(options) == 1 else {"anyOf": options} if options else {}

    def of_form(self, form: Form) -> Object:
        schema: Object = {"type": form.kind}
        notes: list[str] = []
        match form.kind:
            case "enum":
                schema = enum_schema(form.values or ())
            case "integer" | "number":
                schema |= _limits(("minimum", "maximum"), form.bounds)
                notes = [_span(*form.bounds), *(f"A multiple of {n:g}." for n in form.multiple_of)]
            case "string":
                schema |= _counts(("minLength", "maxLength"), form.length)
                notes = [_span(form.length[0] or None, form.length[1], " characters")]
                notes += [f"It matches the pattern {pattern}" for pattern in form.patterns]
            case "bytes":
                schema, notes = {"type": "string"}, ["Bytes, in base64."]
            case "tensor":
                schema, notes = _tensor_schema(form)
            case "array" | "tuple":
                schema = self._array(form)
                notes = [_span(form.length[0] or None, form.length[1], " items")]
                notes += ["No item is repeated."] * form.has_unique_items
            case "object":
                schema = self.of_object(form)
        return _described(schema, form.description or form.title, *notes)

    def of_object(self, form: Form, without: str | None = None) -> Object:
        kept = {key: at for key, at in form.properties.items() if key != without and at.forms}
        schema: Object = {
            "type": "object",
            "properties": {key: self.schema(place) for key, place in kept.items()},
            "required": [key for key in form.required if key in kept],
        }
        if form.pattern_properties or form.others.is_anything:
            return schema | {"additionalProperties": True}
        return schema | {
            "additionalProperties": bool(form.others.forms) and (self.schema(form.others) or True)
        }

    def _array(self, form: Form) -> Object:
        prefix = [self.schema(place) for place in form.prefix]
        is_open = form.length[1] is None or form.length[1] > len(prefix)
        options = _distinct(prefix + [self.schema(form.items)] * is_open)
        # Some servers demand `items`, and some of those know no `prefixItems`.
        items = options[0] if len(options) == 1 else {"anyOf": options} if options else {}
        schema = {"type": "array", "items": items} | _counts(("minItems", "maxItems"), form.length)
        return schema | ({"prefixItems": prefix} if len(options) > 1 else {})


def _tensor_schema(form: Form) -> tuple[Object, list[str]]:
    if not (tensor := form.tensor):
        return {"type": "array", "items": {}}, ["Numbers, in nested arrays."]
    kind = {"b": "boolean", "f": "number"}.get(tensor.dtype[0], "integer")
    low, high = tensor.minimum, tensor.maximum
    schema: Object = {"type": kind}
    notes = [f"An array of shape {list(tensor.shape)}."] if tensor.shape else []
    if isinstance(low, tuple) or isinstance(high, tuple):
        notes.append(f"Its elements, in order, are from {low} to {high}.")
    elif kind != "boolean":
        schema |= _limits(("minimum", "maximum"), (low, high))
        notes.append(_span(schema.get("minimum"), schema.get("maximum")))
    for size in reversed(tensor.shape):
        counts = _counts(("minItems", "maxItems"), (size, size))
        schema = {"type": "array", "items": schema} | counts
    return schema, notes


def _limits(keywords: Sequence[str], ends: Sequence[float | None]) -> Object:
    pairs = zip(keywords, ends, strict=True)
    return {keyword: end for keyword, end in pairs if end is not None and abs(end) < 2**53}


def _counts(keywords: Sequence[str], ends: Sequence[int | None]) -> Object:
    pairs = zip(keywords, ends, strict=True)
    return {keyword: end for keyword, end in pairs if end and end <= _LARGEST_COUNT}


def _span(low: float | None, high: float | None, unit: str = "") -> str:
    if low is None:
        return "" if high is None else f"At most {high}{unit}."
    if high is None:
        return f"At least {low}{unit}."
    return f"Exactly {low}{unit}." if low == high else f"From {low} to {high}{unit}."


def _described(schema: Object, *sentences: str | None) -> Object:
    text = " ".join(filter(None, sentences))
    return schema | {"description": text} if text else schema


def _distinct(schemas: Iterable[Object]) -> list[Object]:
    return list({json_text(schema): schema for schema in schemas}.values())
