"""Turn the NumPy values in an action into the carriers that the action space wants, without loss.

This also runs in the Policy's process, so it reads no schema. It follows a guide, the table that
`codegen.carriers_of` gives. The guide only chooses among carriers; judging the action comes later.
"""

from __future__ import annotations

import sys
import warnings
from collections.abc import Sequence
from typing import Any, TypeAlias

from evopolicygym._episode.values import MAX_DEPTH, MAX_PARTS
from evopolicygym.policy import TENSOR_ITEM_SIZES, PolicyValue, TensorValue, copy_policy_value

Option: TypeAlias = dict[str, Any]
Guide: TypeAlias = list[list[Option]]

_UNGUIDED: list[Option] = [{"kind": "array", "rest": [None]}]


def to_policy_value(action: object, guide: Guide) -> PolicyValue:
    """Raises TypeError or ValueError, naming the place, if `action` cannot be a PolicyValue."""
    try:
        return copy_policy_value(action)
    except TypeError:
        if "numpy" not in sys.modules:
            raise
    return copy_policy_value(_Conversion(guide).convert(action, [0] if guide else [], 0))


class _Conversion:
    def __init__(self, guide: Guide) -> None:
        self._guide = guide
        self._numpy = sys.modules["numpy"]

    def convert(self, value: Any, places: Sequence[int | None], depth: int) -> Any:
        """`places` are those of the guide where `value` might stand."""
        kind = type(value)
        is_scalar = isinstance(value, self._numpy.generic)
        is_array = isinstance(value, self._numpy.ndarray)
        if depth > MAX_DEPTH or not (is_scalar or is_array or kind in (dict, list, tuple)):
            return value
        options = [o for at in places for o in (_UNGUIDED if at is None else self._guide[at])]
        if is_scalar:
            if tensor := self._fitting(value, [o for o in options if o.get("shape") == []]):
                return tensor
            return value.item() if value.dtype.kind in "biufUS" else value
        if kind is dict:
            entries = {self.convert(key, (), depth): item for key, item in value.items()}
            options = self._candidates(options, ("object",), entries)
            return {k: self.convert(v, _at(options, k), depth + 1) for k, v in entries.items()}
        if not is_array:
            options = self._candidates(options, ("tuple" if kind is tuple else "array",), value)
        else:
            tensors = [option for option in options if option["kind"] == "tensor"]
            if tensor := self._fitting(value, tensors):
                return tensor
            options = self._candidates(options, ("array", "tuple"), value) if value.ndim else []
            if tensors and value.ndim and not any(_has_length(o, len(value)) for o in options):
                return TensorValue.from_numpy(value)  # so that the refusal says what is wrong
            if value.dtype.kind not in "biufUSO":
                return value
            if value.size > MAX_PARTS:
                raise ValueError(f"an array of {value.size:,} elements is too large for a list")
            kind = tuple if any(option["kind"] == "tuple" for option in options) else list
            options = [o for o in options if (o["kind"] == "tuple") is (kind is tuple)]
            is_guided = any(o.get("at") or o.get("rest", [None]) != [None] for o in options)
            if not value.ndim or not (is_guided or kind is tuple or value.dtype.kind == "O"):
                return value.tolist()
            value = value.view(self._numpy.ndarray)  # the rows of a matrix are matrices for ever
        return kind(
            self.convert(item, _at(options, str(index)), depth + 1)
            for index, item in enumerate(value)
        )

    def _fitting(self, value: Any, tensors: list[Option]) -> TensorValue | None:
        """`value` as one of these tensors, if it has the shape and no element would change."""
        shape = list(value.shape)
        dtypes = [each["dtype"] for each in tensors if each.get("shape", shape) == shape]
        if not dtypes:
            return None
        array = self._numpy.asanyarray(value)
        if array.dtype.name in dtypes:
            return TensorValue.from_numpy(array)
        for dtype in filter(TENSOR_ITEM_SIZES.__contains__, dtypes):
            if array.dtype.kind in "iuf":
                with warnings.catch_warnings(action="ignore"):
                    cast = array.astype(dtype)
                if cast.tolist() == array.tolist():  # Python compares int with float exactly
                    return TensorValue.from_numpy(cast)
        return None

    def _candidates(self, options: list[Option], kinds: Sequence[str], value: Any) -> list[Option]:
        """The members of a union that `value` can be. If it can be none, any will do."""
        options = [option for option in options if option["kind"] in kinds]
        if len(options) < 2:
            return options
        return [option for option in options if self._can_be(option, value)] or options

    def _can_be(self, option: Option, value: Any) -> bool:
        entries = value if type(value) is dict else {str(i): each for i, each in enumerate(value)}
        scalars = (str, int, float, type(None), self._numpy.generic)
        return (
            _has_length(option, len(entries))
            and all(key in entries for key in option.get("required", ()))
            and all(_at([option], key) for key in entries)
            and all(
                isinstance(entries[key], scalars) and entries[key] in tags
                for key, tags in option.get("tags", {}).items()
                if key in entries
            )
        )


def _has_length(option: Option, length: int) -> bool:
    shortest, longest = option.get("length", (0, None))
    return bool(shortest <= length and (longest is None or length <= longest))


def _at(options: list[Option], key: object) -> list[int | None]:
    places: list[int | None] = []
    for option in options:
        places += [option["at"][key]] if key in option.get("at", ()) else option.get("rest", ())
    return list(dict.fromkeys(places))
