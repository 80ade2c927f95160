"""The schema of a Gymnasium space, and the conversion of its values.

Short vectors become lists, so that a Policy needs no NumPy for them. Other arrays become tensors.
"""

from __future__ import annotations

import math
from collections.abc import Container, Iterator
from itertools import groupby

import numpy
from gymnasium import Space, spaces

from codegen.runtime import Unchecked
from evopolicygym._episode.spaces import Schema
from evopolicygym.authoring.gymnasium._ragged import (
    choice_codec,
    graph_codec,
    sequence_codec,
    sequence_items,
    unstacked,
)
from evopolicygym.encoding.codecs import (
    Codec,
    UnsupportedSpaceError,
    dict_codec,
    integer_codec,
    list_codec,
    tensor_codec,
    text_codec,
    tuple_codec,
)
from evopolicygym.policy import TENSOR_ITEM_SIZES

_LONGEST_LIST = 128
_MOST_BOUNDS = 1024
_LONGEST_MISSION = 1024
# Gymnasium puts no limit on a Sequence or a Graph, and a space must have one.
_MOST_OBSERVED_ITEMS, _MOST_ITEMS_IN_AN_ACTION = 2**20, 1024
_ARRAYS = (spaces.Box, spaces.MultiDiscrete, spaces.MultiBinary)


def codec_of(space: Space[Unchecked]) -> Codec:
    """Converts the values of a space that `schema_of` accepts."""
    if isinstance(space, spaces.Dict):
        return dict_codec({key: codec_of(part) for key, part in space.spaces.items()})
    if isinstance(space, spaces.Tuple):
        return tuple_codec([codec_of(part) for part in space.spaces])
    if isinstance(space, spaces.Sequence):
        return sequence_codec(space, codec_of(space.feature_space))
    if isinstance(space, spaces.Graph):
        edge = None if space.edge_space is None else codec_of(space.edge_space)
        return graph_codec(space, codec_of(space.node_space), edge)
    if isinstance(space, spaces.OneOf):
        return choice_codec(space, list(map(codec_of, space.spaces)))
    if isinstance(space, spaces.Discrete):
        return integer_codec(space)
    if isinstance(space, _ARRAYS):
        return list_codec(space) if _is_list(space) else tensor_codec(space)
    return text_codec(space)


def schema_of(space: Space[Unchecked], place: str, unbounded: Container[str] = ()) -> Schema:
    """The schema of the space called `place`. The parts in `unbounded` lose their bounds.

    Raises UnsupportedSpaceError for a part that has no bounded schema.
    """
    if isinstance(space, spaces.Dict):
        if odd := [key for key in space.spaces if type(key) is not str]:
            raise UnsupportedSpaceError(place, f"the key {odd[0]!r} is no string")
        properties = {
            key: schema_of(part, f"{place}/{key}", unbounded) for key, part in space.spaces.items()
        }
        return _closed(properties)
    if isinstance(space, spaces.Sequence | spaces.Graph | spaces.OneOf):
        return _ragged(space, place, unbounded)
    if isinstance(space, spaces.Tuple):
        parts = enumerate(space.spaces)
        return {"tuple": [schema_of(part, f"{place}/{at}", unbounded) for at, part in parts]}
    if isinstance(space, spaces.Discrete):
        bounds = {"minimum": int(space.start), "maximum": int(space.start) + int(space.n) - 1}
        return {"type": "integer", **({} if place in unbounded else bounds)}
    if isinstance(space, _ARRAYS) and str(space.dtype) in TENSOR_ITEM_SIZES:
        return _array(space, is_bounded=place not in unbounded, is_action=_is_action(place))
    if isinstance(space, spaces.Text):
        return _text(space)
    if any(kind.__name__ == "MissionSpace" for kind in type(space).__mro__):  # MiniGrid's
        return {"type": "string", "maxLength": _LONGEST_MISSION}
    raise UnsupportedSpaceError(
        place,
        f"no schema can be derived from a {type(space).__name__} space; "
        "wrap the environment so that it has another, or write the benchmark file by hand",
    )


def broken_bounds(space: Space[Unchecked], value: Unchecked, place: str) -> Iterator[str]:
    """The parts of `value` that are outside the bounds that their space declares."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces)
        for key, part in parts:
            yield from broken_bounds(part, value[key], f"{place}/{key}")
    elif isinstance(space, spaces.OneOf):
        yield from broken_bounds(space.spaces[value[0]], value[1], f"{place}/{value[0]}")
    elif isinstance(space, spaces.Sequence):
        for item in sequence_items(space, value):
            yield from broken_bounds(space.feature_space, item, f"{place}/items")
    elif isinstance(space, spaces.Graph):
        for name, each in ("nodes", space.node_space), ("edges", space.edge_space):
            if each is not None and (batch := getattr(value, name)) is not None:
                for item in unstacked(each, batch):
                    yield from broken_bounds(each, item, f"{place}/{name}")
    elif isinstance(space, (spaces.Discrete, *_ARRAYS)):
        low, high = bounds_of(space)
        array = numpy.asarray(value, None if _is_list(space) else space.dtype)  # as it is sent
        if array.shape == space.shape and ((array < low).any() or (array > high).any()):
            yield place


def bounds_of(space: Unchecked) -> tuple[Unchecked, Unchecked]:
    """The least and the greatest element of a Discrete or of a space of arrays."""
    if isinstance(space, spaces.Box):
        return space.low, space.high
    if isinstance(space, spaces.MultiBinary):
        return numpy.zeros(space.shape, space.dtype), numpy.ones(space.shape, space.dtype)
    count: Unchecked = space.n if isinstance(space, spaces.Discrete) else space.nvec
    return space.start, space.start + (count - 1)


def _is_action(place: str) -> bool:
    return place.startswith("action_space")


def _closed(properties: dict[str, Schema]) -> Schema:
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


def _ragged(space: Unchecked, place: str, unbounded: Container[str]) -> Schema:
    most = _MOST_ITEMS_IN_AN_ACTION if _is_action(place) else _MOST_OBSERVED_ITEMS

    def listed(item: Space[Unchecked], name: str) -> Schema:
        items = schema_of(item, f"{place}/{name}", unbounded)
        return {"type": "array", "items": items, "maxItems": most}

    if isinstance(space, spaces.Sequence):
        return listed(space.feature_space, "items")
    if isinstance(space, spaces.OneOf):
        values = (schema_of(s, f"{place}/{at}", unbounded) for at, s in enumerate(space.spaces))
        return {
            "oneOf": [_closed({"choice": {"const": at}, "value": v}) for at, v in enumerate(values)]
        }
    properties = {"nodes": listed(space.node_space, "nodes")}
    if space.edge_space is not None:
        properties["edges"] = listed(space.edge_space, "edges")
        properties["edge_links"] = {
            "description": "For each edge, the positions in `nodes` of its two ends.",
            **listed(spaces.MultiDiscrete([most, most]), "edge_links"),
        }
    return _closed(properties)


def _is_list(space: Unchecked) -> bool:
    return len(space.shape) <= 1 and math.prod(space.shape) <= _LONGEST_LIST


def _array(space: Unchecked, *, is_bounded: bool, is_action: bool) -> Schema:
    bounds = {}
    if is_bounded and space.dtype.kind != "b" and math.prod(space.shape):
        low, high = bounds_of(space)
        bounds = {"minimum": _side(low, min, is_action), "maximum": _side(high, max, is_action)}
        if is_action and _is_list(space) and space.dtype.kind == "f" and space.dtype.itemsize < 8:
            # A greater number would reach the simulator as infinity.
            largest = float(numpy.finfo(space.dtype).max)
            for key, edge in ("minimum", -largest), ("maximum", largest):
                bounds[key] = [edge if each is None else each for each in bounds[key]]
    if not _is_list(space):
        kept = {k: v[0] if len(v) == 1 else v for k, v in bounds.items() if v != [None]}
        return {"tensor": {"dtype": str(space.dtype), "shape": list(map(int, space.shape)), **kept}}
    kind = {"f": "number", "b": "boolean"}.get(space.dtype.kind, "integer")
    items = [
        {"type": kind} | {k: b for k, v in bounds.items() if (b := v[at % len(v)]) is not None}
        for at in range(max(map(len, bounds.values()), default=1))
    ]
    if not space.shape:
        return items[0]
    length = int(space.shape[0])
    content = {"items": items[0]} if len(items) == 1 else {"prefixItems": items}
    return {"type": "array", **content, "minItems": length, "maxItems": length}


def _side(array: Unchecked, outermost: Unchecked, is_exact: bool) -> list[float | None]:
    """One side's bounds: one for all elements, or one for each. None is no bound."""
    flat = numpy.ravel(array)
    if (flat.size > _MOST_BOUNDS and not is_exact) or (flat == flat[0]).all():
        return [_bound(outermost(flat.min(), flat.max()), outermost)]
    return [_bound(element, outermost) for element in flat]


def _bound(element: Unchecked, outermost: Unchecked) -> float | None:
    exact: float = element.item()
    if element.dtype.kind != "f":
        return exact
    if abs(exact) >= float(numpy.finfo(element.dtype).max):  # a common spelling of infinity
        return None
    # A float32 of 0.7 is 0.699999988. The simulator gives the latter and a Policy the former.
    widest: float = outermost(exact, float(str(element)))
    return widest


def _text(space: spaces.Text) -> Schema:
    characters = sorted(space.character_set)
    ranges = ""
    for _, run in groupby(enumerate(characters), key=lambda pair: ord(pair[1]) - pair[0]):
        members = [_escape(character) for _, character in run]
        ranges += "".join(members) if len(members) < 3 else f"{members[0]}-{members[-1]}"
    return {
        "type": "string",
        "minLength": space.min_length,
        "maxLength": space.max_length,
        "pattern": f"^[{ranges}]*$",
        "examples": [
            characters[0] * space.min_length,
            characters[-1] * min(space.max_length, max(space.min_length, 1)),
        ],
    }


def _escape(character: str) -> str:
    is_plain = character.isprintable() and character not in "\\]^-[&~|"
    return character if is_plain or ord(character) > 0xFFFF else f"\\u{ord(character):04x}"
