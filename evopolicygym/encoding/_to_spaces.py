"""The Gymnasium space of a schema.

A space for observations has only to hold every observation, so it may be wider than the schema.
One for actions is sampled from, so a keyword that would make its samples illegal is refused.
"""

from __future__ import annotations

import math
import re
import string
import sys
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from functools import reduce
from operator import getitem, index
from typing import TYPE_CHECKING, NoReturn

import numpy
from gymnasium import spaces

import codegen  # whose compiler loads on first use
from codegen.runtime import ABSENT, Space, Unchecked, ecma_pattern, identity
from evopolicygym.encoding._wide_spaces import AnyText, box
from evopolicygym.encoding.codecs import (
    Codec,
    UnsupportedSpaceError,
    as_array,
    counted_codec,
    dict_codec,
    list_codec,
    tensor_codec,
    text_codec,
    tuple_codec,
)
from evopolicygym.policy import TensorValue

if TYPE_CHECKING:
    from codegen import Form, Resolved, Tensor

Schema = dict[str, Unchecked]

_DEEPEST = 64
_MOST_CHARACTERS = 4096  # of text that becomes numbers
_ASCII = 128
_MOST_DISCRETE = 2**16  # trainers one-hot encode a Discrete
_MOST_LENGTHS = 64
_INT64 = numpy.iinfo(numpy.int64)
_HARMLESS = frozenset({"oneOf", "unevaluatedItems", "unevaluatedProperties"})
_CHARACTER_CLASS = re.compile(r"\^\[(?!\^)(?:[^\\\]]|\\.)+\][*+]\$")
_PRINTABLE = string.ascii_letters + string.digits + string.punctuation + " \n\t"


def observation_codec(space: Space[Unchecked] | Schema, *, keep_text: bool = False) -> Codec:
    """A Gymnasium space that holds every value of `space`. Raises UnsupportedSpaceError.

    An observation that has a tensor is for a network, so its text is numbers unless `keep_text`.
    """
    schema = codegen.resolve_space(space)
    numbers_text = not keep_text and schema.asks_for("tensor")
    translator = _Translator(is_sampled=False, numbers_text=numbers_text)
    return _as_vector(translator.codec(schema, ("observation_space",)))


def action_codec(space: Space[Unchecked] | Schema) -> Codec:
    """As `observation_codec`, but the space's samples must be values of `space` too."""
    translator = _Translator(is_sampled=True)
    return _as_vector(translator.codec(codegen.resolve_space(space), ("action_space",)))


_Place = tuple[str | int, ...]


def _refuse(place: _Place, reason: str) -> NoReturn:
    raise UnsupportedSpaceError("/".join(map(str, place)), f"Gymnasium has no space for {reason}")


class _Translator:
    def __init__(self, *, is_sampled: bool, numbers_text: bool = False) -> None:
        self._numbers_text = numbers_text
        self._is_sampled = is_sampled

    def codec(self, schema: Resolved, place: _Place) -> Codec:
        if len(place) > _DEEPEST:
            _refuse(place[:4], f"a value that contains itself or nests over {_DEEPEST} deep")
        if not schema.is_complete:
            _refuse(place, "unions that combine in so many ways")
        forms = schema.intended_forms
        if all(form.values is not None for form in forms):
            return _listed(forms, schema.accepts, place)
        if len(forms) == 1:
            return self._form(forms[0], place)
        return _one_of([(form.accepts, self._form(form, place)) for form in forms])

    def _form(self, form: Form, place: _Place) -> Codec:
        if form.values is not None:
            return _listed([form], form.accepts, place)
        charset = _charset(form) if form.kind == "string" else None
        if self._is_sampled and (keywords := _narrowing(form, has_charset=bool(charset))):
            _refuse(place, f"an action that must meet `{keywords[0]}`")
        match form.kind:
            case "integer":
                return _integer(form, place)
            case "number":
                return list_codec(box(*_number_range(form), numpy.float64))
            case "string" if self._numbers_text and 0 < (form.length[1] or 0) <= _MOST_CHARACTERS:
                return _characters(form.length[1] or 0)
            case "string":
                return _text(form, charset, place)
            case "tensor" if form.tensor:
                return _tensor(form.tensor)
            case "tuple":
                return self._tuple(form, len(form.prefix), place)
            case "array":
                return self._array(form, place)
            case "object":
                return self._object(form, place)
        _refuse(place, "bytes; a uint8 tensor would do")

    def _items(self, form: Form, length: int, place: _Place) -> list[Codec]:
        count = min(length, len(form.prefix) + 1)
        items = [self.codec(form.item(at), (*place, at)) for at in range(count)]
        return items + items[-1:] * (length - count)

    def _tuple(self, form: Form, length: int, place: _Place) -> Codec:
        carrier = tuple if form.kind == "tuple" else list
        if not length:
            return _enumeration([carrier()])
        items = self._items(form, length, place)
        if carrier is list and (stacked := _stack(items)):
            return stacked
        if (
            carrier is list
            and not form.prefix
            and [f.kind for f in form.items.forms] == ["boolean"]
        ):
            return _flags(length)
        # Each space has its own generator, so equal items cannot be one object.
        return tuple_codec([item._replace(space=deepcopy(item.space)) for item in items], carrier)

    def _array(self, form: Form, place: _Place) -> Codec:
        shortest, longest = form.length
        if shortest == longest:
            return self._tuple(form, shortest, place)
        if not (self._is_sampled or form.prefix):
            item = self.codec(form.items, (*place, 0))
            return Codec(
                spaces.Sequence(item.space),
                lambda value: tuple(map(item.encode, value)),
                lambda value: list(map(item.decode, value)),
            )
        # A Sequence cannot bound the length of its samples.
        if longest is None or longest - shortest >= _MOST_LENGTHS:
            _refuse(place, f"this array, which may have more than {_MOST_LENGTHS} lengths")
        lengths = range(shortest, longest + 1)
        return _one_of([(_has_length(n), self._tuple(form, n, place)) for n in lengths])

    def _object(self, form: Form, place: _Place) -> Codec:
        # Trainers take no Dict as an action, and none inside another.
        if (self._is_sampled or len(place) > 1) and (vector := self._vector(form, place)):
            return vector
        fields = {}
        properties = _properties(form, place)
        # A Policy gets a schema with its keys sorted, so only a list can say what comes first.
        for key in dict.fromkeys(
            [*filter(properties.__contains__, form.required), *sorted(properties)]
        ):
            schema = properties[key]
            if key in form.required:
                fields[key] = _as_vector(self.codec(schema, (*place, key)))
            elif schema.forms:
                fields[key] = _optional(self.codec(schema, (*place, key)))
        if not fields:
            return _enumeration([{}])
        whole, absent = dict_codec(fields), dict.fromkeys(fields, ABSENT)
        if fields.keys() <= set(form.required):
            return whole
        return Codec(
            whole.space,
            lambda value: whole.encode(absent | value),
            lambda value: {k: v for k, v in whole.decode(value).items() if v is not ABSENT},
        )

    def _vector(self, form: Form, place: _Place) -> Codec | None:
        """An object of numbers, or of such objects, as one Box, in the order of `required`."""
        leaves = _number_leaves(form, ())
        if not leaves:
            return None
        whole = _stack([self._form(leaf, (*place, *path)) for path, leaf in leaves])
        assert whole is not None
        paths = [path for path, _ in leaves]

        def decode(array: object) -> dict[str, Unchecked]:
            value: dict[str, Unchecked] = {}
            for (*outer, last), number in zip(paths, whole.decode(array), strict=True):
                reduce(lambda part, key: part.setdefault(key, {}), outer, value)[last] = number
            return value

        return Codec(
            whole.space,
            lambda value: whole.encode([reduce(getitem, p, value) for p in paths]),
            decode,
        )


def _number_leaves(form: Form, path: tuple[str, ...]) -> list[tuple[tuple[str, ...], Form]]:
    """Each number with the keys that lead to it; none if there is anything else."""
    if form.kind == "number":
        return [(path, form)]
    is_closed = form.kind == "object" and not (form.others.forms or form.pattern_properties)
    if not is_closed or set(form.required) != set(form.properties) or len(path) > _DEEPEST:
        return []
    leaves = []
    for key in form.required:
        forms = form.properties[key].intended_forms
        if not (inner := len(forms) == 1 and _number_leaves(forms[0], (*path, key))):
            return []
        leaves += inner
    return leaves


def _characters(longest: int) -> Codec:
    """Text as (code point + 1) / 128, which a float32 holds exactly, and then zeros."""

    def encode(text: str) -> object:
        array = numpy.zeros(longest, numpy.float32)
        array[: len(text)] = (numpy.frombuffer(text.encode("utf-32-le"), "<u4") + 1) / _ASCII
        return array

    def decode(array: Unchecked) -> str:
        codes = as_array(numpy.asarray(array) * _ASCII, numpy.dtype("<u4"))
        text: str = (codes[codes > 0] - 1).astype("<u4").tobytes().decode("utf-32-le")
        return text

    return Codec(spaces.Box(0, (sys.maxunicode + 1) / _ASCII, (longest,)), encode, decode)


def _flags(length: int) -> Codec:
    return Codec(
        spaces.MultiBinary(length),
        lambda value: numpy.array(value, numpy.int8),
        lambda array: as_array(array, numpy.dtype(bool)).tolist(),
    )


def _properties(form: Form, place: _Place) -> Mapping[str, Resolved]:
    """The schema of every key that an object may have."""
    has_listed_keys = all(each.values is not None for each in form.keys.forms)
    if form.pattern_properties or (form.others.forms and not has_listed_keys):
        _refuse(place, "an object whose keys neither `properties` nor `propertyNames` lists")
    if not has_listed_keys:
        return form.properties
    keys = [str(key) for each in form.keys.forms for key in each.values or ()]
    return {key: form.properties.get(key, form.others) for key in keys}


def _narrowing(form: Form, *, has_charset: bool) -> list[str]:
    """The keywords that a sample of Gymnasium's space could break."""
    stated = {
        "multipleOf": form.kind in ("integer", "number") and form.multiple_of,
        "pattern": form.kind == "string" and form.patterns and not has_charset,
        "format": form.kind == "string" and form.formats,
        "uniqueItems": form.kind == "array" and form.has_unique_items,
        "minProperties": form.kind == "object" and form.length[0],
        "maxProperties": form.kind == "object" and form.length[1] is not None,
    }
    return [*sorted(form.other_keywords - _HARMLESS), *filter(stated.get, stated)]


def _charset(form: Form) -> str | None:
    """The characters of a pattern such as `^[a-z ]*$`."""
    if len(form.patterns) != 1 or not _CHARACTER_CLASS.fullmatch(pattern := form.patterns[0]):
        return None
    candidates = _PRINTABLE if pattern.isascii() and "\\" not in pattern else _all_characters()
    return "".join(filter(ecma_pattern(pattern), dict.fromkeys([*candidates, *pattern])))


def _all_characters() -> str:
    return "".join(map(chr, (*range(0xD800), *range(0xE000, 0x10000))))


def _listed(forms: Sequence[Form], allows: Callable[[object], bool], place: _Place) -> Codec:
    if allows(TensorValue("bool", (0,), b"")):
        _refuse(place, "a value of any type")
    values = [value for form in forms for value in form.values or () if allows(value)]
    return _enumeration(values) if values else _refuse(place, "a schema with no value")


def _has_length(length: int) -> Callable[[Unchecked], bool]:
    return lambda value: len(value) == length


def _enumeration(listed: Sequence[Unchecked]) -> Codec:
    by_identity = {identity(value): value for value in listed}
    values = dict(enumerate(by_identity.values()))
    is_integer = all(type(value) is int and abs(value) < _INT64.max for value in listed)
    if is_integer and max(listed) - min(listed) + 1 == len(values):
        return counted_codec(len(values), min(listed))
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


def _number_range(form: Form) -> tuple[float, float]:
    low, high = form.bounds
    return -math.inf if low is None else low, math.inf if high is None else high


def _integer(form: Form, place: _Place) -> Codec:
    low, high = _number_range(form)
    low = math.ceil(max(low, _INT64.min))
    high = _INT64.max if high == math.inf else math.floor(high)
    if high > _INT64.max:
        if low < 0:
            _refuse(place, "integers that may be negative and may be over 2^63 - 1")
        return list_codec(box(low, min(high, 2**64 - 1), numpy.uint64))
    if high - low < _MOST_DISCRETE:
        return counted_codec(high - low + 1, low)
    return list_codec(box(low, high, numpy.int64))


def _text(form: Form, charset: str | None, place: _Place) -> Codec:
    shortest, longest = form.length
    if longest is None:
        _refuse(place, "a string without `maxLength`")
    is_never_empty = bool(charset) and form.patterns[0].endswith("+$")
    shortest = max(shortest, int(is_never_empty))
    kind = spaces.Text if charset else AnyText
    space = kind(longest, min_length=shortest, charset=charset or _PRINTABLE)
    return text_codec(space)


def _tensor(tensor: Tensor) -> Codec:
    dtype, bounds = numpy.dtype(tensor.dtype), (tensor.minimum, tensor.maximum)
    low, high = (numpy.resize(numpy.array(bound, dtype), tensor.shape) for bound in bounds)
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
    offsets = [numpy.broadcast_to(item.offset, item.space.shape or ()) for item in items]
    return list_codec(spaces.MultiDiscrete(numpy.array(counts)), numpy.array(offsets))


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
