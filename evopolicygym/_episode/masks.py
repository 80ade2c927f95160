"""The legal actions of a Benchmark whose file declares an `action_mask`."""

from __future__ import annotations

from functools import cached_property
from itertools import compress

import codegen
from codegen.runtime import Space, Unchecked
from evopolicygym.policy import PolicyValue, TensorValue, copy_policy_value


class ActionMask:
    """The observation's `field` has a flag for each value of `actions`, as the generator saw."""

    def __init__(self, field: str, actions: Space[Unchecked]) -> None:
        self.field = field
        self._space = actions

    @cached_property
    def _actions(self) -> list[Unchecked]:
        return codegen.listed_values(codegen.resolve_space(self._space)) or []

    def legal(self, observation: Unchecked) -> list[PolicyValue]:
        flags = observation[self.field]
        if type(flags) is TensorValue:
            flags = flags.to_numpy().ravel().tolist()
        return list(map(copy_policy_value, compress(self._actions, flags)))
