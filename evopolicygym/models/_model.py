"""A model on a server, and what it has used."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping
from typing import Final, get_args
from urllib.parse import urlsplit

import attrs

from evopolicygym._dialogue import ActionFormat
from evopolicygym.errors import InputError
from evopolicygym.policy import PolicyValue, ReadOnlyMapping

KEY_VARIABLE: Final = "OPENAI_API_KEY"

_NO_OPTIONS: Final = {
    "model": "the model has a name of its own",
    "messages": "the Episode makes them; the system prompt can be replaced",
    "tools": "they come from the Benchmark's actions",
    "stream": "replies are read whole",
    "n": "a turn has one reply; ask for several samples of each task instead",
    "api_key": f"options are recorded; set {KEY_VARIABLE} instead",
}


def _key(given: str | None) -> str | None:
    return (given or "").strip() or None


def _options(given: Mapping[str, object]) -> Mapping[str, PolicyValue]:
    try:
        return ReadOnlyMapping(given)
    except (TypeError, ValueError) as error:
        raise InputError(f"the options cannot be sent: {error}") from None


@attrs.frozen
class Model:
    """A model on an OpenAI-compatible server. Raises InputError for a setting that cannot work."""

    name: str
    """The model's name, as the server knows it."""
    base_url: str = attrs.field(repr=False)
    """The address before `/chat/completions`, which usually ends in `/v1`."""
    api_key: str | None = attrs.field(
        factory=lambda: os.environ.get(KEY_VARIABLE), converter=_key, repr=False, kw_only=True
    )
    """By default the value of OPENAI_API_KEY. It is sent to this server, and kept nowhere."""
    system_prompt: str | None = attrs.field(default=None, kw_only=True)
    """Replaces the prompt that is made from the Benchmark's descriptions. Empty text sends none."""
    options: Mapping[str, PolicyValue] = attrs.field(
        factory=dict, converter=_options, kw_only=True, hash=False
    )
    """More fields of each request, such as `temperature`. None leaves out one that we would send."""
    action_format: ActionFormat | None = attrs.field(default=None, kw_only=True)
    """By default `tools` for tools and tagged unions, `text` for text, and else `json`."""
    timeout_seconds: float = attrs.field(default=600.0, kw_only=True)
    """The time for one request."""
    retries: int = attrs.field(default=6, kw_only=True)
    """How often a request is sent again after a rate limit, a server's error or a timeout."""

    def __attrs_post_init__(self) -> None:
        if not (isinstance(self.name, str) and self.name and self.name.isprintable()):
            raise InputError(f"a model's name must be some printable text, not {self.name!r}")
        _check_address(self.base_url)
        if self.api_key and not (self.api_key.isascii() and self.api_key.isprintable()):
            raise InputError("the API key has a character that is not printable ASCII")
        for name in self.options:
            if reason := _NO_OPTIONS.get(name.lower()):
                raise InputError(f"{name} cannot be an option: {reason}")
        if self.action_format not in (None, *get_args(ActionFormat)):
            raise InputError(
                f"the action format is tools, json or text, not {self.action_format!r}"
            )
        if not 0 < self.timeout_seconds < math.inf:
            raise InputError(f"timeout_seconds must be positive, not {self.timeout_seconds!r}")
        if type(self.retries) is not int or self.retries < 0:
            raise InputError(f"retries must be a whole number, 0 or more, not {self.retries!r}")


def _check_address(url: str) -> None:
    """The message never repeats the address, in which users put keys."""
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise InputError("the base URL must be an address such as http://127.0.0.1:8080/v1")
    if parts.username is not None:
        raise InputError(f"the base URL has a user or a password; put the key in {KEY_VARIABLE}")


@attrs.define
class Usage:
    """What was asked of the server. Tokens are as the server counted them, if it did."""

    requests: int = 0
    """Those that were answered with a reply."""
    retries: int = 0
    """Those that failed and were sent again."""
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cut_off: int = 0
    """The replies that reached a limit of tokens, and so were refused."""
    shortened: int = 0
    """How often early turns were left out, so that a conversation would fit the model's context."""
