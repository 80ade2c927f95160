"""Turn the NumPy values in an action into the carriers that the action space wants, without loss.

The space only guides the conversion; judging the action is the Environment's job. So it may as well
be a hand-written Benchmark's prose, such as `{"type": "tensor", "dtype": "float32"}`.
"""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterator
from typing import Any

from evopolicygym._sandbox.wire import MAX_DEPTH, MAX_NODES
from evopolicygym.policy import TENSOR_ITEM_SIZES, PolicyValue, TensorValue, copy_policy_value

_Schema = dict[str, Any]


def to_policy_value(action: object, space: PolicyValue) -> PolicyValue:
    """Raises TypeError or ValueError, naming the place, if `action` cannot be a PolicyValue."""
    try:
        return copy_policy_value(action)
    except TypeError:
        if "numpy" not in sys.modules:
            raise
    return copy_policy_value(_Conversion(space).convert(action, [space], 0))


class _Conversion:
    def __init__(self, root: PolicyValue) -> None:
        self._root = root
        self._numpy = sys.modules["numpy"]

    def convert(self, value: Any, spaces: list[Any], depth: int) -> Any:
        """`spaces` are the schemas that might describe `value`."""
        kind = type(value)
        if depth > MAX_DEPTH:
            return value
        if isinstance(value, self._numpy.generic):
            return value.item() if value.dtype.kind in "biufUS" else value
        if kind not in (dict, list, tuple) and not isinstance(value, self._numpy.ndarray):
            return value
        schemas = [schema for space in spaces for schema in self._alternatives(space, 0)]
        if kind is dict:
            schemas = [schema for schema in schemas if _tags_match(schema, value)] or schemas
            return {
                self.convert(key, [], depth): self.convert(item, _at_key(schemas, key), depth + 1)
                for key, item in value.items()
            }
        if kind not in (list, tuple):
            if tensors := [wanted for schema in schemas if (wanted := _tensor(schema)) is not None]:
                return self._to_tensor(value, tensors)
            if value.dtype.kind not in "biufUSO":
                return value
            if value.size > MAX_NODES:
                raise ValueError(f"an array of {value.size:,} elements is too large for a list")
            kind = tuple if any("tuple" in schema for schema in schemas) else list
            if value.ndim == 0 or (value.ndim == 1 and kind is list and value.dtype.kind != "O"):
                return value.tolist()
            value = value.view(self._numpy.ndarray)  # the rows of a matrix are matrices for ever
        return kind(
            self.convert(item, _at_index(schemas, index), depth + 1)
            for index, item in enumerate(value)
        )

    def _to_tensor(self, array: Any, tensors: list[_Schema]) -> TensorValue:
        fitting = [tensor for tensor in tensors if tensor.get("shape") == list(array.shape)]
        dtypes = [str(tensor.get("dtype")) for tensor in fitting or tensors]
        if array.dtype.name not in dtypes and array.dtype.kind in "iuf":
            for dtype in filter(TENSOR_ITEM_SIZES.__contains__, dtypes):
                with warnings.catch_warnings(action="ignore"):
                    cast = array.astype(dtype)
                if cast.tolist() == array.tolist():  # Python compares int with float exactly
                    return TensorValue.from_numpy(cast)
        return TensorValue.from_numpy(array)

    def _alternatives(self, space: Any, depth: int) -> Iterator[_Schema]:
        if type(space) is not dict or depth > MAX_DEPTH:
            return
        yield space
        for keyword in ("oneOf", "anyOf", "allOf"):
            for branch in _member(space, keyword, list):
                yield from self._alternatives(branch, depth + 1)
        if (reference := _member(space, "$ref", str)).startswith("#/"):
            target: Any = self._root
            for part in reference[2:].split("/"):
                target = _member(target, part, dict)
            yield from self._alternatives(target, depth + 1)


def _member(schema: _Schema, keyword: str, kind: type) -> Any:
    """The keyword's value if it is of this kind, and otherwise an empty one."""
    value = schema.get(keyword)
    return value if type(value) is kind else kind()


def _tensor(schema: _Schema) -> _Schema | None:
    if type(schema.get("tensor")) is dict:
        return dict(schema["tensor"])
    is_tensor = schema.get("type") == "tensor" or schema.get("policy_carrier") == "TensorValue"
    return schema if is_tensor else None


def _tags_match(schema: _Schema, value: dict[Any, Any]) -> bool:
    return all(
        value[key] == field["const"]
        for key, field in _member(schema, "properties", dict).items()
        if type(field) is dict and "const" in field and isinstance(value.get(key), str)
    )


def _at_key(schemas: list[_Schema], key: Any) -> list[Any]:
    return [
        _member(schema, "properties", dict).get(key)
        or _member(schema, "fields", dict).get(key)
        or schema.get("additionalProperties")
        for schema in schemas
    ]


def _at_index(schemas: list[_Schema], index: int) -> list[Any]:
    found = []
    for schema in schemas:
        leading = _member(schema, "tuple", list) or _member(schema, "prefixItems", list)
        found.append(leading[index] if index < len(leading) else schema.get("items"))
    return found
