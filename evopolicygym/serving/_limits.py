"""What a server gives to its clients, at most."""

from __future__ import annotations

from math import inf
from typing import Final

import attrs

from evopolicygym.errors import InputError

ENVIRONMENT_SECONDS: Final = 30.0
"""OpenEnv's client waits 60 seconds for a reply, and should hear of a hang before that."""


@attrs.frozen(kw_only=True)
class Limits:
    """A Server's limits. Each must be positive."""

    connections: int = 2048
    """Open at once. Each has at most one open Episode."""
    message_bytes: int = 16 * 2**20
    """In one message from a client."""
    idle_seconds: float = 900.0
    """Between a client's messages. A ping is no message."""
    workers: int = 32
    """Processes. Up to this many clients have one each, and more than that share them."""

    def __attrs_post_init__(self) -> None:
        for name, value in attrs.asdict(self).items():
            kinds = (int, float) if name == "idle_seconds" else (int,)
            if type(value) not in kinds or not 0 < value < inf:
                kind = "number" if float in kinds else "integer"
                raise InputError(f"{name} must be a positive {kind}, not {value!r}")
