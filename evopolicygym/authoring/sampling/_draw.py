"""Candidates for a value of a schema."""

from __future__ import annotations

import math
import string
from decimal import Decimal
from random import Random

from codegen._tensors import element_bounds
from codegen.runtime import INT_MAX, INT_MIN, Unchecked, ecma_pattern, plain
from evopolicygym._episode.spaces import Schema
from evopolicygym.authoring.sampling._shapes import Shapes, item_schema
from evopolicygym.policy import TensorValue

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
    def __init__(self, shapes: Shapes, random: Random) -> None:
        self._shapes = shapes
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

    def draw(self, schema: Schema | bool) -> Unchecked:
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

    def _draw(self, schema: Schema | bool) -> Unchecked:
        random = self._random
        shape = random.choice(self._shapes.of(schema) or [{"type": "null"}])
        if shape.get("examples") and random.random() < 0.5:
            return plain(random.choice(shape["examples"]))
        match shape["type"]:
            case "const":
                return plain(shape["const"])
            case "enum":
                return plain(random.choice(shape["enum"] or [None]))
            case "boolean":
                return random.random() < 0.5
            case "integer" | "number":
                return self._number(shape)
            case "string":
                return self._string(shape)
            case "bytes":
                return random.randbytes(self._length(shape["bytes"], "Length"))
            case "array":
                return self._array(shape)
            case "tuple":
                return tuple(map(self.draw, shape["tuple"]))
            case "object":
                return self._object(shape)
            case "tensor":
                return self._tensor(shape["tensor"])
        return None

    def _between(self, low: int, high: int) -> int:
        if high <= low or self._random.random() < _EDGE_CHANCE:
            return self._random.choice((low, high))
        return self._random.randint(low, high)

    def _length(self, shape: Schema, noun: str) -> int:
        low = int(shape.get(f"min{noun}", 0))
        self._spend(low // 64)
        if not self._may_grow:
            return low
        extra = _LARGEST_EXTRA_LENGTH if self._random.random() < 0.05 else _USUAL_EXTRA_LENGTH
        return self._between(low, min(int(shape.get(f"max{noun}", low + extra)), low + extra))

    def _number(self, shape: Schema) -> float:
        low, high = number_bounds(shape)
        if low is None:
            low = (0 if high is None else min(high, 0)) - _REACH
        if high is None:
            high = max(low, 0) + _REACH
        is_integer = shape["type"] == "integer"
        if "multipleOf" in shape:
            unit = Decimal(str(shape["multipleOf"]))
            first, last = (Decimal(str(bound)) / unit for bound in (low, high))
            multiple = unit * self._between(math.ceil(first), math.floor(last))
            return int(multiple) if is_integer else float(multiple)
        if is_integer:
            return self._between(max(int(low), INT_MIN), min(int(high), INT_MAX))
        random = self._random
        share = random.choice((0.0, 1.0)) if random.random() < _EDGE_CHANCE else random.random()
        return low * (1 - share) + high * share  # high - low may overflow

    def _string(self, shape: Schema) -> str:
        pattern = shape.get("pattern")
        alphabets = [*_ALPHABETS, *filter(None, ["".join(filter(str.isalnum, pattern or ""))])]
        for _ in range(_TRIES):
            letters = self._random.choice(alphabets)
            text = "".join(self._random.choices(letters, k=self._length(shape, "Length")))
            if pattern is None or ecma_pattern(pattern)(text):
                break
        return text

    def _array(self, shape: Schema) -> list[Unchecked]:
        length = self._length(shape, "Items")
        if shape.get("items") is False:
            length = min(length, len(shape.get("prefixItems", ())))
        items: list[Unchecked] = []
        for index in range(length):
            for _ in range(_TRIES):
                item = self.draw(item_schema(shape, index))
                if not (shape.get("uniqueItems") and item in items):
                    items.append(item)
                    break
            else:
                break
        return items

    def _object(self, shape: Schema) -> dict[str, Unchecked]:
        properties, required = shape.get("properties", {}), shape.get("required", ())
        other = shape.get("additionalProperties", True)
        chance = 0.5 * self._may_grow
        names = [name for name in properties if name in required or self._random.random() < chance]
        names += [name for name in required if name not in properties]
        if isinstance(other, dict):
            key = shape.get("propertyNames")
            for _ in range(self._length(shape, "Properties") - len(names)):
                name = self.draw(key) if isinstance(key, dict) else None
                names.append(name if isinstance(name, str) else self._string(key or {}))
        return {name: self.draw(properties.get(name, other)) for name in names}

    def _tensor(self, tensor: Schema) -> TensorValue:
        import numpy

        dtype, shape = numpy.dtype(tensor["dtype"]), tuple(map(int, tensor["shape"]))
        size, bounds = math.prod(shape), element_bounds(tensor)
        self._spend(size // 1024)
        generator = numpy.random.default_rng(self._random.getrandbits(64))
        low: Unchecked
        high: Unchecked
        if dtype.kind == "f":
            low, high = (numpy.array(bound) for bound in bounds or (-math.inf, math.inf))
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
            limits = numpy.iinfo(whole)
            widest = (limits.min, 1 if dtype.kind == "b" else limits.max)
            low, high = (numpy.array(bound, whole) for bound in bounds or widest)
            values = generator.integers(low, high, size, whole, endpoint=True).astype(dtype)
        return TensorValue.from_numpy(values.reshape(shape))


def number_bounds(shape: Schema) -> tuple[float | None, float | None]:
    """The least and the greatest value of a number or an integer, where it has them."""

    def bound(inclusive: str, exclusive: str, sign: int) -> float | None:
        # Mirrored by `sign`, an upper bound is a lower one.
        candidates: list[float] = []
        is_integer = shape["type"] == "integer"
        if inclusive in shape:
            edge = sign * shape[inclusive]
            candidates.append(math.ceil(edge) if is_integer else float(edge))
        if exclusive in shape:
            edge = sign * shape[exclusive]
            candidates.append(
                math.floor(edge) + 1 if is_integer else math.nextafter(edge, math.inf)
            )
        return sign * max(candidates) if candidates else None

    return bound("minimum", "exclusiveMinimum", 1), bound("maximum", "exclusiveMaximum", -1)
