"""Both spaces of one Benchmark, and a Policy that works in Gymnasium's form of them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, Protocol

import numpy
from gymnasium import spaces
from numpy.typing import NDArray

import codegen  # whose compiler loads on first use
from codegen.runtime import Space, Unchecked, plain, show
from evopolicygym.encoding._rounding import unrounded
from evopolicygym.encoding._to_spaces import action_codec, observation_codec
from evopolicygym.encoding.codecs import Codec, UnsupportedSpaceError
from evopolicygym.policy import PolicyValue

MASK_KEY = "action_mask"
"""The entry of a Benchmark's metadata that names the observation's mask."""


class Published(Protocol):
    """A PolicyContext, or a BenchmarkSpec."""

    @property
    def observation_space(self) -> PolicyValue: ...
    @property
    def action_space(self) -> PolicyValue: ...
    @property
    def metadata(self) -> Any: ...


class Encoding:
    """Gymnasium's spaces for a PolicyContext or a BenchmarkSpec, and the ways in and out of them.

    Text beside a tensor in an observation becomes numbers, for a network, unless `keep_text`.
    `codecs` replaces the encoding of the "observation" and the "action", as a dataset may need.
    Raises UnsupportedSpaceError for a space that is prose, or that Gymnasium cannot express.
    """

    def __init__(
        self,
        published: Published,
        *,
        keep_text: bool = False,
        codecs: Mapping[str, Codec] | None = None,
    ) -> None:
        self._action_schema = published.action_space
        if codecs:
            self._observations, self._actions = codecs["observation"], codecs["action"]
        else:
            observations = _schema(published.observation_space, "observation_space")
            actions = _schema(published.action_space, "action_space")
            self._observations = observation_codec(observations, keep_text=keep_text)
            self._actions = action_codec(actions)
        field = published.metadata.get(MASK_KEY)
        self._mask_field = field if isinstance(field, str) else None
        self.observation_space = self._observations.space
        self.action_space = self._actions.space

    def encode_observation(self, observation: PolicyValue) -> Any:
        """A Policy's observation as a value of `observation_space`."""
        return self._observations.encode(observation)

    def decode_observation(self, observation: Any) -> PolicyValue:
        """A value of `observation_space` as a Policy's observation."""
        value: PolicyValue = self._observations.decode(observation)
        return value

    def encode_action(self, action: PolicyValue) -> Any:
        """A Policy's action as a value of `action_space`."""
        return self._actions.encode(action)

    def decode_action(self, action: Any) -> PolicyValue:
        """A value of `action_space` as a Policy's action. Raises ValueError for another structure.

        A number that only float32 rounding puts past its bound is that bound. None is clipped.
        """
        try:
            value: PolicyValue = self._actions.decode(unrounded(self.action_space, action))
        except (TypeError, ValueError, LookupError):
            raise ValueError(f"the action {show(action)} is not in {self.action_space}") from None
        return value

    def action_masks(self, observation: Unchecked) -> NDArray[numpy.bool_]:
        """Which actions a Policy's observation allows, as sb3-contrib's MaskablePPO takes them.

        Without an `action_mask` in the benchmark file, all are allowed.
        """
        space = self.action_space
        if isinstance(space, spaces.MultiDiscrete):
            return numpy.ones(int(space.nvec.sum()), bool)
        if not isinstance(space, spaces.Discrete):
            raise UnsupportedSpaceError("action_space", f"{space} has no mask; a Discrete has")
        masks = numpy.ones(int(space.n), bool)
        if self._mask_field is not None:
            masks[self._positions] = numpy.asarray(observation[self._mask_field]).ravel()
        return masks

    @cached_property
    def _positions(self) -> list[int]:
        listed: Unchecked = codegen.listed_values(
            codegen.resolve_space(_schema(self._action_schema, "action_space"))
        )
        return list(map(self._actions.encode, listed))


class EncodedPolicy:
    """A Policy from a function that takes BenchmarkEnv's observations and gives its actions.

    With `masked`, the function also gets `action_masks`, as a keyword.
    """

    def __init__(
        self,
        context: Published,
        predict: Callable[..., Any],
        *,
        masked: bool = False,
        keep_text: bool = False,
    ) -> None:
        self.encoding = Encoding(context, keep_text=keep_text)
        self._predict = predict
        self._is_masked = masked

    def act(self, observation: PolicyValue) -> PolicyValue:
        """Encode the observation, call `predict`, and decode the action that it gives."""
        encoding = self.encoding
        masks = {"action_masks": encoding.action_masks(observation)} if self._is_masked else {}
        return encoding.decode_action(
            self._predict(encoding.encode_observation(observation), **masks)
        )


def _schema(space: PolicyValue, name: str) -> Space[object]:
    if not (isinstance(space, dict) and "$schema" in space):
        raise UnsupportedSpaceError(name, "this is prose; only a schema with `$schema` is a space")
    # The Host has checked a published schema. As a Space it is not checked again in each Episode.
    return Space(space, lambda value: None, plain)
