"""Candidates for a value of a schema."""

from __future__ import annotations

import math
import string
from decimal import Decimal
from random import Random
from typing import TYPE_CHECKING

from codegen.runtime import INT_MAX, INT_MIN, Unchecked, ecma_pattern, plain
from evopolicygym.authoring.sampling._formats import formatted_text
from evopolicygym.policy import TensorValue

if TYPE_CHECKING:
    from codegen import Form, Resolved, Tensor

_EDGE_CHANCE = 0.2
_REACH = 10  # how far values go on a side that has no bound
_USUAL_EXTRA_LENGTH = 8
_LARGEST_EXTRA_LENGTH = 256
_USUAL_SIZE = 500
_MOST_WORK = 50_000
_GREATEST_DEPTH = 32
_TRIES = 50
_ALPHABETS = (
    string.ascii_lowercase,
    string.ascii_uppercase,
    string.digits,
    string.ascii_letters + string.digits + " _-.",
)


class SamplingError(ValueError):
    """No value of the space was found."""


class Drawer:
    def __init__(self, random: Random) -> None:
        self._random = random
        self._depth = 0
        self._size = 0
        self._work_left = 0

    def allow_work(self) -> None:
        """Start a sample. All its tries together get a fixed amount of work."""
        self._work_left = _MOST_WORK

    def _spend(self, work: int) -> None:
        self._work_left -= work
        if self._work_left < 0:
            raise SamplingError(
                "no small enough value of the space was found; add `examples` to the schema"
            )

    def draw(self, schema: Resolved) -> Unchecked:
        self._spend(1)
        self._size = self._size + 1 if self._depth else 0
        self._depth += 1
        try:
            return self._draw(schema) if self._depth <= _GREATEST_DEPTH else None
        finally:
            self._depth -= 1

    @property
    def _may_grow(self) -> bool:
        """Past a size, only what is required is added, so that nested lists stay small."""
        return self._size < _USUAL_SIZE and self._depth < _GREATEST_DEPTH // 2

    def _draw(self, schema: Resolved) -> Unchecked:
        random = self._random
        if not schema.intended_forms:
            return None
        form = random.choice(schema.intended_forms)
        if form.examples and random.random() < 0.5:
            return plain(random.choice(form.examples))
        match form.kind:
            case "enum":
                return plain(random.choice(form.values or [None]))
            case "boolean":
                return random.random() < 0.5
            case "integer" | "number":
                return self._number(form)
            case "string":
                return self._string(form)
            case "bytes":
                return random.randbytes(self._length(form))
            case "array":
                return self._array(form)
            case "tuple":
                return tuple(map(self.draw, form.prefix))
            case "object":
                return self._object(form)
            case "tensor" if form.tensor:
                return self._tensor(form.tensor)
        return None

    def _between(self, low: int, high: int) -> int:
        if high <= low or self._random.random() < _EDGE_CHANCE:
            return self._random.choice((low, high))
        return self._random.randint(low, high)

    def _length(self, form: Form) -> int:
        low, high = form.length
        self._spend(low // 64)
        if not self._may_grow:
            return low
        extra = _LARGEST_EXTRA_LENGTH if self._random.random() < 0.05 else _USUAL_EXTRA_LENGTH
        return self._between(low, low + extra if high is None else min(high, low + extra))

    def _number(self, form: Form) -> float:
        low, high = form.bounds
        if low is None:
            low = (0 if high is None else min(high, 0)) - _REACH
        if high is None:
            high = max(low, 0) + _REACH
        is_integer = form.kind == "integer"
        if form.multiple_of:
            unit = Decimal(str(max(form.multiple_of)))
            first, last = (Decimal(str(bound)) / unit for bound in (low, high))
            multiple = unit * self._between(math.ceil(first), math.floor(last))
            return int(multiple) if is_integer else float(multiple)
        if is_integer:
            return self._between(max(int(low), INT_MIN), min(int(high), INT_MAX))
        random = self._random
        share = random.choice((0.0, 1.0)) if random.random() < _EDGE_CHANCE else random.random()
        return low * (1 - share) + high * share  # high - low may overflow

    def _string(self, form: Form) -> str:
        if form.formats:
            texts = (formatted_text(form.formats[0], self._random) for _ in range(_TRIES))
            return next(filter(form.accepts, texts), "")
        own_letters = "".join(filter(str.isalnum, "".join(form.patterns)))
        alphabets = [*_ALPHABETS, *filter(None, [own_letters])]
        for _ in range(_TRIES):
            letters = self._random.choice(alphabets)
            text = "".join(self._random.choices(letters, k=self._length(form)))
            if all(ecma_pattern(pattern)(text) for pattern in form.patterns):
                break
        return text

    def _array(self, form: Form) -> list[Unchecked]:
        items: list[Unchecked] = []
        for index in range(self._length(form)):
            for _ in range(_TRIES):
                item = self.draw(form.item(index))
                if not (form.has_unique_items and item in items):
                    items.append(item)
                    break
            else:
                break
        return items

    def _object(self, form: Form) -> dict[str, Unchecked]:
        properties, others = form.properties, form.others
        chance = 0.5 * self._may_grow
        names = [
            name
            for name, schema in properties.items()
            if name in form.required or (self._random.random() < chance and schema.intended_forms)
        ]
        if others.intended_forms and (not others.is_anything or form.length[0] > len(names)):
            keys = [self.draw(form.keys) for _ in range(self._length(form) - len(names))]
            names += [key for key in keys if isinstance(key, str)]
        return {name: self.draw(properties.get(name, others)) for name in names}

    def _tensor(self, tensor: Tensor) -> TensorValue:
        import numpy

        dtype, size = numpy.dtype(tensor.dtype), math.prod(tensor.shape)
        bounds = tensor.minimum, tensor.maximum
        self._spend(size // 1024)
        generator = numpy.random.default_rng(self._random.getrandbits(64))
        low: Unchecked
        high: Unchecked
        if dtype.kind == "f":
            low, high = map(numpy.array, bounds)
            low = numpy.where(numpy.isinf(low), numpy.minimum(high, 0) - _REACH, low)
            high = numpy.where(numpy.isinf(high), numpy.maximum(low, 0) + _REACH, high)
            share = generator.random(size)
            if self._random.random() < _EDGE_CHANCE:
                share = share.round()
            values = (low * (1 - share) + high * share).astype(dtype)
            # Rounding to the dtype may have crossed a bound.
            exact, infinity = values.astype(float), dtype.type(math.inf)
            values = numpy.where(exact < low, numpy.nextafter(values, infinity), values)
            values = numpy.where(exact > high, numpy.nextafter(values, -infinity), values)
        else:
            whole: Unchecked = numpy.dtype("uint8") if dtype.kind == "b" else dtype
            low, high = (numpy.array(bound, whole) for bound in bounds)
            values = generator.integers(low, high, size, whole, endpoint=True).astype(dtype)
        return TensorValue.from_numpy(values.reshape(tensor.shape))
