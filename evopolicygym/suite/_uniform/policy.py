"""Draws each action as Gymnasium's `action_space.sample()` does, and only among the legal ones."""

from types import SimpleNamespace

from codegen import resolve_space
from codegen.runtime import Space, plain
from evopolicygym.encoding import Encoding
from evopolicygym.policy import Policy, PolicyContext, PolicyValue

_TRIES = 1000


class Uniform:
    def __init__(self, context: PolicyContext) -> None:
        schema = context.action_space
        assert isinstance(schema, dict)
        # Observations are not encoded, so it must not matter whether Gymnasium could hold them.
        nothing = {"$schema": schema["$schema"], "type": "null"}
        self._encoding = Encoding(
            SimpleNamespace(
                observation_space=nothing, action_space=schema, metadata=context.metadata
            )
        )
        self._encoding.action_space.seed(context.policy_seed)
        self._is_masked = "action_mask" in context.metadata
        self._accepts = resolve_space(Space(schema, lambda value: None, plain)).accepts

    def act(self, observation: PolicyValue) -> PolicyValue:
        encoding = self._encoding
        mask = encoding.action_masks(observation).astype("int8") if self._is_masked else None
        for _ in range(_TRIES):  # a schema can ask more than Gymnasium's space does
            action = encoding.decode_action(encoding.action_space.sample(mask))
            if self._accepts(action):
                break
        return action


def make_policy(context: PolicyContext) -> Policy:
    return Uniform(context)
