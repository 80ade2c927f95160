"""The Gymnasium space of a schema.

A space for observations has only to hold every observation, so it may be wider than the schema.
One for actions is sampled from, so a keyword that would make its samples illegal is refused.
"""

from __future__ import annotations

import math
import re
import string
from collections.abc import Callable, Sequence
from copy import deepcopy
from operator import index
from typing import NoReturn

import numpy
from gymnasium import spaces

from codegen import compile_space
from codegen._tensors import element_bounds
from codegen.runtime import ABSENT, Unchecked, identity
from evopolicygym._episode.spaces import Schema
from evopolicygym.authoring.gymnasium._codec import (
    Codec,
    UnsupportedSpaceError,
    dict_codec,
    integer_codec,
    list_codec,
    tensor_codec,
    text_codec,
    tuple_codec,
)
from evopolicygym.authoring.gymnasium._wide_spaces import AnyText, box
from evopolicygym.authoring.sampling._shapes import Shapes, item_schema
from evopolicygym.policy import TensorValue

_DEEPEST = 64
_MOST_DISCRETE = 2**16  # trainers one-hot encode a Discrete
_MOST_LENGTHS = 64
_INT64 = numpy.iinfo(numpy.int64)
_CARRIERS = ("const", "enum", "tensor", "bytes", "tuple")
_NARROWING = (
    *("not", "if", "multipleOf", "pattern", "uniqueItems", "contains"),
    *("minProperties", "maxProperties", "dependentRequired", "dependentSchemas"),
)
_CHARACTER_CLASS = re.compile(r"\^\[(?!\^)(?:[^\\\]]|\\.)+\][*+]\$")
_PRINTABLE = string.ascii_letters + string.digits + string.punctuation + " \n\t"


def observation_codec(schema: Schema) -> Codec:
    return _as_vector(_Translator(schema, is_sampled=False).codec(schema, ("observation_space",)))


def action_codec(schema: Schema) -> Codec:
    return _as_vector(_Translator(schema, is_sampled=True).codec(schema, ("action_space",)))


_Place = tuple[str | int, ...]


def _refuse(place: _Place, reason: str) -> NoReturn:
    raise UnsupportedSpaceError("/".join(map(str, place)), f"Gymnasium has no space for {reason}")


class _Translator:
    def __init__(self, root: Schema, *, is_sampled: bool) -> None:
        self._definitions = {key: root[key] for key in ("$defs",) if key in root}
        self._shapes = Shapes(root)
        self._is_sampled = is_sampled

    def codec(self, schema: Schema | bool, place: _Place) -> Codec:
        if len(place) > _DEEPEST:
            _refuse(place[:4], f"a value that contains itself or nests over {_DEEPEST} deep")
        shapes = [shape for shape in self._shapes.of(schema) if not _is_empty(shape)]
        listed = [_listed_values(shape) for shape in shapes]
        if None not in listed:
            allows = self._membership(schema)
            if allows(TensorValue("bool", (0,), b"")):
                _refuse(place, "a value of any type")
            values = [value for each in listed for value in each or () if allows(value)]
            return _enumeration(values) if values else _refuse(place, "a schema with no value")
        if len(shapes) == 1:
            return self._shape(shapes[0], place)
        branches = [_as_schema(shape) for shape in shapes]
        return _one_of([(self._membership(each), self.codec(each, place)) for each in branches])

    def _membership(self, schema: Schema | bool) -> Callable[[object], bool]:
        return compile_space({"allOf": [schema], **self._definitions}).is_valid

    def _shape(self, shape: Schema, place: _Place) -> Codec:
        charset = self._charset(shape) if shape["type"] == "string" else None
        for keyword in _NARROWING if self._is_sampled else ():
            is_met = shape.get(keyword, False) is False or (keyword == "pattern" and charset)
            if not is_met:
                _refuse(place, f"an action that must meet `{keyword}`")
        match shape["type"]:
            case "integer":
                return _integer(shape, place)
            case "number":
                return list_codec(box(*_number_range(shape), numpy.float64))
            case "string":
                return _text(shape, charset, place)
            case "tensor":
                return _tensor(shape["tensor"])
            case "tuple":
                return self._tuple(shape, len(shape["tuple"]), place)
            case "array":
                return self._array(shape, place)
            case "object":
                return self._object(shape, place)
        _refuse(place, "bytes; a uint8 tensor would do")

    def _charset(self, shape: Schema) -> str | None:
        """The characters of a pattern such as `^[a-z ]*$`."""
        if not _CHARACTER_CLASS.fullmatch(pattern := shape.get("pattern", "")):
            return None
        matches = self._membership({"pattern": pattern})
        candidates = _PRINTABLE if pattern.isascii() and "\\" not in pattern else _all_characters()
        return "".join(filter(matches, dict.fromkeys([*candidates, *pattern])))

    def _items(self, shape: Schema, length: int, place: _Place) -> list[Codec]:
        count = min(length, len(shape.get("tuple") or shape.get("prefixItems", ())) + 1)
        items = [self.codec(item_schema(shape, at), (*place, at)) for at in range(count)]
        return items + items[-1:] * (length - count)

    def _tuple(self, shape: Schema, length: int, place: _Place) -> Codec:
        carrier = tuple if shape["type"] == "tuple" else list
        if not length:
            return _enumeration([carrier()])
        items = self._items(shape, length, place)
        if carrier is list and (stacked := _stack(items)):
            return stacked
        # Each space has its own generator, so equal items cannot be one object.
        return tuple_codec([item._replace(space=deepcopy(item.space)) for item in items], carrier)

    def _array(self, shape: Schema, place: _Place) -> Codec:
        shortest, longest = int(shape.get("minItems", 0)), shape.get("maxItems", math.inf)
        if shape.get("items", shape.get("unevaluatedItems")) is False:
            longest = min(longest, len(shape.get("prefixItems", ())))
        if shortest == longest:
            return self._tuple(shape, shortest, place)
        if not (self._is_sampled or "prefixItems" in shape):
            item = self.codec(shape.get("items", True), (*place, 0))
            return Codec(
                spaces.Sequence(item.space),
                lambda value: tuple(map(item.encode, value)),
                lambda value: list(map(item.decode, value)),
            )
        if longest - shortest >= _MOST_LENGTHS:  # a Sequence cannot bound the length of its samples
            _refuse(place, f"this array, which may have more than {_MOST_LENGTHS} lengths")
        lengths = range(shortest, int(longest) + 1)
        return _one_of([(_has_length(n), self._tuple(shape, n, place)) for n in lengths])

    def _properties(self, shape: Schema, place: _Place) -> Schema:
        """The schema of every key that an object may have."""
        properties: Schema = shape.get("properties", {})
        others = shape.get("additionalProperties", shape.get("unevaluatedProperties", True))
        names = [_listed_values(each) for each in self._shapes.of(shape.get("propertyNames", {}))]
        keys = [key for each in names for key in each or [None]]
        has_listed_keys = all(isinstance(key, str) for key in keys)
        if shape.get("patternProperties") or not (others is False or has_listed_keys):
            _refuse(place, "an object whose keys neither `properties` nor `propertyNames` lists")
        return {key: properties.get(key, others) for key in keys} if has_listed_keys else properties

    def _object(self, shape: Schema, place: _Place) -> Codec:
        fields = {}
        for key, schema in self._properties(shape, place).items():
            if key in shape.get("required", ()):
                fields[key] = _as_vector(self.codec(schema, (*place, key)))
            elif self._shapes.of(schema):
                fields[key] = _optional(self.codec(schema, (*place, key)))
        if not fields:
            return _enumeration([{}])
        whole, absent = dict_codec(fields), dict.fromkeys(fields, ABSENT)
        if fields.keys() <= set(shape.get("required", ())):
            return whole
        return Codec(
            whole.space,
            lambda value: whole.encode(absent | value),
            lambda value: {k: v for k, v in whole.decode(value).items() if v is not ABSENT},
        )


def _all_characters() -> str:
    return "".join(map(chr, (*range(0xD800), *range(0xE000, 0x10000))))


def _listed_values(shape: Schema) -> list[Unchecked] | None:
    if shape["type"] == "const":
        return [shape["const"]]
    lists: dict[str, Unchecked] = {"null": [None], "boolean": [False, True]}
    values: list[Unchecked] | None = shape.get("enum", lists.get(shape["type"]))
    return values


def _is_empty(shape: Schema) -> bool:
    """Whether the bounds cross, as they may in one alternative of a union."""
    low, high = _number_range(shape)
    if shape["type"] == "integer" and math.isfinite(low):
        low = math.ceil(low)
    elif noun := {"string": "Length", "array": "Items"}.get(shape["type"]):
        low, high = shape.get(f"min{noun}", 0), shape.get(f"max{noun}", math.inf)
    return shape["type"] in ("integer", "number", "string", "array") and low > high


def _as_schema(shape: Schema) -> Schema:
    dropped = ("$schema", "$id", "$defs", *(["type"] if shape["type"] in _CARRIERS else []))
    schema = {keyword: value for keyword, value in shape.items() if keyword not in dropped}
    if "required" in schema:  # merged from several, which may name the same key
        schema["required"] = list(dict.fromkeys(schema["required"]))
    return schema


def _has_length(length: int) -> Callable[[Unchecked], bool]:
    return lambda value: len(value) == length


def _enumeration(listed: Sequence[Unchecked]) -> Codec:
    by_identity = {identity(value): value for value in listed}
    values = dict(enumerate(by_identity.values()))
    is_integer = all(type(value) is int and abs(value) < _INT64.max for value in listed)
    if is_integer and max(listed) - min(listed) + 1 == len(values):
        return integer_codec(spaces.Discrete(len(values), start=min(listed)))
    positions = {key: position for position, key in enumerate(by_identity)}
    return Codec(
        spaces.Discrete(len(values)),
        lambda value: positions[identity(value)],
        lambda position: deepcopy(values[index(position)]),
    )


def _one_of(branches: Sequence[tuple[Callable[[Unchecked], bool], Codec]]) -> Codec:
    codecs = dict(enumerate(codec for _, codec in branches))

    def encode(value: object) -> tuple[int, object]:
        for position, (holds, codec) in enumerate(branches):
            if holds(value):
                return position, codec.encode(value)
        raise ValueError("the value meets none of the alternatives")

    return Codec(
        spaces.OneOf(codec.space for codec in codecs.values()),
        encode,
        lambda pair: codecs[index(pair[0])].decode(pair[1]),
    )


def _optional(codec: Codec) -> Codec:
    absent = (lambda value: value is ABSENT), _enumeration([ABSENT])
    return _one_of([absent, (lambda value: True, codec)])


def _number_range(shape: Schema) -> tuple[float, float]:
    above = math.nextafter(shape.get("exclusiveMinimum", -math.inf), math.inf)
    below = math.nextafter(shape.get("exclusiveMaximum", math.inf), -math.inf)
    lows = [shape.get("minimum", -math.inf), above if "exclusiveMinimum" in shape else -math.inf]
    highs = [shape.get("maximum", math.inf), below if "exclusiveMaximum" in shape else math.inf]
    return max(lows), min(highs)


def _integer(shape: Schema, place: _Place) -> Codec:
    low, high = _number_range(shape)
    low = math.ceil(max(low, _INT64.min))
    high = _INT64.max if high == math.inf else math.floor(high)
    if high > _INT64.max:
        if low < 0:
            _refuse(place, "integers that may be negative and may be over 2^63 - 1")
        return list_codec(box(low, min(high, 2**64 - 1), numpy.uint64))
    if high - low < _MOST_DISCRETE:
        return integer_codec(spaces.Discrete(high - low + 1, start=low))
    return list_codec(box(low, high, numpy.int64))


def _text(shape: Schema, charset: str | None, place: _Place) -> Codec:
    if "maxLength" not in shape:
        _refuse(place, "a string without `maxLength`")
    is_never_empty = bool(charset) and shape["pattern"].endswith("+$")
    shortest = max(int(shape.get("minLength", 0)), int(is_never_empty))
    kind = spaces.Text if charset else AnyText
    space = kind(int(shape["maxLength"]), min_length=shortest, charset=charset or _PRINTABLE)
    return text_codec(space)


def _tensor(tensor: Schema) -> Codec:
    dtype, shape = numpy.dtype(tensor["dtype"]), tuple(map(int, tensor["shape"]))
    widest: Unchecked = (-math.inf, math.inf) if dtype.kind == "f" else (0, 1)
    if dtype.kind in "iu":
        widest = numpy.iinfo(dtype.name).min, numpy.iinfo(dtype.name).max
    low, high = (
        numpy.resize(numpy.array(bound, dtype), shape) for bound in element_bounds(tensor) or widest
    )
    return tensor_codec(box(low, high, dtype))


def _stack(items: Sequence[Codec]) -> Codec | None:
    """A list of numbers, or of equal such lists, as one array."""
    parts: list[Unchecked] = [item.space for item in items]
    forms = {(type(part), part.shape, part.dtype) for part in parts}
    if len(forms) > 1 or not all(item.is_numeric for item in items):
        return None
    if isinstance(parts[0], spaces.Box):
        low, high = (numpy.stack([getattr(p, side) for p in parts]) for side in ("low", "high"))
        return list_codec(box(low, high, low.dtype))
    counts = [part.n if isinstance(part, spaces.Discrete) else part.nvec for part in parts]
    starts = numpy.array([part.start for part in parts])
    return list_codec(spaces.MultiDiscrete(numpy.array(counts), start=starts))


def _as_vector(codec: Codec) -> Codec:
    """A lone number as a Box of one element, since trainers expect a dimension."""
    is_number = codec.is_numeric and isinstance(codec.space, spaces.Box) and not codec.space.shape
    if not (is_number and (vector := _stack([codec]))):
        return codec
    return Codec(
        vector.space,
        lambda value: vector.encode([value]),
        lambda array: codec.decode(numpy.reshape(array, ())),
    )
