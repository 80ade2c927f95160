"""PolicyValues as JSON, without loss: the `$type` form of `codegen.runtime`, checked on the way in."""

from __future__ import annotations

from codegen.runtime import Json, from_tagged
from codegen.runtime import to_tagged as to_json
from evopolicygym.policy import PolicyValue, TensorValue, copy_policy_value

__all__ = ["Json", "from_json", "to_json"]


def from_json(document: object) -> PolicyValue:
    """The inverse of `to_json`. Raises ValueError for what is not the form of a PolicyValue."""
    if document is None or type(document) is str:
        return document
    try:
        return copy_policy_value(from_tagged(document, TensorValue))
    except TypeError as error:
        raise ValueError(str(error)) from None
    except RecursionError:
        raise ValueError("the value is nested too deeply") from None
