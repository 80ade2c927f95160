"""The spaces of a Minari dataset: the Gymnasium view's where HDF5 can hold them, or else JSON text."""

from __future__ import annotations

from contextlib import suppress
from typing import Any, Final

from gymnasium import Space, spaces
from msgspec import json

from codegen import compile_space, runtime
from evopolicygym._base.json_values import from_json
from evopolicygym.encoding import Codec, UnsupportedSpaceError, action_codec, observation_codec
from evopolicygym.errors import InputError
from evopolicygym.trajectory._formats.lines import json_text
from evopolicygym.trajectory._formats.typed_columns import Misfit, Side

_ANY_TEXT: Final = {"type": "string", "maxLength": 2**31 - 1}
_LEAVES: Final = (
    spaces.Box,
    spaces.Discrete,
    spaces.MultiBinary,
    spaces.MultiDiscrete,
    spaces.Text,
)


def codec_of(side: Side, space: runtime.Space[object] | None) -> Codec:
    """JSON text where there is no space. Raises Misfit for one that cannot be stored."""
    if space is None:
        text = observation_codec(compile_space(_ANY_TEXT)).space
        return Codec(text, json_text, lambda text: from_json(json.decode(text)))
    # Actions that the view cannot sample may still fit a wider space, as an observation would.
    for translate in (action_codec, observation_codec) if side == "action" else [observation_codec]:
        with suppress(UnsupportedSpaceError):
            if _is_storable((codec := translate(space)).space):
                return codec
    raise Misfit(side)


def flattened(codec: Codec) -> Codec:
    """As Gymnasium's FlattenObservation has it. Raises InputError for a space that has text."""
    space = codec.space
    if _has_text(space):
        raise InputError("these observations are not all numbers, so they cannot be flattened")
    return Codec(
        spaces.flatten_space(space),
        lambda value: spaces.flatten(space, codec.encode(value)),
        lambda vector: codec.decode(spaces.unflatten(space, vector)),
    )


def _has_text(space: Space[Any]) -> bool:
    if isinstance(space, spaces.Dict):
        return any(map(_has_text, space.spaces.values()))
    if isinstance(space, spaces.Tuple):
        return any(map(_has_text, space.spaces))
    return isinstance(space, spaces.Text)


def _is_storable(space: Space[Any]) -> bool:
    if isinstance(space, spaces.Dict):
        names_fit = all(key not in ("", ".") and "/" not in key for key in space.spaces)
        return names_fit and all(map(_is_storable, space.spaces.values()))
    if isinstance(space, spaces.Tuple):
        return all(map(_is_storable, space.spaces))
    return isinstance(space, _LEAVES)
